ichnaea-symbols(1)

# NAME

ichnaea-symbols - list what can be watched in a program or library

# SYNOPSIS

*ichnaea symbols* [_OPTION_]... _FILE_ [_GLOB_]

# DESCRIPTION

Lists the variables of _FILE_, or those that match _GLOB_, by the names that
*ichnaea record -w* takes. _FILE_ is a path, or a program on PATH. Variables that
the compiler adds, such as vtables and guards, are left out. A _GLOB_ that spells
out a function, as *'serve::\*'* does, also lists that function's locals.
*'main.\*'* lists a Go package. A stripped Go program still has its functions.

# OPTIONS

*--functions*
	List functions instead, for *--alloc*, *--call* and *--ignore*.

*--types*
	List structs, classes, unions, enums and typedefs instead, for *--type* and
	*--as*. If _GLOB_ has no wildcard, the members of each are listed too, with
	their offsets. Those of base classes and of anonymous members count as its
	own.

*--locals* _FUNCTION_
	List the statics, arguments and locals of _FUNCTION_ instead, and say which
	live in memory. Only those can be watched, but an argument that is a pointer
	can be followed wherever it lives.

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
	*global*, *static*, *thread-local* or *function*; *argument* or *local*;
	*struct*, *class*, *union*, *enum* or *typedef*.

*address*, *size*
	In the file, before any load bias; a thread-local's is an offset. Locals and
	types have no address.

*type*, *file*, *line*
	Where they are known. A typedef's *type* is what it stands for.

*storage*
	Of an argument or a local: *memory*, *registers*, *mixed* if it is in memory
	only at times, or *none* if it was optimised out.

*target*
	Of one that is a pointer: the SPEC for what it points to.

*members*
	Of a type that has some, whatever the _GLOB_: a list of objects with *name*,
	*offset*, *size* and *type*. A bitfield adds *bit_offset* in its first byte,
	and *bit_size*. A member of a virtual base has no *offset*.

# ENVIRONMENT

*DEBUGINFOD_URLS*
	The servers to ask for debug info that this machine lacks.

# EXIT STATUS

0, also when nothing matches. 2 on an error.

# SEE ALSO

*ichnaea-record*(1), *ichnaea-probes*(1)
