ichnaea-symbols(1)

# NAME

ichnaea-symbols - list what can be watched in a program or library

# SYNOPSIS

*ichnaea symbols* [_OPTION_]... _FILE_ [_GLOB_]

# DESCRIPTION

*ichnaea symbols* lists the variables in _FILE_, by the names that *ichnaea
record -w* takes. _FILE_ is the path of a program or library, or the name of a
program on your *PATH*. Variables that the compiler adds, such as vtables, are
left out.

With _GLOB_, only the matching names are listed. If _GLOB_ starts with a
function's name, as *serve::\** does, that function's locals are listed too. In
a Go program, *main.\** lists the package *main*.

# OPTIONS

*--functions*
	List functions instead of variables. These are the names that *record* takes
	for *--alloc*, *--call* and *--ignore*. A Go program has its function names
	even when it is stripped.

	```
	ichnaea symbols --functions ./server 'session_*'
	```

*--types*
	List structs, classes, unions, enums and typedefs instead of variables.
	These are the names that *record* takes for *--type* and *--as*. If _GLOB_
	has no wildcard, the type's members are listed too, with their offsets. The
	list includes inherited members and the members of anonymous structs and
	unions.

	```
	ichnaea symbols --types ./server session
	```

*--locals* _FUNCTION_
	List the arguments, locals and static variables of _FUNCTION_, and say which
	of them live in memory. A variable that lives in a register cannot be
	watched. If an argument is a pointer, you can watch what it points to in
	either case.

	```
	ichnaea symbols --locals serve ./server
	```

*--debug-dir* _DIR_
	Look for separate debug files in _DIR_, as well as in the usual places.

*--json*
	Print each name as a JSON object on a line of its own. See *JSON*.

*--no-pager*
	Do not send the text to a pager, even on a terminal.

# JSON

*name*
	The name, with its scopes.

*spec*
	What to pass to *record* to choose this one among others with the same name.

*kind*
	For a variable, this is *global*, *static*, *thread-local*, *argument* or
	*local*. For a function it is *function*. For a type it is *struct*,
	*class*, *union*, *enum* or *typedef*.

*address*, *size*
	The address in the file, not in a running process, and the size in bytes.
	For a thread-local, *address* is an offset into each thread's storage.
	Locals and types have no address.

*type*, *file*, *line*
	The type and the place of the declaration, if they are known. For a typedef,
	*type* is the type that it stands for.

*storage*
	Where an argument or a local lives: *memory*, *registers*, *mixed* (in
	memory only some of the time) or *none* (optimised away).

*target*
	For an argument or a local that is a pointer, what to pass to *record -w* to
	watch the memory that it points to.

*members*
	The members of a type. JSON includes them even if _GLOB_ has a wildcard.
	Each has a *name*, an *offset*, a *size* and a *type*. A bitfield also has
	*bit_size*, and *bit_offset* within its first byte. A member of a virtual
	base class has no *offset*.

# ENVIRONMENT

*DEBUGINFOD_URLS*
	The servers from which to fetch debug info that is not on this machine.

# EXIT STATUS

The status is 0 even if nothing matches, and 2 on an error.

# EXAMPLES

Find a variable whose name you half remember:

```
ichnaea symbols ./server '*conf*'
```

# SEE ALSO

*ichnaea*(1), *ichnaea-record*(1), *ichnaea-probes*(1)
