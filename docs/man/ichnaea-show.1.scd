ichnaea-show(1)

# NAME

ichnaea-show - print an object's fields and who last wrote each

# SYNOPSIS

*ichnaea show* [_OPTION_]... _OBJECT_ [_TRACE_]

# DESCRIPTION

*ichnaea show* prints what an object held at the end of a trace, or at an event
that you choose. It reads the file _TRACE_, or _ichnaea.trace_ if you name none.

Each row shows a field, its value, and the line, event and thread that last
wrote it:

```
timeout  1684827949  set_name demo.c:25       (#25, thread 17740)
retries  3           load_defaults demo.c:18  (#3, thread 17740)
```

_OBJECT_ is an object's name, which may contain the wildcards *\** and *?*. To
choose one of several objects with the same name, add its id, as in
*session_open#4*, or give only the id, as in *'#3'*. To see a part of the
object, add a field, as in *config.limits[2]*, or an offset and a size, as in
*buffer+8/4*.

## When several objects match

Many heap blocks can have the same name, and each forked process has its own
copy of a variable. *show* prints the eight objects that were touched most
recently.

*show* leaves out objects that had already been freed, or were no longer
watched, at the chosen event. There are two exceptions. If all matching objects
had ended, *show* prints them anyway. It also prints an ended object if the
chosen event is about that object, so that you can look at a block at the moment
of a use after free.

## Large and untyped objects

Eight or more consecutive elements share one row if they have the same value and
the same writer. The text shows at most 200 rows that were written and 200 that
were not.

Bytes without a type are printed in hex, with a new row every 8 bytes and
wherever a write began or ended. An array of bytes that is not text has a new
row every 16 bytes and wherever the writing line changes.

# OPTIONS

*-i*, *--input* _TRACE_
	Read this trace. This is the same as giving _TRACE_ as the last argument.

*--at* _SEQ_
	Show the object as it was just after this event. *ichnaea-log*(1) prints
	each event's number in its first column.

*--pid* _N_
	Show only this process's copy of the object. You can repeat this option.

*--all*
	Lift the limits of eight objects and 200 rows, and give every element its
	own row.

*--as* _OBJECT_=_TYPE_[+_OFFSET_]
	Treat _OBJECT_ as if it held a _TYPE_ that starts _OFFSET_ bytes into it, as
	in *--as 'buffer=struct header+8'*. See *ichnaea-log*(1).

*--json*
	Print the result as one JSON object. See *JSON*.

*--color*[=_WHEN_]
	Choose when to colour the text: *auto*, *always* or *never*. The default is
	*auto*, which colours text on a terminal. *--color* alone means *always*.

*--no-pager*
	Do not send the text to a pager, even on a terminal.

# JSON

*at*
	The number of the event after which the objects are shown.

*complete*, *verified*, *reasons*
	The trace's verdict, as in *ichnaea-info*(1).

*objects*
	The objects that are shown. See below.

*omitted*
	The number of further objects that *--all* would show.

## Each object

*name*, *id*, *type*, *size*, *address*
	These keys identify the object.

*pid*
	The process that this copy belongs to. The key is absent for shared memory.

*ended*
	True if the object had been freed or was no longer watched.

*allocated_at*, *type_inferred*
	For a heap block, *allocated_at* is the stack frame that allocated it.
	*type_inferred* is true if Ichnaea worked out the block's type from that
	code.

*fields*
	The object's fields. See below.

## Each field

*field*, *offset*, *size*, *type*
	The field's name, its place in the object, and its type.

*value*, *bytes*
	The field's typed value, and its bytes in hex. Both keys are absent if the
	value is not in the trace.

*writer*
	The last write to the field, with its *seq*, *kind*, *via*, *pid*, *tid* and
	*site*. The key is absent if no write was recorded.

*repeats*
	The number of equal elements that this item stands for. *writer* then
	describes the last of them. In JSON, elements are joined only in objects
	larger than 64 KiB.

# EXIT STATUS

The status is 0 on success and 2 on an error. A trace recorded with *--count*
has no events to show, so it is an error.

# EXAMPLES

See what a struct held just after event 17:

```
ichnaea show config --at 17
```

See one member in another trace:

```
ichnaea show config.limits bad.trace
```

# SEE ALSO

*ichnaea*(1), *ichnaea-log*(1), *ichnaea-report*(1)
