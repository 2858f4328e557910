ichnaea-record(1)

# NAME

ichnaea-record - run a program and record who touches its objects

# SYNOPSIS

*ichnaea record* [_OPTION_]... [*--*] _PROGRAM_ [_ARG_]...

*ichnaea record* [_OPTION_]... *-p* _PID_[,_PID_]... [*--duration* _TIME_]

# DESCRIPTION

*ichnaea record* runs _PROGRAM_ and records every read and write of the objects
that you name. An object is a range of memory, such as a variable, a member or a
heap block. The events go into a trace file, which you then read with
*ichnaea-log*(1) and the other commands.

```
ichnaea record -w config -- ./server
```

*record* follows all threads and child processes, and returns when the last of
them has ended. It then seals the trace, so that the trace can be read without
the program's files, and prints a summary. The summary says whether any access
may be missing.

The program keeps its standard input and output, because *record* writes only to
standard error. The program also gets the same environment, signal settings and
open files that it would get without Ichnaea.

If a process dies of a signal, the summary names the signal and the line in your
code. After a crash, it also shows the recorded write and read that supplied the
bad pointer or divisor, if it can tell. Otherwise it suggests *ichnaea-hunt*(1).

The program must be built for x86-64. It must not be setuid, or change its
privileges in another way when it is started. If it is static or uses musl,
Ichnaea needs ptrace for a moment while it starts.

# OPTIONS

You can repeat every option that takes a name, and use the wildcards *\** and
*?* in the name. If you give any other option two values, the last one applies
and *record* warns you. It also warns about an option that would have no effect.

A _SIZE_ is a number of bytes, which may have the unit *K*, *M*, *G* or *T*.

## Watching variables

*-w*, *--watch* _SPEC_
	Watch the object that _SPEC_ names. See *NAMING AN OBJECT*. Objects that the
	program registers through *ichnaea*(3) are watched without this option.

	```
	ichnaea record -w config.timeout -w '*current' -- ./server
	```

*--as* _TYPE_[+_OFFSET_]
	Give a type to the objects of the *-w* or *--alloc* option just before this
	one. The type starts _OFFSET_ bytes into each object. Without *--as*,
	Ichnaea infers the type of a heap block from the code that allocates it.

	```
	ichnaea record -w buffer --as 'struct header+8' -- ./server
	```

*--frame* _FUNCTION_
	Watch the return address and the stack canary in each call of _FUNCTION_, to
	find who overwrites them. The watch starts when the function has set up its
	frame, and the objects are named after the function. The summary and *log*
	say which local variable a write overflowed, or which ones it may have
	overflowed.

	```
	ichnaea record --frame parse -- ./server
	```

*--break* '_SPEC_ [_OP_ _VALUE_]'
	Watch the object, and stop the process right after each write to it, so that
	you can attach a debugger. *record* prints the write and the *gdb* command
	to use. Send the process SIGCONT to let it continue.

	With _OP_ and _VALUE_, the process stops only if the new value satisfies the
	comparison. The object must then be a number, or be at most 8 bytes long.
	_OP_ is one of *=*, *==*, *!=*, *<*, *<=*, *>* and *>=*. A comparison that
	can never be true is an error.

	_VALUE_ is a C literal, such as *42*, *0x2a*, *'c'*, *true* or *NULL*, or an
	*errno* name, such as *ENOENT*. With debug info it can also be an
	enumerator, a floating-point number, *inf* or *nan*. The value *nan* matches
	every NaN.

	```
	ichnaea record --break 'config.timeout > 60' -- ./server
	```

*--holders*
	For each address that you give to *-w*, also watch the variable that
	contains the address, and every heap block that comes to contain it. Unlike
	a bare address, these objects have names, types and lifetimes.

	```
	ichnaea record -w 0x404040/8 --holders -- ./server
	```

