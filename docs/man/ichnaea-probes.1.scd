ichnaea-probes(1)

# NAME

ichnaea-probes - list the USDT probes of a program or library

# SYNOPSIS

*ichnaea probes* [*--json*] [*--no-pager*] _FILE_ [_GLOB_]

# DESCRIPTION

Lists each SystemTap probe site in _FILE_, or those that match _GLOB_, by the
names that *ichnaea record --probe* takes. _FILE_ is a path, or a program on PATH.
A glob without a colon matches the name alone, and a dash in it may stand for two
underscores.

Malformed notes, and arguments that cannot be read, are reported on standard
error.

# JSON

One object a line.

*name*, *provider*
	_PROVIDER_:_NAME_, and its first part.

*address*, *semaphore*
	In the file, before any load bias. *semaphore* is absent if there is none.

*arguments*
	As the note gives them, such as *-4@%edi 8@16(%rsp)*.

# EXIT STATUS

0, also when there are no probes. 2 on an error.

# SEE ALSO

*ichnaea-record*(1), *ichnaea-symbols*(1)
