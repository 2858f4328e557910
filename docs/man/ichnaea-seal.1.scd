ichnaea-seal(1)

# NAME

ichnaea-seal - make a trace self-contained and compact

# SYNOPSIS

*ichnaea seal* [_OPTION_]... [_TRACE_]

# DESCRIPTION

While a trace is being recorded, it refers to code only by address, so reading
it needs the program's files. Sealing adds the function names, types and source
lines, and compresses the trace. A sealed trace can be read after a rebuild, and
on another machine.

*ichnaea record* seals its trace when it ends. You need *ichnaea seal* only if
*record* was killed or ran out of disk space, or if you recorded by preloading
the library yourself (see *ichnaea*(3)).

*seal* replaces the file _TRACE_, or _ichnaea.trace_ if you name none. If it
fails or is interrupted, the file is unchanged. It does nothing to a trace that
is already sealed, and refuses one that is still being written.

Seal a trace before you rebuild the program. If the program or a library has
changed or is gone, *seal* warns you, and the stack frames in that file have an
offset but no function name.

# OPTIONS

*-i*, *--input* _TRACE_
	Seal this trace. This is the same as giving _TRACE_ as the last argument.

*--json*
	Print the result as one JSON object. See *JSON*.

# JSON

*sealed*
	True if the trace is now sealed.

*events*
	The number of events in the trace.

# EXIT STATUS

The status is 0 on success and 2 on an error.

# EXAMPLES

Record an annotated program without *record*, and seal the trace:

```
LD_PRELOAD=libichnaea.so ./annotated
ichnaea seal
```

# SEE ALSO

*ichnaea*(1), *ichnaea-info*(1), *ichnaea-record*(1), *ichnaea*(3)
