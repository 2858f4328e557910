ichnaea-probes(1)

# NAME

ichnaea-probes - list the USDT probes of a program or library

# SYNOPSIS

*ichnaea probes* [_OPTION_]... _FILE_ [_GLOB_]

# DESCRIPTION

A SystemTap (USDT) probe is a marker that a program's authors built into it for
tracers. *ichnaea probes* lists the probes in _FILE_, by the names that *ichnaea
record --probe* takes. _FILE_ is the path of a program or library, or the name
of a program on your *PATH*.

With _GLOB_, only the matching probes are listed. A probe's full name is
_PROVIDER_:_NAME_. If _GLOB_ has no colon, it is matched against _NAME_ alone.
You can write a dash for two underscores, so *gc-start* matches *gc\_\_start*.

If a probe's description is malformed, or Ichnaea would not be able to read one
of its arguments, *probes* says so on standard error.

# OPTIONS

*--json*
	Print each probe as a JSON object on a line of its own. See *JSON*.

*--no-pager*
	Do not send the text to a pager, even on a terminal.

# JSON

*name*, *provider*
	The probe's full name, and the part of it before the colon.

*address*, *semaphore*
	The addresses of the probe and of its semaphore in the file, not in a
	running process. *semaphore* is absent if the probe has none.

*arguments*
	The sizes and places of the arguments, in SystemTap's notation, such as
	*-4@%edi 8@16(%rsp)*.

# EXIT STATUS

The status is 0 even if there are no probes, and 2 on an error.

# EXAMPLES

List the probes of Python's garbage collector, and record one of them:

```
ichnaea probes /usr/bin/python3 'gc*'
ichnaea record --probe gc-start -- /usr/bin/python3 -c pass
```

# SEE ALSO

*ichnaea*(1), *ichnaea-record*(1), *ichnaea-symbols*(1)

In the guide, see _docs/timeline.md_. *ichnaea*(1) says where the guide is
installed.
