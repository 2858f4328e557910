ichnaea-check(1)

# NAME

ichnaea-check - check that a trace is complete and obeys a policy

# SYNOPSIS

*ichnaea check* [_OPTION_]... [_TRACE_]

# DESCRIPTION

*ichnaea check* turns a trace into an exit status, for use in tests and CI. It
reads the file _TRACE_, or _ichnaea.trace_ if you name none. It checks the
following:

- The trace must be complete, which means that no access may be missing from it.
- If you give a policy, only the functions that the policy lists may have
  touched each object. *check* prints each place in the code that broke a rule,
  with its first event and that event's stack.
- If the trace was recorded with *--misuse*, the program must not have misused
  the heap. *check* prints each finding, with the code that allocated and freed
  the block.

# OPTIONS

*-i*, *--input* _TRACE_
	Read this trace. This is the same as giving _TRACE_ as the last argument.

*--policy* _FILE_
	Check the rules in _FILE_. Give *-* to read them from standard input. If you
	repeat this option, the trace must satisfy each file separately.

	```
	echo 'write config: load_*' | ichnaea check --policy -
	```

*--learn*
	Print a policy that allows the functions that touched each object in this
	trace. Review it, and then use it with *--policy*.

	The policy has a *write* rule and a *read* rule for each object. A field
	gets a rule of its own if fewer functions touch that field than touch the
	struct around it.

	A trace recorded with *--writes* gives only *write* rules, and one recorded
	with *--changes* cannot be used. *check* warns you if the policy may be
	wrong because accesses are missing, stacks were cut short, or some code has
	no function names.

*-f*, *--format* text|json|junit
	Choose the form of the report. The default is *text*. The exit status is the
	same in every form. See *JUNIT* and *JSON*. You cannot use *junit* with
	*--learn*.

*--json*
	This is the same as *--format json*.

*--as* _OBJECT_=_TYPE_[+_OFFSET_]
	Treat _OBJECT_ as if it held a _TYPE_ that starts _OFFSET_ bytes into it, as
	in *--as 'buffer=struct header+8'*. See *ichnaea-log*(1).

*--color*[=_WHEN_]
	Choose when to colour the text: *auto*, *always* or *never*. The default is
	*auto*, which colours text on a terminal. *--color* alone means *always*.

# POLICY FILES

A policy has one rule on each line, and *#* starts a comment:

```
write config.timeout: load_config, reload_*
write table[*].key: Map<int, long>::insert
write version:          # Nobody may write this.
read secret: under sign, keys.c:*
```

A rule consists of *read* or *write*, a target, a colon, and a list of the
functions that are allowed. Every other function is forbidden. Memory that no
rule mentions is not restricted.

An access must satisfy every rule whose target it touches. An update, such as
*counter++*, counts as both a read and a write. Lines that start with the same
word and the same target are joined into one rule.

## Targets

A target is an object's name, which may contain the wildcards *\** and *?*. It
may be followed by a field, as in *config.timeout*, or by an offset and a size,
as in *buffer+8/4*. The index *[\*]* stands for every element of an array.

A write that changes only the bits next to a bitfield does not count as a write
to that bitfield.

Heap blocks with one name can have different types. A rule for a field then
applies to every type that has the field. Such a rule cannot be satisfied if
other blocks with the same name and size have no known type.

## Functions

*check* attributes each access to the innermost frame of your own code, as
*ichnaea-log*(1) does. For example, if your function *load* calls *memcpy*, the
access belongs to *load*. If the stack has none of your code, the access belongs
to the innermost frame outside libc.

You can write a function in these ways, and use wildcards in each:

_NAME_, _NAME_()
	The function with this name. Give a C++ function with its scopes, as in
	*Pool::take*. Add the parameter types to choose one overload.

_FILE_:_NAME_
	The function with this name in that source file or library.

*[*_MODULE_*]*
	Any code in that program or library that has no function name.

*under* _FUNCTION_
	Any access that is made while _FUNCTION_ is on the stack, however deep the
	calls go.

A rule may also name the library function that makes an access, if that function
is the innermost frame outside libc. This allows every caller of the function,
so *check* warns about it.

