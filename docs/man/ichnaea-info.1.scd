ichnaea-info(1)

# NAME

ichnaea-info - say what was recorded, and whether it is complete

# SYNOPSIS

*ichnaea info* [*-i* _FILE_] [*--json*] [*--as* _OBJECT_=_TYPE_[+_OFFSET_]]

# DESCRIPTION

Prints the command and options, the accesses to each object, the processes that
a signal ended and where, the verdict, and where the recording's time went. It
checks all of a sealed trace for damage, and also reads a trace that is still
being written.

Heap blocks are listed by type and by the line that allocated them, and a type
that was inferred is marked. Under *record --type*, it also lists the allocation
sites that were taken, and those that could not be judged.

A trace is _complete_ unless an access that was asked for may be missing. It is
_verified_ if replaying its writes reproduced every object's last contents.

# OPTIONS

*-i* _FILE_
	The trace. The default is _ichnaea.trace_.

*--json*
	Print one JSON object.

*--as* _OBJECT_=_TYPE_[+_OFFSET_]
	Read the object under that type, as in *ichnaea-log*(1).

# WHERE THE TIME WENT

A _trap_ is a fault on a guarded page, and a _site_ is an instruction that took
one. A _neighbour_ is other memory that such an instruction touched. *info* lists
the five costliest sites and neighbours, and what would help.

[[ *A site is*
:[ *if*
|  trapping
:  it was never hot enough to patch, or with *--no-patch*
|  patched
:  it jumps to its stub, and traps no more
|  redirected
:  it reaches a neighbour through a second mapping, at no cost
|  unpatchable
:  no jump fits, or its code is not a file's read-only text
|  undone
:  its patch caused more traps than it saved

# JSON

*format*, *architecture*, *backend*
	The trace format's version; *x86-64*; *pkey* or *mprotect*.

*complete*, *reasons*
	Whether nothing is missing, and a sentence for each cause if it is.

*verified*, *unverified*
	Whether replay succeeded, and a sentence for each thing that it could not check.

*notices*, *warnings*
	Sentences that leave the verdict alone: about the run, and about reading it.

*events*, *kinds*
	The number of events, in all and by kind.

*lost*, *overwritten*
	Events that were dropped or overwritten; those that a ring overwrote.

*objects*
	*id*, *name*, *size*, *reads*, *writes*, *updates*, *unseen*, *address* and,
	where it is known, *type*; for an array of heap elements, that of one. A heap
	block has *allocated*, the frame that asked for it, and *inferred* if its type was.

*type_sites*
	The allocation sites that *--type* met: *object*, *taken*, *site* and *function*.

*processes*, *threads*
	*pid*, *parent*, *name* and *end* (*exited*, *crashed*, *killed*, *replaced*,
	*untraced*, *detached* or *running*); the number of threads with events.

	A process that a signal ended has *signal*, such as *SIGSEGV*. Where they are
	known it also has *tid*, the fault's *address*, *stack*, and *frame*, the
	first frame in the user's own code. Only a process's parent sees SIGKILL, so
	unless that was *record*, a process that ended without a word has *SIGKILL*
	and *presumed*.

*command*, *specs*, *options*, *depth*, *ring*, *started_ns*, *duration_ns*
	How and when it was recorded.

*sealed*, *running*
	Whether it is self-contained; whether it is still being written.

*traps*, *other_traps*
	Page faults; traps for system calls and patched bytes.

*sites*, *trapping_sites*, *neighbours*, *advice*
	Where the time went.

# EXIT STATUS

0, whatever the verdict, or 2 on an error. *ichnaea-check*(1) turns the verdict
into a status.

# SEE ALSO

*ichnaea-log*(1), *ichnaea-check*(1), *ichnaea-doctor*(1)
