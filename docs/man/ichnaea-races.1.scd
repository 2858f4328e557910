ichnaea-races(1)

# NAME

ichnaea-races - find data races on the watched objects

# SYNOPSIS

*ichnaea races* [*-i* _FILE_] [*--json*] [*--object* _NAME_]... [*--field* _PATH_]...

# DESCRIPTION

A race is a pair of accesses to the same byte by different threads or processes,
of which one stores, one is not atomic, and neither is ordered before the other.
A *free* counts as a store to its whole block. There is one finding for each
object name, field and pair of source lines, with one of two grades:

*collided*
	Proof. An update was lost, or one access came while *record --stall* held the
	other back.

*unordered*
	Suspicion. Nothing that *record --locks* saw orders the two. The finding says
	where order could have come from unseen, as from atomics on memory that is not
	watched.

A trace without *--locks* gives only what is proved. Times for which a trace may
lack records, as at the start of a ring, give no *unordered* findings. The output
ends by saying what was not covered.

A finding shows both accesses of one case with their stacks and locks, where the
block was allocated and where each thread was created. The text joins the fields
of an object that race at the same two lines.

Whether a read and a store are one update is checked in the recorded binaries, so
keep those in place. Whether a plain move is atomic is told from its type, its
stack and its source line.

# OPTIONS

*-i*, *--input* _FILE_
	The trace. The default is _ichnaea.trace_.

*--json*
	Print one JSON object.

*--object* _NAME_, *--field* _PATH_
	Show only races there, as in *ichnaea-log*(1). Atomics elsewhere still give
	order.

*--as* _OBJECT_=_TYPE_[+_OFFSET_]
	Read the object under that type, as in *ichnaea-log*(1).

*--no-pager*
	Do not page the text on a terminal.

# JSON

*races*
	The findings, with those that collided first.

*locks*, *stall*
	Whether the trace was recorded with each option.

*accesses*, *held*
	How many accesses were read, and how many *--stall* held back.

*limits*
	Sentences on what was not covered.

*complete*, *verified*, *reasons*
	The verdict, as in *ichnaea-info*(1).

Each finding has these keys:

*object*, *field*, *type*
	As in *ichnaea-report*(1). A scalar or an untyped object has no *field*.

*grade*, *count*
	*collided* or *unordered*, and how many cases have that grade.

*first*, *second*
	The events of one case, as in *log --json*. A *free* is an *unwatch*. An event
	that the trace has lost is *null*.

*proof*
	If it collided: *stall* or *lost update*.

*unseen_order*
	If it did not: what could order the two and not be in the trace. Each item has a
	*text* and a *cause*: *atomics*, *rust*, *openmp*, *futex*, *moves*, *attach*,
	*pause*, *writes*, *changes*, *ignore*, *unhooked* or *incomplete*.

*threads*
	For each of the two, *pid* and *tid*. Under *--locks* or *--stall*, a thread that
	began during the recording also has *creator_tid* and the stack *created_by*.

*allocated_by*
	The stack that allocated the block, under *--alloc* or *--type*.

# EXIT STATUS

0 if there are no races, 1 if there are, and 2 on an error.

# EXAMPLES

```
ichnaea record --locks --stall -w stats -- ./server
ichnaea races
ichnaea report --by field
```

# SEE ALSO

*ichnaea-record*(1), *ichnaea-report*(1), *ichnaea-log*(1)
