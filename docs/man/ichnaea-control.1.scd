ichnaea-control(1)

# NAME

ichnaea-control - pause, resume or end a running recording

# SYNOPSIS

*ichnaea control* [_OPTION_]... pause|resume|detach [_TRACE_]

# DESCRIPTION

*ichnaea control* acts on every process of a recording that is still running.
You identify the recording by its trace file, which is _TRACE_, or
_ichnaea.trace_ if you name none.

*pause*
	Stop recording events for now. Objects may change during the pause, and that
	does not make the trace incomplete.

*resume*
	Start recording events again.

*detach*
	End the recording for good. The processes keep running without Ichnaea.

*control* waits until each process has obeyed, for up to two seconds, or five
for *detach*. A process that is stopped obeys when it next runs.

You need permission to send signals to the processes and to read their memory
maps. If one of them has changed to another user, run *control* as root.

# OPTIONS

*-i*, *--input* _TRACE_
	Act on the recording that writes this trace. This is the same as giving
	_TRACE_ as the last argument.

*--json*
	Print the result as one JSON object. See *JSON*.

# JSON

*paused*
	True after *pause* or *detach*, and false after *resume*.

*obeyed*
	The number of processes that have obeyed.

*late*
	The number of processes that will obey when they next run.

*forbidden*
	The number of processes that you had no permission to signal.

# EXIT STATUS

The status is 0 on success. It is 2 on an error, for example if the recording
has already ended or you had no permission to signal a process.

# EXAMPLES

Record only what a server does for one client:

```
ichnaea record --paused -w config -- ./server &
sleep 1
ichnaea control resume
./client
ichnaea control detach
```

# SEE ALSO

*ichnaea*(1), *ichnaea-record*(1)

In the guide, see _docs/live.md_. *ichnaea*(1) says where the guide is
installed.
