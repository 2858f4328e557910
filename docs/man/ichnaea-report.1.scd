ichnaea-report(1)

# NAME

ichnaea-report - count who touches what

# SYNOPSIS

*ichnaea report* [_OPTION_]... [_FILTER_]... [_TRACE_]

# DESCRIPTION

*ichnaea report* counts the accesses in a trace, and lists the busiest code
first. It reads the file _TRACE_, or _ichnaea.trace_ if you name none.

```
reads  writes  site                touches
    0      20  set_name demo.c:25  config.name, config.timeout
    4       0  serve demo.c:30     config.retries, config.timeout
```

In this table, a site is the line of your own code that made the access,
directly or through a library. After the accesses, the report counts any probes,
calls, I/O, kernel events, marks and signals. It ends with the fields that
several threads write, and with any lost updates.

Objects with the same name are counted together, but heap blocks of different
types keep their fields apart. An access that covers several fields counts once
for each of them. The elements of an array with more than 64 elements are
counted together, as in *table[\*].key*.

A trace recorded with *--count* has no fields, threads, order or callers. With
such a trace you can use only the filters *--object*, *--kind*, *--function* and
*--line*.

# OPTIONS

*-i*, *--input* _TRACE_
	Read this trace. This is the same as giving _TRACE_ as the last argument.

*--by* site|object|field|thread|tree
	Choose what each row counts. The default is *site*. *tree* prints a call
	tree, with the number of accesses that were made under each function.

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

To count only some events, use the filters of *ichnaea-log*(1), such as
*--object*, *--field* and *--changes*.

# SHARED FIELDS AND LOST UPDATES

A field is shared if two threads write to it in the same object. Threads that
write different elements of an array, or their own copies of a thread-local, do
not share a field. Neither do a parent and its forked child when each writes its
private copy.

An update is lost when a thread reads a value, another thread changes the value,
and the first thread then overwrites that change. *report* finds two forms of
this:

- The read and the write are one instruction that is not atomic, as *counter++*
  can be.
- The thread reads up to 8 bytes, and later writes them without reading them
  again. The machine code must show that the write uses the value that was read,
  or that the write follows the read with no lock taken in between. If the
  program's file is gone, *report* judges by the values and the functions
  instead.

A lost update that proves a data race is also a *collided* finding of
*ichnaea-races*(1). For any other, the report says why it is not proof. For
example, the read and the write may each have been made under a lock that was
released in between.

Of the filters, only *--object*, *--field*, *--from* and *--to* apply to these
findings. Some findings can be missed if threads work on more than about 100,000
addresses at the same time.

# LOCKS

If you recorded with *--locks*, *--by field* also names the lock that was held
most often when each field was accessed. It lists the lines that accessed the
field without that lock, and marks those that take part in a race. The unmarked
lines are usually harmless, such as the field's initialisation.

A lock that is held only for reading does not count as protecting a write. Locks
that differ only in an array index or a heap block count as one lock, as in
*table[\*].lock*. Atomic accesses are not counted. No lock is named for a field
that is never written under a lock, unless the field takes part in a race.

# JSON

*by*
	The value of *--by*.

*complete*, *verified*, *reasons*
	The trace's verdict, as in *ichnaea-info*(1).

*rows*
	The rows of the table. See below.

*activity*
	The events that are not accesses. Each item has a *kind*, a *name*, a *site*
	and a *count*. Calls and I/O also have their times in *total_ns* and
	*longest_ns*. If any I/O calls failed, *failed* counts them.

*shared_fields*
	The fields that several threads write. Each has its *object* and *field*,
	and the threads' ids in *tids*. *atomic* is true if every write was atomic.

*lost_updates*
	Each item has an *object*, a *field* and a *count*. *read*, *lost* and
	*overwrite* are the three steps of the first such update, each with a *seq*,
	*pid*, *tid*, *site* and *value* (in hex). *collided* is true if the item
	proves a race. Otherwise *doubt* says why it does not.

*misuse*
	The findings in a trace that was recorded with *--misuse*, as in
	*ichnaea-check*(1). Filters do not apply to them.

## Each row

Every row has the counts *reads*, *writes* and *updates*. It also has *unseen*
and *other* (events that are not accesses), unless those are 0. The remaining
keys depend on *--by*:

*site*
	*function*, *file*, *line*, *module* and *offset* give the place in the
	code. *object* and *fields* say what it touched, and *via* lists the library
	functions and system calls that it used.

*object*
	The row has *object* and *fields*, and lists the functions in *writers* and
	*readers*.

*field*
	The row has *object*, *field*, *writers* and *readers*. It has *type* if
	heap blocks of this name have several types.

	If you recorded with *--locks*, *guard* is the field's usual lock or *null*,
	and *guarded* counts the accesses that held that lock. *unguarded* lists the
	lines that did not hold it. Each has a *site*, the counts *reads* and
	*writes*, and *races*, which is true if the line takes part in a race.

*thread*
	The row has *pid*, *tid*, *program*, *fields*, *writers* and *readers*.

*tree*
	A row for a function has *function*, *file* and the rows below it in
	*children*. A row at the end of a branch has *subject*, which says what was
	touched.

# EXIT STATUS

The status is 0 whatever the report finds, and 2 on an error.

# EXAMPLES

List the functions that change each field of an object:

```
ichnaea report --by field --object config --changes
```

See through which calls the writes are made:

```
ichnaea report --by tree --kind write,update
```

# SEE ALSO

*ichnaea*(1), *ichnaea-log*(1), *ichnaea-races*(1), *ichnaea-show*(1),
*ichnaea-export*(1)
