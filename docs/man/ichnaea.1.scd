ichnaea(1)

# NAME

ichnaea - find out which code reads and writes a piece of memory

# SYNOPSIS

*ichnaea* _COMMAND_ [_OPTION_]...

*ichnaea* *--help* | *--version*

# DESCRIPTION

Ichnaea records every read and write of the objects that you name. An object can
be a variable, a member or a heap block. Ichnaea sees the accesses of every
thread, library and system call, and records each with its call stack, its time,
and the old and new value.

It works on x86-64 Linux programs without a rebuild. To name members and to see
source lines, you need the program's debug info.

*ichnaea record* writes the events to a file called a trace, and the other
commands read that file. A trace includes the names and types that it needs, so
you can read it on another machine. It also has a verdict, which tells you
whether any access may be missing, and why.

Start from the problem that you have.

## The program crashes

Let *hunt* run the program a few times. It follows the bad value back from the
crash to the line that caused it, and you do not have to name anything.

```
ichnaea hunt -- ./server < request
```

## A value goes wrong

Record the variable, and then list the writes that changed the field.

```
ichnaea record -w config -- ./server
ichnaea log --field timeout --changes --stacks
```

## Threads disagree

Record the shared data together with the locking, and then look for data races.

```
ichnaea record --locks --stall -w stats -- ./server
ichnaea races
```

## You want to know who reads a secret

Record the accesses but not the contents, and then list the code that made them.

```
ichnaea record --no-values -w secret -- ./server
ichnaea report --kind read
```

# OPTIONS

*-h*, *--help*
	List the commands. After a command, as in *ichnaea log --help*, describe
	that command's options and give examples.

*--version*
	Print the version.

No command ignores an option in silence. If an option can have no effect, you
get a warning. If you give two values to an option that takes one, the later
value counts, and you get a warning too.

# COMMANDS

Each command has a manual page of its own, such as *ichnaea-record*(1).

## Making a trace

*record*
	Run a program, or attach to a running one, and record it.

*hunt*
	Rerun a program that crashes, and find the access that caused the crash.

*control*
	Pause, resume or end a running recording.

*seal*
	Finish a trace that *record* did not finish, so that it can be read
	anywhere.

## Reading a trace

*info*
	Say what was recorded, and whether the trace is complete.

*log*
	Print the events in order.

*report*
	Count the accesses by source line, field or thread.

*show*
	Print what an object held at some moment, and who last wrote each field.

*races*
	Find data races between threads.

*diff*
	Compare a good run with a bad one.

*check*
	Check that only the allowed functions touched each object.

*export*
	Convert a trace to a web page, CSV, SQLite or another format.

## Before you record

*symbols*
	List the variables, functions and types of a program.

*probes*
	List the SystemTap (USDT) probes of a program.

*doctor*
	Check whether this machine can record.

# THE GUIDE

A longer guide is installed in the folder _share/doc/ichnaea_, under the same
prefix as the command. That is _/usr/share/doc/ichnaea_ for the Debian package,
and by default _/usr/local/share/doc/ichnaea_ for *make install*. It is written
in Markdown.

_README.md_
	An introduction, and a list of all pages.

_docs/terms.md_
	The meaning of each term that the output and these manual pages use.

_docs/crashes.md_, _docs/wrong-values.md_, _docs/threads.md_, _docs/secrets.md_
	A worked example for each of the four problems above.

_docs/containers.md_
	How to record inside a container.

# ENVIRONMENT

*ICHNAEA_PAGER*, *PAGER*
	The pager for long output on a terminal. The default is *less*, if it is
	installed.

*NO_COLOR*
	If this is set and not empty, text has no colour unless you give *--color*.

*DEBUGINFOD_URLS*
	The servers from which to fetch debug info that is not on this machine.

*ICHNAEA_OUTPUT*
	The trace to write when you preload the library yourself. See *ichnaea*(3).

*TMPDIR*
	The folder for temporary files, such as the working copy of an unsealed
	trace. *hunt* keeps a copy of piped input there. *record* copies its library
	there if the installed path contains a space, a colon or a *$*, because
	*LD_PRELOAD* cannot hold such a path.

# FILES

_ichnaea.trace_
	The default trace, in the current folder. It holds the contents of the
	watched objects unless you recorded with *--no-values*, so take care when
	you share it.

_libichnaea.so_
	The library that *record* loads into the program. Ichnaea looks for it in
	the folder that holds the *ichnaea* executable, and then in _../lib_ from
	there.

# EXIT STATUS

Most commands exit with 0 on success and 2 on an error. *check*, *diff* and
*races* exit with 1 if they find a problem. *hunt* exits with 1 if it finds no
cause, and *doctor* exits with 1 if the machine cannot record. *record* exits
with the status of the program.

# EXAMPLES

Find overflows and uses after free in a program that does not crash:

```
ichnaea record --misuse -- ./server
```

Follow the heap blocks that one function allocates, and browse the result:

```
ichnaea record --alloc session_open -- ./server
ichnaea export -o trace.html
```

# SEE ALSO

*ichnaea-record*(1), *ichnaea-hunt*(1), *ichnaea-control*(1), *ichnaea-seal*(1),
*ichnaea-info*(1), *ichnaea-log*(1), *ichnaea-report*(1), *ichnaea-show*(1),
*ichnaea-races*(1), *ichnaea-diff*(1), *ichnaea-check*(1), *ichnaea-export*(1),
*ichnaea-symbols*(1), *ichnaea-probes*(1), *ichnaea-doctor*(1), *ichnaea*(3)
