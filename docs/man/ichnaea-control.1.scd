ichnaea-control(1)

# NAME

ichnaea-control - pause, resume or end a running recording

# SYNOPSIS

*ichnaea control* pause|resume|detach [*-i* _FILE_] [*--json*]

# DESCRIPTION

Switches recording off or on in every process that writes the trace, and waits
up to two seconds until each has taken notice. A process that is stopped follows
when it next runs. What changes during a pause is no fault in the verdict.

*detach* ends the recording for good, and leaves the processes running as they
would without the tracer. It waits up to five seconds.

It needs the right to signal the processes and to read their maps, which for one
that has changed user means root.

# OPTIONS

*-i* _FILE_
	The running recording's trace. The default is _ichnaea.trace_.

*--json*
	Print one JSON object: *paused*, and the numbers of processes that *obeyed*,
	are *late*, and were *forbidden* to be told.

# EXIT STATUS

0 on success. 2 if the recording has ended, or a process could not be told.

# SEE ALSO

*ichnaea-record*(1)
