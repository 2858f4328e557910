ichnaea-info(1)

# NAME

ichnaea-info - say what was recorded, and whether it is complete

# SYNOPSIS

*ichnaea info* [_OPTION_]... [_TRACE_]

# DESCRIPTION

*ichnaea info* prints a summary of a trace. It reads the file _TRACE_, or
_ichnaea.trace_ if you name none. You can use it while the recording is still
running.

The summary shows the recorded command, the number of accesses to each object,
any process that died of a signal, the verdict, and what made the recording
slow. If the trace is sealed, as it is after *record* has ended, *info* also
checks the whole file for damage.

Heap blocks are grouped by their type and by the line that allocated them. If
you recorded with *--type*, *info* also lists the lines whose blocks were
watched, and the lines whose blocks had the right size but an unknown type.

# OPTIONS

*-i*, *--input* _TRACE_
	Read this trace. This is the same as giving _TRACE_ as the last argument.

*--as* _OBJECT_=_TYPE_[+_OFFSET_]
	Treat _OBJECT_ as if it held a _TYPE_ that starts _OFFSET_ bytes into it, as
	in *--as 'buffer=struct header+8'*. See *ichnaea-log*(1).

*--json*
	Print the result as one JSON object. See *JSON*.

*--color*[=_WHEN_]
	Choose when to colour the text: *auto*, *always* or *never*. The default is
	*auto*, which colours text on a terminal. *--color* alone means *always*.

# THE VERDICT

A trace is *complete* if Ichnaea knows of no access that you asked for and that
may be missing. Otherwise *info* prints each reason.

A trace is *verified* if it passed a further check, called replay. Ichnaea
applies the recorded writes, in order, to each object's first contents. The
result must match every value that the program saw, and the object's last
contents. Replay is not always possible, for example after *record --no-values*.
The trace is then not verified, but that does not mean that anything was missed.

# WHERE THE TIME WENT

Ichnaea protects each page of memory that holds a watched object. An access to
such a page causes a page fault, called a trap, which is slow. Unwatched data on
the same page, called a neighbour, causes traps too. When an instruction traps
often, Ichnaea patches it in memory, so that it is recorded without a trap.

*info* lists the five instructions with the most traps and the five busiest
neighbours, and suggests how to make the recording faster. Each instruction is
in one of these states:

*trapping*
	It still traps, because it ran too rarely to be patched or you gave
	*--no-patch*.

*patched*
	It was patched and no longer traps.

*redirected*
	It touches only a neighbour, and was changed to reach the neighbour at full
	speed.

*unpatchable*
	It cannot be patched, so it traps every time. Either there is no room for a
	patch, or the code is writable or was generated at run time.

*undone*
	Its patch was removed again, because the patch caused more traps than it
	saved.

# JSON

## The recording

*command*, *specs*, *options*
	The recorded command, what was to be watched, and the main options of
	*record*.

*depth*, *ring*
	The values of *--depth* and *--ring*. *ring* is 0 if that option was not
	given.

*run*, *host*
	A unique id of the recording, and the name of the machine on which it was
	made.

*started_ns*, *duration_ns*
	When the recording began, in nanoseconds since 1970, and how long it took.

*format*, *architecture*, *backend*
	The version of the trace format, the processor (*x86-64*), and the backend
	that was used (*pkey* or *mprotect*).

*sealed*
	True if the trace can be read without the program's files. See
	*ichnaea-seal*(1).

*running*
	True if the trace is still being written.

## The verdict

*complete*, *reasons*
	Whether the trace is complete. If it is not, *reasons* has a sentence for
	each cause.

*verified*, *unverified*
	Whether the trace is verified. *unverified* has a sentence for each thing
	that replay could not check.

*notices*, *warnings*
	Remarks that do not affect the verdict. *notices* are about the run, and
	*warnings* are about reading the trace now.

## The contents

*events*, *kinds*
	The total number of events, and the number of each kind.

*lost*, *overwritten*
	*lost* counts the events that happened but are not in the trace.
	*overwritten* counts those of them that *--ring* overwrote.

*objects*
	The watched objects. Each has an *id*, a *name*, an *address* and a *size*,
	and the numbers of its *reads*, *writes*, *updates* and *unseen* changes.
	*type* is its type, if that is known. For a heap block that is an array, it
	is the type of one element.

	A heap block also has *allocated*, the stack frame that allocated it.
	*inferred* is true if Ichnaea worked out the block's type from that code.

*type_sites*
	The allocating lines that *record --type* considered. Each has its *site*
	and *function*, and the name of the *object*. *taken* says whether the
	line's blocks were watched.

*threads*
	The number of threads that have events.

*processes*
	The recorded processes. Each has a *pid*, a *parent*, a *name* and an *end*.
	The *end* is *exited*, *crashed*, *killed*, *detached*, *running*,
	*replaced* (it ran another program with *exec*) or *untraced* (it ran a
	program that could not be traced). A process that exited has its
	*exit_status*.

	A process that died of a signal has *signal*, such as *SIGSEGV*. Where they
	are known, it also has the thread's *tid*, the fault's *address*, the
	*stack*, and the innermost *frame* of your own code.

	Ichnaea can observe SIGKILL only in the program that it started itself. If
	another process vanishes, its *signal* is given as *SIGKILL*, and *presumed*
	is true.

## Where the time went

*traps*, *other_traps*
	*traps* counts the page faults on watched pages. *other_traps* counts the
	traps for system calls and for patched code.

*sites*
	The number of instructions in each of the states above.

*trapping_sites*
	The instructions with the most traps. Each has its *frame*, its number of
	*traps*, and its state in *fate*.

*neighbours*
	The busiest neighbours. Each has a *name* and a number of *accesses*.

*advice*
	Sentences that suggest how to make the recording faster.

# EXIT STATUS

The status is 0 even if the trace is incomplete, and 2 on an error. Use
*ichnaea-check*(1) to get the verdict as an exit status.

# EXAMPLES

Print the reasons why a trace is incomplete:

```
ichnaea info --json bad.trace | jq -r '.reasons[]'
```

# SEE ALSO

*ichnaea*(1), *ichnaea-log*(1), *ichnaea-check*(1), *ichnaea-doctor*(1)

In the guide, see _docs/verdict.md_. *ichnaea*(1) says where the guide is
installed.