*--all*
	Watch all of the program's private memory. This makes the program very much
	slower, so use it only for short runs.

	The objects are every variable, every heap block (named *heap*), the top 2
	MiB of the main stack (named *(stack)*), and every writable mapping that the
	program makes, such as a thread's stack (named *(mapping)*). Data that has
	no symbol or belongs to a system library is named by its module and address,
	as in *libc.so.6+0x1cf8d0*. Heap blocks stay in place, and the allocator's
	own memory is not watched.

## Watching heap blocks

*--alloc* _SITE_
	Watch every heap block that is allocated while _SITE_ is on the stack.
	_SITE_ is a function or a source line; see *NAMING CODE*. The blocks are
	named after _SITE_.

	```
	ichnaea record --alloc session_open -- ./server
	```

*--type* _TYPE_[._MEMBER_]
	Watch every heap block that holds a _TYPE_, or only that member of each
	block. You can leave out the word *struct*. *ichnaea-info*(1) lists the
	lines whose blocks were watched, and the lines that allocate blocks of the
	same size but of an unknown type.

	```
	ichnaea record --type session.state -- ./server
	```

*--alloc-size* _SIZE_, *--alloc-size* [_MIN_]:[_MAX_]
	Watch only the heap blocks of this size, or in this range of sizes.

	```
	ichnaea record --alloc main --alloc-size 16:64 -- ./server
	```

*--misuse*
	Look for writes outside a heap block, accesses to a freed block, and double
	frees. Other accesses to heap blocks are not recorded. The summary lists
	each finding with the stacks that allocated and freed the block, and
	*ichnaea-check*(1) exits with 1 if there is any.

	By itself, *--misuse* watches every block, under the name *heap*. To watch
	fewer blocks, add *--alloc*, *--type*, *--alloc-size* or a _SPEC_ that
	follows a pointer. To cover the blocks of a custom allocator too, add
	*--allocator*.

	Under *--misuse*, blocks lie further apart than usual and are reused later.
	That can make a crash disappear. Add *--in-place* if you need the crash to
	happen.

*--in-place*
	Leave watched blocks where the program's allocator puts them. By default,
	Ichnaea places them in a heap of its own, which is faster but changes what
	an overflow hits. A freed block stays watched until the allocator reuses its
	bytes.

*--allocator* '_FUNCTION_(size=_ARG_)'
	Declare that _FUNCTION_ is a custom allocator. *--alloc*, *--type* and
	pointer SPECs then treat its blocks like blocks from *malloc*.

	_ARG_ says where the size comes from. It is a parameter's name, a
	parameter's position counted from 1, or a global variable. It can also be a
	fixed size, as in *size=64 bytes*, or a product, as in *size=count\*width*.
	Add *block=*_ARG_ if the function resizes a block, as *realloc* does. Add
	*pool=*_ARG_ to say which pool the block comes from.

*--deallocator* '_FUNCTION_(block=_ARG_)'
	Declare that _FUNCTION_ frees a block of a custom allocator. If the function
	frees all blocks of one pool, write *pool=*_ARG_ instead of *block=*_ARG_.
	If it frees the blocks of every pool, write *pool=all*.

	```
	ichnaea record --alloc pool_get \\
	    --allocator 'pool_get(size=n)' \\
	    --deallocator 'pool_put(block=p)' -- ./server
	```

## Attaching to a running process

*-p*, *--pid* _PID_[,_PID_]...
	Attach to a running process instead of starting a program. *record* follows
	all of its threads, and the children that it starts from then on. Ctrl-C,
	SIGTERM or SIGHUP makes *record* detach, and the process keeps running.

	To record several processes in one trace, repeat *-p*, or separate the ids
	with commas or spaces. *record* checks all of them first, and attaches to none
	if it must refuse one. If attaching to a later process fails even so, the
	others are still recorded, the trace is incomplete, and the exit status is 125.

	```
	ichnaea record -w config -p "$(pidof server)"
	```

