ichnaea-races(1)

# NAME

ichnaea-races - find data races on the watched objects

# SYNOPSIS

*ichnaea races* [_OPTION_]... [_TRACE_]

# DESCRIPTION

*ichnaea races* looks for data races in a trace. It reads the file _TRACE_, or
_ichnaea.trace_ if you name none. For the best results, record with *--locks*
and *--stall*.

A data race is a pair of accesses to the same byte by different threads or
processes, where at least one access writes, at least one is not atomic, and no
synchronisation orders them. A *free* counts as a write to the whole block.

*races* reports one finding for each object name, field and pair of source
lines. A finding has one of two grades:

*collided*
	The race is proven. Either one thread's update erased another thread's
	write, or one access happened while *record --stall* was delaying the other.

*unordered*
	The race is suspected, because nothing that *record --locks* saw orders the
	two accesses. The program may still be correct if it synchronises in a way
	that Ichnaea cannot see, such as through an atomic variable that is not
	watched. The finding lists these possibilities.

Each finding shows one example of the two accesses, with their stacks and the
locks that were held. It also shows where the threads were created and where a
heap block was allocated. Fields of one object that race at the same two lines
are printed together.

Without *--locks*, only *collided* races can be found. The same is true of any
stretch of the run from which events may be missing, such as the oldest part of
a *--ring* trace. The output ends with a list of what could not be checked.

Keep the recorded program and its libraries in place, because *races* reads
their machine code to tell whether a write depends on an earlier read. It uses
the type, the stack and the source line to tell whether an ordinary load or
store is atomic.

# OPTIONS

*-i*, *--input* _TRACE_
	Read this trace. This is the same as giving _TRACE_ as the last argument.

*--object* _NAME_, *--field* _PATH_
	Report only the races on this object or field, written as in
	*ichnaea-log*(1). Atomic accesses to other objects still count as
	synchronisation. You can repeat both options.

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

*races*
	The findings, with the *collided* ones first.

*locks*, *stall*
	Each is true if the trace was recorded with the option of that name.

*accesses*, *held*
	The number of accesses that were examined, and the number that *--stall*
	delayed.

*limits*
	Sentences that say what could not be checked.

*complete*, *verified*, *reasons*
	The trace's verdict, as in *ichnaea-info*(1).

## Each finding

*object*, *field*, *type*
	The memory that the race is on. *field* is absent if the object has no
	fields or no known type. *type* is present if heap blocks of this name have
	several types.

*grade*, *count*
	*collided* or *unordered*, and the number of times that the race was seen
	with this grade.

*first*, *second*
	The two events of one example, in the JSON form of *ichnaea-log*(1). A
	*free* appears as an *unwatch* event. An event that is no longer in the
	trace is *null*.

*proof*
	For a *collided* race, how it was proven: *stall* or *lost update*.

*unseen_order*
	For an *unordered* race, the things that could have ordered the accesses
	without appearing in the trace. Each item has an explanation in *text*, and
	a *cause*, which is *atomics*, *rust*, *openmp*, *futex*, *moves*, *attach*,
	*pause*, *writes*, *changes*, *ignore*, *unhooked* or *incomplete*.

*threads*
	The *pid* and *tid* of the two threads. If you recorded with *--locks* or
	*--stall*, a thread that started during the recording also has
	*creator_tid*, and the creating stack in *created_by*.

*allocated_by*
	The stack that allocated the heap block, if you recorded with *--alloc* or
	*--type*.

# EXIT STATUS

The status is 0 if no race was found, 1 if a race of either grade was found, and
2 on an error.

# EXAMPLES

Look for races on a global variable:

```
ichnaea record --locks --stall -w stats -- ./server
ichnaea races
```

Look at one field, and see which lock usually protects it:

```
ichnaea races --field stats.hits
ichnaea report --by field --field stats.hits
```

# SEE ALSO

*ichnaea*(1), *ichnaea-record*(1), *ichnaea-report*(1), *ichnaea-log*(1)

In the guide, see _docs/threads.md_, _docs/races.md_ and _docs/locks.md_.
*ichnaea*(1) says where the guide is installed.
