ichnaea-export(1)

# NAME

ichnaea-export - write a trace for a browser or another tool

# SYNOPSIS

*ichnaea export* [_OPTION_]... [_FILTER_]... *-o* _FILE_ [_TRACE_]

# DESCRIPTION

*ichnaea export* converts a trace to a web page, a database or another format.
It reads the file _TRACE_, or _ichnaea.trace_ if you name none.

The output holds data from the program's memory, so only you can read the new
file (mode 0600). If the export fails, it leaves no partial file behind.
*export* refuses to overwrite the trace itself. Text in the output is always
valid UTF-8.

# OPTIONS

*-i*, *--input* _TRACE_
	Read this trace. This is the same as giving _TRACE_ as the last argument.

*-o*, *--output* _FILE_
	Write to _FILE_. Give *-* to write to standard output, which works for every
	format except *sqlite*.

*-f*, *--format* _FORMAT_
	Write this format: *html*, *csv*, *sqlite*, *json*, *jsonl*, *perfetto* or
	*folded*. You can leave this option out if _FILE_ ends in one of the
	extensions that are listed under *FORMATS*.

*--as* _OBJECT_=_TYPE_[+_OFFSET_]
	Treat _OBJECT_ as if it held a _TYPE_ that starts _OFFSET_ bytes into it, as
	in *--as 'buffer=struct header+8'*. See *ichnaea-log*(1).

To export only some events, use the filters of *ichnaea-log*(1), such as
*--object*, *--field*, *--from* and *--to*.

# FORMATS

## html (.html, .htm)

This format is a single web page that works without a network. It shows the
verdict, a timeline for each thread, a plot of a field's value, and a heat map
of which functions touch which fields. For the event that you choose, it shows
the stack, the source lines and the object's contents. The page opens on the
conclusion of *hunt*, a crash, a misuse of the heap or a race, if the trace has
one.

If there are more than 50,000 events, the page holds only a sample of them and
says so. Its totals still cover every event. To see every event of one stretch,
export that stretch with *--from* and *--to*. The guide's _docs/viewer.md_
describes the page.

## csv (.csv)

This format has a header and then a row for each event. A trace recorded with
*--count* has a row for each count instead. Rows from many traces can be loaded
into one table, as the guide's _docs/many-traces.md_ shows. These are the
columns:

*run*, *host*
	A unique id of the recording, and the machine on which it was made.

*outcome*, *ending*, *complete*
	*outcome* is *passed*, *failed* or *unknown*. *ending* says how the program
	ended, as in *exit 3* or *SIGSEGV*. *complete* is 1 if the trace is
	complete, and 0 otherwise.

*seq*, *time_ns*, *pid*, *tid*, *goroutine*, *program*, *kind*
	The event's number and time, who made it, and its kind.

*count*
	The number of accesses in a *--count* trace. In any other trace it is 1.

*object*, *object_id*, *field*, *address*, *offset*, *size*
	The memory that the event is about.

*old_value*, *new_value*
	The field's value before and after the access, if the access covers one
	field. A read has its value in both columns.

*old_bytes*, *new_bytes*
	The first 4,096 bytes before and after the access, in hex, as in
	*<2a000000>*.

*via*, *name*, *detail*
	*via* and *name* are as in the JSON of *ichnaea-log*(1). *detail* is a JSON
	object with the event's remaining keys.

*site*
	A key for the place in the code, such as *set_name demo.c:25*. It is the
	same in every run of the program, wherever the code was loaded.

*function*, *file*, *line*, *module*, *stack*
	The same place in separate columns, and the function names of the whole
	stack.

So that a spreadsheet does not run or convert text from the program, some texts
and very long integers get an apostrophe in front, and some characters are
written as escapes such as *\\x3d*. The guide's _docs/many-traces.md_ gives the
rules, and shows how to get the exact bytes back.

## sqlite (.db, .db3, .sqlite, .sqlite3)

This format is an SQLite database with five tables. The command *.schema* in the
sqlite3 shell describes their columns.

*events*
	A row for each event, with its place in the code, its bytes in hex and its
	typed values. The JSON in the *detail* column holds the rest, such as
	*outside*, *cause* and *locks*.

*frames*
	A row for each frame of each stack. Join it to *events* on the column
	*stack*.

*objects*
	A row for each object. Its *id* matches the *object_id* of *events*.

*counts*
	The counts of a trace that was recorded with *--count*.

*info*
	The recorded command and the verdict.

SQLite cannot hold an integer above 2^63 - 1. In *old_value*, *new_value* and
*result*, such a number is stored as decimal text, so compare it with a string,
as in *new_value = '18446744073709551615'*. The values *nan*, *inf* and *-inf*
are text too, and all text sorts after every number. Addresses are text in hex.
To read a large number from *detail* exactly, use the operator *->*, because
*->>* and *json_extract* round it.

## jsonl (.jsonl, .ndjson)

This format has one JSON object for each event, exactly as *ichnaea log --json*
prints it.

## json (.json)

This format is one JSON object, in which the events are grouped by the object
that they are about.

*format*, *command*
	The version of the format, and the command that was recorded.

*complete*, *verified*, *reasons*
	The trace's verdict, as in *ichnaea-info*(1).

*objects*
	The watched objects. Each has a *name*, *id*, *type*, *size* and *address*.
	The key *accesses* lists its reads and writes, and *lifetime* lists its
	*watch* and *unwatch* events. In a *--count* trace, it has *counts*.

*events*
	The events that are not about an object, such as calls and probes.

Events have the keys that *ichnaea-log*(1) describes. An access also has these:

*is_read*, *access_counter*
	Whether the access is a read, and its number among the object's accesses,
	counted from 1.

*fields*, *old_fields*
	The typed value of each field after the access and, for a write, before it.

*more_fields*
	True if the access covers more than the 1,024 fields that are listed.

Integers are written with all of their digits. JavaScript and some other parsers
round large ones; the bytes in hex stay exact. NaN and the infinities are the
strings *nan*, *inf* and *-inf*.

## perfetto (.perfetto)

This format is the trace JSON that Perfetto and *chrome://tracing* open. Each
thread has a track, on which calls and I/O are slices and other events are
instants. An event has its exact values in *what*. If a library made the event,
*site* names the place in your own code. In a Go program, an event also has its
*goroutine*.

Up to 2,048 numeric fields each get a counter track. A counter rounds integers
above 2^53, and skips NaN and the infinities.

## folded (.folded, .collapsed)

This format is the input of flame graph tools. Each line has the functions of
one stack, from the outermost, then what happened (such as *write
config.timeout*), and then a count.

The format has no quoting, so some names are changed. A semicolon becomes a
colon, and a control character becomes an escape such as *\\x0a*. A number at
the end of a name is joined to it with an underscore, as in *mark request_4000*,
so that it is not read as the count.

# EXIT STATUS

The status is 0 on success and 2 on an error.

# EXAMPLES

Make a page to open in a browser:

```
ichnaea export -o trace.html
```

Ask in SQL which functions write each field:

```
ichnaea export --kind write,update -o trace.db
sqlite3 trace.db 'SELECT DISTINCT field, function FROM events'
```

Send the changes in another trace to standard output as CSV:

```
ichnaea export --changes --format csv -o - bad.trace
```

# SEE ALSO

*ichnaea*(1), *ichnaea-log*(1), *ichnaea-report*(1)

In the guide, see _docs/reading.md_, _docs/viewer.md_ and _docs/many-traces.md_.
*ichnaea*(1) says where the guide is installed.