*--duration* _TIME_
	Detach after this time, such as *500ms*, *1.5s*, *2m* or *1h30m*. The units
	are *us*, *ms*, *s*, *m*, *h* and *d*. A number without a unit means
	seconds.

## Recording less

*--writes*
	Record no reads. An instruction that both reads and writes, as *counter++*
	often does, is still recorded.

*--changes*
	Record only the accesses that change an object's value.

*--ignore* _SITE_
	Record nothing while this function or line is on the stack. Events from
	*--locks* and *--kernel* are still recorded.

	```
	ichnaea record -w config --ignore serve -- ./server
	```

*--no-values*
	Keep the contents of objects out of the trace. Use this for objects that
	hold secrets. It also leaves out the registers and the top 256 bytes of the
	stack, which a trace otherwise keeps after a crash.

*--count*
	Record no events, and only count how often each instruction touches each
	object. An instruction in a system library is counted separately for each
	line of your code that calls it. Read the counts with *ichnaea-report*(1).

*--depth* _N_
	Keep at most _N_ frames of each stack, from 1 to 256. The default is 32.

*--paused*
	Start with recording switched off. *ichnaea-control*(1) switches it on.

## Recording other events

*--call* _FUNCTION_
	Record each call of _FUNCTION_ with its arguments, and each return with its
	result. See *NAMING CODE*.

	```
	ichnaea record -w config --call 'load_*' -- ./server
	```

*--io*
	Record the system calls that act on files, such as *open*, *write* and
	*fsync*.

*--locks*
	Record how threads and processes synchronise, for *ichnaea-races*(1). This
	covers the pthread and C11 functions, futexes, pipes, sockets, signals, and
	the start and end of threads and processes. Each access then shows the locks
	that its thread held.

*--stall*
	Delay some accesses to the watched objects, each by up to about 20 ms. If
	another thread makes a conflicting access during the delay,
	*ichnaea-races*(1) reports a proven race.

	An access is delayed when its call stack first appears, and then less and
	less often. The delays may add up to about a second at first, and after that
	to a tenth of the running time. Atomic instructions and system calls are
	never delayed.

	```
	ichnaea record --locks --stall -w stats -- ./server
	```

*--probe* [_PROVIDER_:]_NAME_
	Record an event each time that the program passes this SystemTap (USDT)
	probe. *ichnaea-probes*(1) lists the probes of a program.

	```
	ichnaea record --probe server:request -- ./server
	```

*--probe* _MODULE+OFFSET_[=_VALUE_]
	Record an event each time that a chosen instruction is about to run.
	_MODULE_ is the name of the program or a library. _OFFSET_ is the
	instruction's address in that file, in hex, as in *server+0x1184*.

	If the instruction reads memory, the event's first arguments are that
	address and up to 8 bytes from there. If it writes memory, that address
	comes next. The last two arguments are the operand's base register (0 if
	there is none) and *rsp*.

	With _VALUE_, an event is kept only if one of the addresses, or the data
	read, equals _VALUE_. For an instruction that reads no memory, a register
	with that value counts too.

*--kernel* [_SYSTEM_:]_EVENT_
	Record this kernel tracepoint whenever it fires in a traced thread. tracefs
	must be mounted. You must be root, or have CAP_PERFMON and permission to
	read tracefs.

	```
	ichnaea record --kernel block:block_rq_issue -- ./server
	```

## Output

*-o*, *--output* _FILE_
	Write the trace to _FILE_ instead of _ichnaea.trace_. Only you can read the
	file (mode 0600). An earlier trace of that name is renamed; see *EARLIER
	TRACES*. If _FILE_ is not a trace, or is still being recorded, *record*
	refuses to start.

	*%p* in _FILE_ stands for the program's process id, so that parallel runs
	get separate traces. In such a name, write *%%* for a percent sign.

	```
	ichnaea record -w config -o run-%p.trace -- ./server
	```

