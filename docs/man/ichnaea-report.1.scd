ichnaea-report(1)

# NAME

ichnaea-report - count who touches what

# SYNOPSIS

*ichnaea report* [*-i* _FILE_] [*--by* _VIEW_] [*--json*] [_FILTER_]...

# DESCRIPTION

Sums a trace's accesses, busiest first. After them come the probes, calls, I/O,
kernel events, marks and signals, with durations for calls and I/O, and then the
fields that several threads write and the updates that were lost.

A _site_ is the first source line in your own code, as in *ichnaea-log*(1). The
elements of an array longer than 64 are one field, *table[\*].key*. An access
counts once for each field that it covers. Objects of one name are summed, but
the fields of heap blocks with different types are kept apart.

A trace recorded with *--count* has no fields, threads or order, and its stacks
end at the site. It takes only the filters *--object*, *--kind* and *--function*.

# OPTIONS

*-i* _FILE_
	The trace. The default is _ichnaea.trace_.

*--by* _VIEW_
	*site* (the default), *object*, *field*, *thread*, or *tree* for a call tree
	with counts at each node.

*--json*
	Print one JSON object.

*--no-pager*
	Do not page the text on a terminal.

The filters are those of *ichnaea-log*(1).

# SHARED FIELDS AND LOST UPDATES

A field is shared when two threads store to it in the same copy of an object.
Thread-locals, a forked child's copy and separate array elements are not shared.

An update is lost in one of two ways:

- One unlocked instruction loaded a value, another thread changed it, and the
  instruction stored its result. The event has *loaded*.
- A thread read up to 8 bytes, another thread changed them, and the first then
  stored to them without reading again. The recorded binary must show that the
  store uses what was read, or follows from it with no lock between. Without the
  binary, the values and the functions must suggest that.

Those that prove a data race are the *collided* findings of *ichnaea-races*(1).
Each of the others says why it is no proof, as when the read and the store are in
two critical sections.

Only *--object*, *--field*, *--from* and *--to* narrow these findings. With more
than about 100,000 locations in play at once, some can be missed.

# LOCKS

On a trace with *--locks*, *--by field* names the lock that is held most often at
each field's accesses, and lists the sites that lack it. It marks those that are in
a race; the others are mostly the field's first store and its last read. A lock that
is held for reading guards no store. Locks that differ only in an index or a heap
block count as one, as in *table[\*].lock*. Atomic accesses are not counted, and a
field that is only read under locks has no guard unless it is in a race.

# JSON

*by*, *complete*, *verified*, *reasons*
	The view, and the verdict as in *ichnaea-info*(1).

*misuse*
	For a *--misuse* trace, all of its findings, as in *ichnaea-check*(1).

*rows*
	Each has *reads*, *writes* and *updates*, and *unseen* and *other* (events
	that are no access) unless they are 0. By site: *function*, *file*, *line*,
	*module*, *offset*, *object*, *fields* and *via*. By object: *object* and
	*fields*. By field: *object*, *field* and, where blocks of one name have
	several, *type*. By thread: *pid*, *tid*, *program*
	and *fields*. The last three also name their *writers* and *readers*. In the
	tree, a node has *function*, *file* and *children*, and a leaf has *subject*.
	Under *--locks* a field also has *guard*, which may be null; *guarded*, the number
	of accesses that hold it; and *unguarded*, a list of *site*, *reads*, *writes* and
	whether it *races*.

*activity*
	*kind*, *name*, *count*, *site* and, if timed, *total_ns* and *longest_ns*. I/O
	calls have *failed*, unless that count is 0.

*shared_fields*
	*object*, *field*, *tids*, and whether every store was *atomic*.

*lost_updates*
	*object*, *field*, *count*, and the first case's steps *read*, *lost* and
	*overwrite*, each with *seq*, *pid*, *tid*, *value* (hex) and *site*.
	*collided* says whether it proves a race, and otherwise *doubt* says why not.

# EXIT STATUS

0, whatever it finds, or 2 on an error.

# SEE ALSO

*ichnaea-log*(1), *ichnaea-races*(1), *ichnaea-show*(1), *ichnaea-export*(1)
