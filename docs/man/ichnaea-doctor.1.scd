ichnaea-doctor(1)

# NAME

ichnaea-doctor - say what this machine supports

# SYNOPSIS

*ichnaea doctor* [*--json*]

# DESCRIPTION

Tries each facility that recording uses, as the present user, and names the
remedy for each that is missing. It changes nothing.

# JSON

*can_record*, *backend*
	Whether everything required works, and what *--backend auto* takes.

*facilities*
	For each: its *name*, *ok*, *required*, *needed_for*, and if it is missing the
	*problem*, with the remedy. The names are *runtime*, *dispatch*, *fsgsbase*,
	*pkeys*, *membarrier*, *reserve*, *injection*, *ptrace* and *tracepoints*.

# EXIT STATUS

0 if this machine can record, 1 if it cannot, 2 on an error.

# SEE ALSO

*ichnaea-record*(1)