*--max-size* _SIZE_
	Stop recording when the trace reaches this size. The program keeps running,
	and the trace is incomplete. The default is *8G*, and sizes below *96K*
	count as *96K*. With *16M* or more, events are compressed during the run, so
	many more of them fit. The size is also limited to *ulimit -f*, and to an
	eighth of *ulimit -v*.

*--ring* _SIZE_
	Keep only the newest events, in about _SIZE_ bytes. The trace then does not
	fill the disk while you wait for a rare failure.

	```
	ichnaea record -w config --ring 16M -- ./server
	```

*--live*
	Also print the events to standard error while the program runs.

*-q*, *--quiet*
	Print only problems: notes, warnings, the reasons for an incomplete trace, a
	crash of any process, and a signal other than SIGINT or SIGPIPE that ended
	the program.

## Rarely needed

*--debug-dir* _DIR_
	Look for separate debug files in _DIR_, as well as in the usual places.

*--io-uring* refuse|allow
	Ichnaea cannot see accesses that are made through io_uring. By default
	(*refuse*), a process with watched objects is therefore told that the kernel
	has no io_uring. With *allow*, the process can use io_uring, but the trace
	is then incomplete.

*--backend* auto|pkey|mprotect
	Choose how Ichnaea protects the pages that hold watched objects. Both
	backends record every access by every thread. The default, *auto*, uses
	*pkey* if the machine has protection keys, and *mprotect* otherwise. Under
	*--misuse*, *auto* always uses *mprotect*, which is faster for that job.
	It is often faster for a program with several threads too, so try it if such
	a program runs too slowly.

*--no-patch*
	Do not speed up recording by rewriting instructions in the program's memory.
	Every access then costs a page fault. Use this for a program that checks its
	own code. *--call*, *--probe* and other options that follow functions still
	change the code.

# NAMING AN OBJECT

A _SPEC_ is written much like an expression in the program's source. Put it in
quotes if it has characters that are special to the shell. Members, elements and
locals need debug info. In the trace, an object is named by its _SPEC_ as you
typed it, or by the variable that a wildcard matched. *ichnaea-symbols*(1) lists
the names in a program.

*config*, *ns::counter*, *stats\_\**
	A global, static or thread-local variable, in the program or in any library.

*libc.so.6:optind*, *parser.c:depth*, *parse::calls*
	The variable in that library, source file or function. You can give both a
	library and a file, as in *libx.so:parser.c:depth*.

*config.limits[2].max*
	A member or an element.

*cells[3..12]*, *cells[3]@10*
	Ten elements of an array, starting with element 3.

*table[\*].key*
	That member of every element.

*\*current*, *current->state*
	The memory that a pointer points to. The watch moves when the pointer
	changes, and ends when the memory is freed.

*serve::total*
	A local variable or an argument of the function *serve*. It must live in
	memory and not in a register. Each call has an object of its own.

	You can write just *total* if only one local, and no global, has that name.
	This does not work in a program that can load libraries or run other
	programs, because a global of that name could still appear.

*\*serve::conn*, *serve::conn->hits*
	The memory that an argument points to. It is watched from the first call
	that passes it until it is freed or goes out of scope.

*buffer/64*, *0x404040/8*
	That many bytes, starting at an object or at an address. An address is
	watched whenever the program has memory there. If it never does, *record*
	exits with 125. To use an address that you saw in gdb, turn off address
	randomisation as gdb does, with *setarch -R ichnaea record*.

*\*(int \*)0x404040*, *((struct conn \*)p)->hits*, *cells[2\*8+4]*
	Casts and arithmetic mean what they mean in gdb.

*vec[2]*, *\*vec*, *owned->value*
	In C++ and Rust, these name one element of a container, all of its elements,
	and a member behind a smart pointer. The watch moves when the container
	reallocates. The name of a reference stands for what it refers to.

*Shape::sides*
	In C++, a member that is not static. This is the same as *--type
	Shape.sides*.

