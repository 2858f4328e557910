ichnaea(1)

# NAME

ichnaea - record who touches an object, and explain the record

# SYNOPSIS

*ichnaea* _COMMAND_ [_OPTION_]...

*ichnaea* *--help* | *--version*

# DESCRIPTION

Ichnaea records every read and write of the objects that you name, by any
thread, library or system call, with the stack, the time and the old and new
value. It takes x86-64 Linux programs as they are, dynamic or static. Members
and source lines need debug info.

*ichnaea record* writes a trace, and the other commands read it. A trace carries
its own names and types, so it can be read on another machine. It also carries a
verdict, which says whether an access may be missing and why.

# COMMANDS

Each has a page, such as *ichnaea-record*(1), and answers *--help* with examples.

*record*
	Run a program, or attach to one, and record it.

*hunt*
	Rerun a program that crashes, and find the access that doomed it.

*control*
	Pause or resume a running recording.

*info*
	What was recorded, and is it complete?

*log*
	What happened, in order?

*report*
	Who touches what, and how often?

*races*
	Which accesses of different threads does nothing order?

*show*
	What did an object hold, and who last wrote each field?

*diff*
	What does one run do that another does not?

*check*
	Did only the allowed functions touch each object?

*export*
	Write the trace for another tool, or as a web page.

*seal*
	Make a trace self-contained and compact.

*symbols*, *probes*
	List what a program has to watch.

*doctor*
	Say what this machine supports.

# OPTIONS

No option is dropped in silence. A filter that is given twice selects either
value. An option that takes one value is refused if it is given two, and one that
can have no effect gets a warning.

# ENVIRONMENT

*ICHNAEA_PAGER*, *PAGER*
	The pager for text on a terminal. The default is *less*, if it is installed.

*NO_COLOR*
	If it is not empty, text has no colour.

*DEBUGINFOD_URLS*
	The servers to ask for debug info that this machine lacks.

*ICHNAEA_OUTPUT*
	The trace that a bare preload writes. See *ichnaea*(3).

*TMPDIR*
	Where *record* keeps a copy of its library while a program runs, if the
	installed path has a space, a colon or a *$*, which *LD_PRELOAD* cannot carry.

# FILES

_ichnaea.trace_
	The default trace. It holds the watched objects' contents, unless it was
	recorded with *--no-values*.

_libichnaea.so_
	The library that *record* loads into programs. It is looked for beside the
	command's real path, and in _../lib_ from there.

# EXIT STATUS

0 if all is well, 1 for a finding of *check*, *diff* or *races*, and 2 on an
error. *record* exits with the program's status, and *hunt* with 1 if it finds no cause.

# EXAMPLES

Find why a program crashes:

```
ichnaea hunt -- ./server < request
```

Find who changes a setting:

```
ichnaea record -w config -- ./server
ichnaea log --field timeout --changes
```

Find who uses a heap block after it is freed:

```
ichnaea record --alloc session_open -- ./server
ichnaea log
```

# SEE ALSO

*ichnaea*(3), *ichnaea-record*(1), *ichnaea-hunt*(1), *ichnaea-control*(1),
*ichnaea-info*(1), *ichnaea-log*(1), *ichnaea-report*(1), *ichnaea-races*(1),
*ichnaea-show*(1), *ichnaea-diff*(1),
*ichnaea-check*(1), *ichnaea-export*(1), *ichnaea-seal*(1), *ichnaea-symbols*(1),
*ichnaea-probes*(1), *ichnaea-doctor*(1)
