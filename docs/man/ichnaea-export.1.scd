ichnaea-export(1)

# NAME

ichnaea-export - write a trace for a browser or another tool

# SYNOPSIS

*ichnaea export* [*-i* _FILE_] *--format* _FORMAT_ *-o* _FILE_ [_FILTER_]...

# DESCRIPTION

The file appears whole or not at all, and never replaces the trace. Its mode is
0600, because it holds the program's memory. Text is valid UTF-8 whatever the
program's names and bytes were.

# OPTIONS

*-i* _FILE_
	The trace. The default is _ichnaea.trace_.

*-f*, *--format* _FORMAT_
	One of those below. It may be left out if the output's name ends in *.json*,
	*.jsonl*, *.perfetto*, *.db*, *.folded* or *.html*.

*-o*, *--output* _FILE_
	*-* is standard output, for all formats but *sqlite*.

The filters are those of *ichnaea-log*(1).

# FORMATS

## json

One object with *format*, *command*, *complete*, *verified*, *reasons*,
*objects*, and the *events* that are about no object. Each of *objects* has
*name*, *id*, *type*, *size*, *address*, *accesses*, *lifetime* (its watch and
unwatch) and, from a *--count* trace, *counts*.

Events are as in *ichnaea log --json*. An access also has *is_read*,
*access_counter* (from 1 in each object), *fields* (typed values by path) and, if
it stores, *old_fields*. *more_fields* says that it covers over 1,024.

Integers of up to 64 bits have all their digits, which a parser that reads every
number as a double, as JavaScript's does, will round; the bytes in hex are exact
there too. NaN and the infinities are the strings *nan*, *inf* and *-inf*.

## jsonl

What *ichnaea log --json* prints.

## perfetto

Chrome's trace JSON, for Perfetto and *chrome://tracing*. Each thread has a
track, on which calls and I/O are slices and other events are instants. Each
numeric field has a counter, up to 2,048 of them. A counter is a double, so it
rounds integers above 2^53, and it skips NaN and the infinities. Each event's
*what* has the exact values. An event that a library made has the first frame in
your own code as its *site*. An event of a Go program has its *goroutine*.

## sqlite

Five indexed tables. *.schema* in *sqlite3*(1) describes their columns.

[[ *events*
:[ a row for each event, with its site, its bytes in hex, its typed values and any goroutine
|  *frames*
:  a row for each frame of each stack; join on *stack*
|  *objects*
:  a row for each object; *id* is the events' *object_id*
|  *counts*
:  the rows of a *--count* trace
|  *info*
:  the command and the verdict

SQLite's integers end at 2^63 - 1. In *old_value*, *new_value* and *result*, a
greater one is stored as TEXT, in decimal, so that it stays exact: compare it
with a string, as in *new_value = '18446744073709551615'*. Such text sorts after
every number. So do *nan*, *inf* and *-inf*, which are TEXT too. Addresses are
TEXT in hex. In *detail*, the operator *->* gives a large argument's digits, while
*->>* and *json_extract* round them. It also marks a write *outside* a heap block,
and the *cause* of a double free, and lists the *locks* of an access that holds any.

## folded

A line for each stack, for flame graphs: the functions from the outermost, then
what happened (*write config.timeout*, *syscall fsync*), then the count.

The format has no escapes. A semicolon in a name becomes a colon, and a control
character is spelt as in *\\x0a*. A number that ends a name is joined to it with an
underscore (*mark request_4000*), since flame graph tools would take it for a count.

## html

A page that needs no other file and no network. It has the verdict, a timeline by
thread, a plot of a field's value, a heat map of fields by functions, and for the
chosen event its stack, source lines and the state of its object. *#*_SEQ_ after
its address opens it at that event.

Over 50,000 events it says that it aggregates. The shading, the plot's range and
the tables still cover every event, but only a sample can be clicked: about
25,000 spread evenly, the last 2,000, the first of each kind from each stack, rare
ones, and those with a field's new extreme. It has 64 lanes and 256 plots, and
shows up to 256 fields of an object.
Plots round and skip values as Perfetto's counters do; all text is exact.

# EXIT STATUS

0, or 2 on an error.

# SEE ALSO

*ichnaea-log*(1), *ichnaea-report*(1)