*app::CFG.limit*, *PAIR.1*, *m(2,3)*, *c%t*
	Variables of Rust and Fortran, written as in those languages.

*main.counter*, *main.cfg.Limit*, *main.\**
	In Go, these name a package variable, a part of one, and all variables of a
	package.

In a Go program, locals, *--frame*, *--call* and the options for heap blocks
work only for C code that is linked in through cgo. *--all* and *--holders* are
refused. To leave out the garbage collector's reads, add *--ignore
'runtime.gcDrain\*'*.

# NAMING CODE

A _SITE_ is a function or a source line. A _FUNCTION_ is written in the same
way, but cannot be a line.

*make_node*, *ns::Pool::take*, *take(int)*
	A function. Give the parameter types to choose one C++ overload.

*libc.so.6:strcpy*, *pool.c:take*
	The function in that library or source file.

*pool.c:42*
	A source line.

# EARLIER TRACES

If the output _FILE_ already holds a trace, *record* renames it to _FILE.old_.
The previous _FILE.old_ is kept as _FILE.old.displaced_ until the run ends, and
is then deleted.

A run that records nothing never destroys an earlier trace. A trace counts as
empty if it has no object, and no event other than a fatal signal. A trace of an
object that was watched but never touched is not empty.

- If a run fails and its trace is empty, *record* puts both earlier files back
  and tells you so. It keeps the empty trace only if there was no _FILE_ before.
- If a run succeeds and its trace is empty, the empty trace stays in _FILE_, so
  that a script does not read an old result by mistake.
- If *record* is killed, its unsealed trace stays in _FILE_. If that trace is
  empty, the next *record* puts the earlier files back before it starts.
- An empty trace never replaces a _FILE.old_ that is not empty.

# SIGNALS

*record* passes SIGINT and SIGTERM on to the program and to any daemons that the
program left behind. Each of them receives the signal once, and the trace is
still sealed. SIGHUP, SIGQUIT, SIGUSR1 and SIGUSR2 go to the program, or to its
daemons if the program has ended.

When only daemons remain, *record* tells you and keeps waiting. A second SIGINT
then ends the recording and leaves the daemons running. The trace is incomplete
in that case.

You may see a child of *record* named *signal-witness*. *record* uses it to tell
whether a signal was sent to the whole process group or to *record* alone.

# RESOURCE LIMITS

*record* runs under the same limits as the program. It needs 28 MiB of memory
(more for large debug info), 16 free file descriptors, 256 KiB of stack, and a
few threads, which count towards *ulimit -u*. If a limit is too low, *record*
tells you which *ulimit* to raise, and exits with 125.

# EXIT STATUS

*record* exits with the program's own status, or with 128 plus the number of the
signal that ended the program. With *-p*, it exits with 0 after it has detached.
If *record* itself has a problem, the status is one of these:

*125*
	Recording failed, a process could not be attached, or a name that you gave
	was never found.

*126*
	The program could not be run.

*127*
	The program was not found.

# EXAMPLES

Find who changes a setting:

```
ichnaea record -w config.timeout --changes -- ./server
ichnaea log --stacks
```

Look for overflows and uses after free in the whole heap:

```
ichnaea record --misuse -- ./server
```

Watch a running process for two minutes:

```
ichnaea record -w config -p 4321 --duration 2m
```

Record a variable together with the file I/O, in every program that a test suite
runs:

```
ichnaea record -w config --io -- make check
```

# SEE ALSO

*ichnaea*(1), *ichnaea-log*(1), *ichnaea-info*(1), *ichnaea-symbols*(1),
*ichnaea-control*(1), *ichnaea-doctor*(1)

In the guide, see _docs/watching.md_, _docs/specs.md_, _docs/heap.md_,
_docs/live.md_, _docs/timeline.md_ and _docs/go.md_. *ichnaea*(1) says where the
guide is installed.
