ichnaea-symbols(1)

# NAME

ichnaea-symbols - list what can be watched in a program or library

# SYNOPSIS

*ichnaea symbols* [_OPTION_]... _FILE_ [_GLOB_]

# DESCRIPTION

Lists the variables of _FILE_, or those that match _GLOB_, by the names that
*ichnaea record -w* takes. _FILE_ is a path, or a program on PATH. Variables that
the compiler adds, such as vtables and guards, are left out.

# OPTIONS

*--functions*
	List functions instead, for *--alloc*, *--call* and *--ignore*.

*--debug-dir* _DIR_
	Also look there for separate debug files.

*--json*
	Print one JSON object a line.

*--no-pager*
	Do not page the list.

# JSON

*name*, *spec*
	The name with its scopes, and a SPEC that tells it from others of that name.

*kind*
	*global*, *static*, *thread-local* or *function*.

*address*, *size*
	In the file, before any load bias; a thread-local's is an offset.

*type*, *file*, *line*
	Where they are known.

# EXIT STATUS

0, also when nothing matches. 2 on an error.

# SEE ALSO

*ichnaea-record*(1), *ichnaea-probes*(1)
