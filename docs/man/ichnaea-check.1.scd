ichnaea-check(1)

# NAME

ichnaea-check - check that a trace is complete and obeys a policy

# SYNOPSIS

*ichnaea check* [*-i* _FILE_] [*--json*] [*--policy* _FILE_ | *--learn*]

# DESCRIPTION

Reads the whole trace and prints its verdict. With a policy it also lists each
site that touched what it may not, with its first event and stack.

# OPTIONS

*-i* _FILE_
	The trace. The default is _ichnaea.trace_.

*--policy* _FILE_
	Check these rules. *-* is standard input.

*--learn*
	Print the policy that the trace satisfies: rules for each object, and for
	each field that fewer functions touch than what holds it. A *--writes* trace
	gives only *write* rules, and a *--changes* trace none.

*--json*
	Print one JSON object.

# POLICY FILE

```
# One rule a line.
write config.timeout: load_config, reload_*
write table[*].key: Map<int, long>::insert
write version:          # nobody
read secret: sign
```

A rule is *read* or *write*, a target, a colon, and the functions that may do it.
What no rule names is unrestricted. An access must satisfy every rule whose
target it overlaps. Lines with the same verb and target add to one rule. An
update is both a read and a write.

A target is an object's name or a glob of names, and then perhaps a field path,
in which *[\*]* is every element. A store that changes only a bitfield's
neighbours does not count as a write to it.

An access belongs to its innermost frame outside libc. Give a C++ function with
its scopes; the parameters are optional. *\** and *?* are wildcards. Code without
a name is *[*_MODULE_*]*.

A name in single or double quotation marks is taken literally, with the escapes
*\\\\*, *\\"*, *\\'* and *\\x*_NN_. The file may have any line endings, tabs and a
byte order mark, and may be UTF-16.

# RULES THAT CANNOT BE JUDGED

These are errors:

- The trace lacks the object, the field, or the debug info to find the field.
- A *read* rule, on a trace recorded with *--writes* or *--changes*.
- A rule for a field, on a trace recorded with *--count*.

These are errors too, unless the trace shows the rule being broken:

- A *write* rule, on a trace recorded with *--changes*.
- An access whose stack was cut, by *--depth* or *--count*, before it left libc.

# JSON

*ok*, *complete*, *verified*, *reasons*
	Whether the exit status is 0, and the verdict as in *ichnaea-info*(1).

*rules*, *unjudged*
	The number of rules, and a sentence for each that cannot be judged.

*violations*
	The rule's *line*, *access* and *target*; the *function* and *count*; and the
	first event's *seq* and *stack*.

*policy*
	With *--learn*, beside the verdict alone: the policy's text.

# EXIT STATUS

0 if all is well. 1 if the trace is incomplete or a rule is broken. 2 on an
error, a wrong line, or a rule that cannot be judged.

# SEE ALSO

*ichnaea-info*(1), *ichnaea-diff*(1)
