ichnaea-seal(1)

# NAME

ichnaea-seal - make a trace self-contained and compact

# SYNOPSIS

*ichnaea seal* [*-i* _FILE_] [*--json*]

# DESCRIPTION

Replays a trace, looks up its functions, types and source lines, and replaces it
with a compressed file that needs no binary. *record* does this when it ends, so
*seal* is for a trace from a bare preload, or from a *record* that was killed or
ran out of disk.

The file is replaced in one step: after a failure or an interruption, the
original is as it was. A sealed trace is left alone, and one that is still being
written is refused.

Seal before you rebuild. A binary that has changed or is gone gets a warning,
and its frames keep only their module and offset.

# OPTIONS

*-i* _FILE_
	The trace. The default is _ichnaea.trace_.

*--json*
	Print one JSON object, with *sealed* and *events*.

# EXIT STATUS

0, or 2 on an error.

# EXAMPLES

```
LD_PRELOAD=libichnaea.so ./program && ichnaea seal
```

# SEE ALSO

*ichnaea-info*(1), *ichnaea-record*(1), *ichnaea*(3)