The optimiser can hide a function from the stack. Build with *-g* so that
inlined functions keep their names. A function that ends in a tail call, such as
*return memcpy(...)*, has already left the stack when the access happens, so its
caller is blamed. Build with *-fno-optimize-sibling-calls* to prevent that.

## Quoting

A name in single or double quotes is taken literally, without wildcards. Inside
the quotes, write *\\\\* for a backslash, *\\"* or *\\'* for a quote, and an
escape such as *\\x0a* for any other byte.

A word that cannot be a function's name, such as *!name* or *parser.c*, is
reported as an error with its line number. The file may be in UTF-8 or UTF-16,
with any line endings. Outside quotes, an accented letter matches however your
editor encodes the accent.

# RULES THAT CANNOT BE JUDGED

A trace may lack the information that a rule needs. *check* then says why, and
exits with 2 instead of reporting success. This always happens in these cases:

- The trace does not have the object or the field, or has no debug info for the
  field.
- The rule is a *read* rule, and you recorded with *--writes* or *--changes*.
- The rule is about a field, and you recorded with *--count*.

In the following cases the trace holds only some of the accesses. It can show
that a rule was broken, which gives status 1, but it cannot show that a rule was
obeyed.

- The rule is a *write* rule, and you recorded with *--changes*.
- The recording was paused, was detached from a process, or is still running.
  The detach at the end of *record -p* does not count; such a trace is judged
  for the time that it covers.
- You recorded with *--ignore*, and the rule does not list each ignored function
  with *under*.
- The rule is about heap blocks, and you recorded with *--alloc-size* or
  *--misuse*.
- Only a part of the rule's field or array was watched.
- *--depth* or *--count* cut a stack short, before the frame that would decide
  the rule. *--count* does not keep the callers of your functions, which *under*
  needs.
- An access came from code with no function name or source file, and that code
  could be a function that the rule allows.

Traces from release 0.1.0 do not say whether they were paused. *check* treats
such a trace as paused only if nothing touched the pages of its objects.

# JUNIT

*--format junit* prints a JUnit XML report with one test suite, which is named
after the trace. The suite has a test case for the trace's completeness and one
for each rule. A trace recorded with *--misuse* adds a test case for the heap.

A broken rule is reported as a failure. A rule that cannot be judged is reported
as an error, because it may or may not hold. If the trace is incomplete, each
test case that found nothing wrong is an error too. The suite has the properties
*run* and *host*, as in *ichnaea-info*(1).

# JSON

*ok*
	True if the exit status is 0.

*complete*, *verified*, *reasons*
	The trace's verdict, as in *ichnaea-info*(1).

*rules*
	The number of rules.

*violations*
	The places where a rule was broken. Each item gives the rule's *file*,
	*line*, *access* and *target*, the *function* that broke the rule, and the
	*count* of such accesses. *seq* and *stack* describe the first of them.

*unjudged*
	A sentence for each rule that could not be judged.

*warnings*
	A sentence for each rule that allows a library function. With several policy
	files, the sentences here and in *unjudged* start with the file's name.

*misuse*
	The findings in a trace that was recorded with *--misuse*. Each has a *kind*
	(*overrun*, *use after free* or *double free*) and a *count* of events.
	*first* is the first of those events, in the JSON form of *ichnaea-log*(1).

*policy*
	With *--learn*, the text of the policy. The only other keys are then those
	of the verdict.

# EXIT STATUS

*0*
	The trace is complete, it obeys every rule, and it shows no misuse of the
	heap.

*1*
	The trace is incomplete, a rule is broken, or the heap was misused.

*2*
	There was an error, such as a mistake in the policy, or a rule could not be
	judged. However, if one rule is broken and the others are unjudged only
	because the trace lacks some accesses, the status is 1.

# EXAMPLES

Learn a policy from a good run:

```
ichnaea record -w config -- ./server
ichnaea check --learn > config.policy
```

Check later runs against it, and write a report for CI:

```
ichnaea record -w config -- ./server
ichnaea check --policy config.policy --format junit > report.xml
```

# SEE ALSO

*ichnaea*(1), *ichnaea-info*(1), *ichnaea-log*(1), *ichnaea-diff*(1)

In the guide, see _docs/secrets.md_ and _docs/verdict.md_. *ichnaea*(1) says
where the guide is installed.
