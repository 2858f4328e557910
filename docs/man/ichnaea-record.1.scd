ichnaea-record(1)

# NAME

ichnaea-record - run a program and record who touches its objects

# SYNOPSIS

*ichnaea record* [_OPTION_]... [*--*] _PROGRAM_ [_ARG_]...

*ichnaea record* [_OPTION_]... *-p* _PID_ [*--duration* _SECONDS_]

# DESCRIPTION

Runs _PROGRAM_, follows every thread and child process, and returns when the
last of them has ended. It then seals the trace and prints a summary. Standard
input and output are the program's; *record* writes only to standard error.

If a signal ended the program or a child, the summary names the signal, and the
function, file and line of the first frame in the user's own code. After a crash it
shows the recorded write and read that supplied the bad pointer or divisor, where
the code between them and the crash shows that they did. Otherwise it suggests
*ichnaea-hunt*(1). Unless *--no-values* is given, the trace keeps the crashed
thread's registers and the top 256 bytes of its stack.

The program must be an x86-64 one whose start does not change its privileges. It
gets the environment, signal state and descriptors that it would get natively.
One that is static, or linked against musl, is held with ptrace while it starts.

Every option that takes a name may be repeated, and *\** and *?* in a name are
wildcards. A _SIZE_ is a number of bytes, or has the unit *K*, *M*, *G* or *T*.

If another option is given two values, the last one holds and *record* warns;
two processes for *-p* are an error. It also warns of an option that would have
no effect, such as *--in-place* without *--alloc*.

# A RUNNING PROCESS

*-p*, *--pid* _PID_
	Attach to that process and its threads, and follow what it starts from then
	on. SIGINT, SIGTERM or SIGHUP detaches, and the process runs on. The exit
	status is 0, or 125 if the process could not be attached.

*--duration* _SECONDS_
	Detach after that long.

# WHAT TO WATCH

*-w*, *--watch* _SPEC_
	Watch an object. With none, the program's own annotations decide.

*--alloc* _SITE_
	Watch every heap block that is allocated while _SITE_ is on the stack. The
	objects are named _SITE_.

*--as* _TYPE_[+_OFFSET_]
	The type of the objects of the *-w* or *--alloc* just before it, starting
	_OFFSET_ bytes in. Without it, a heap block's type is inferred from the code
	that allocates it.

*--type* _TYPE_[._MEMBER_]
	Watch every heap block that holds a _TYPE_, or only that member of each. The
	word *struct* may be left out, and the objects are named as typed.
	*ichnaea-info*(1) lists the allocation sites that were taken, and those of the
	same size whose type could not be inferred.

*--misuse*
	Of the watched heap blocks, record only writes outside their bounds, accesses
	after their *free*, and double frees, each with the allocating and the freeing
	stack. Alone it watches every block, under the name *heap*. With *--alloc*,
	*--type*, *--alloc-size* or a _SPEC_ that follows a pointer, it watches their
	blocks, and *--allocator* adds a pool's. The summary lists the findings, and
	*ichnaea-check*(1) exits with 1 on any. Blocks lie further apart than natively
	and are reused later, which can hide a symptom; *--in-place* keeps it.

*--alloc-size* _N_, *--alloc-size* _MIN_:_MAX_
	Only blocks of that size, or in that range. Either end may be left out.

*--in-place*
	Leave those blocks where the program's allocator puts them. A freed block stays
	watched until its bytes are handed out again.

*--allocator* '_FUNCTION_(*size=*_ARG_)'
	_FUNCTION_ returns a block of that size, which *--alloc*, *--type* and *'\*p'*
	treat as one from *malloc*. _ARG_ is a parameter's name, its position from 1, or
	a global variable. A size may also be _N_ *bytes*, or a product such as
	*n\*size*. With *block=*_ARG_ the function resizes that block, and *pool=*_ARG_
	says which pool it uses.

*--deallocator* '_FUNCTION_(*block=*_ARG_)'
	_FUNCTION_ frees such a block. With *pool=*_ARG_ in place of *block=*, it ends all
	blocks of that pool, and with *pool=all*, those of every pool.

*--frame* _FUNCTION_
	Watch the return address and the stack canary of each call of it, from the end
	of its prologue. The objects are named _FUNCTION_. The summary and *log* say
	which local a write ran out of, or else which it may have.

*--all*
	Watch all of the program's private memory: each variable, each heap block in
	place, the top 2 MiB of the main stack, and each writable mapping that the program
	makes, such as a thread's stack. The blocks are named *heap*, the stack *(stack)*
	and the mappings *(mapping)*. Data that has no symbol, and all data of the system's
	libraries, is named by its module and address, as in *libc.so.6+0x1cf8d0*.
	Memory that the allocator keeps for itself is left out. The program runs some
	hundred times slower.

*--holders*
	With each *-w* of an address, also watch the variable that lies there, and each heap
	block that comes to lie there. Those have names, types and lifetimes.

*--break* '_SPEC_ [_OP_ _VALUE_]'
	Watch the object, and stop the process right after each write to it, or only
	after one that leaves a value for which the comparison holds. _OP_ is one of
	*= == != < <= > >=*. _VALUE_ is a literal as in C, such as *42*, *0x2a*, *0644*,
	*'c'*, *true* or *NULL*, or an *errno* name such as *ENOENT*. With debug info it can
	also be an enumerator, a floating-point number, *inf* or *nan*, which stands for
	every NaN. The object must be a number, or have at most 8 bytes, and a comparison
	that can never hold is refused. *record* prints the write and a *gdb* command;
	SIGCONT lets the process go on.

# WHAT TO KEEP

*--writes*
	Record no plain reads.

*--changes*
	Record only accesses that change a watched bit.

*--ignore* _SITE_
	Record nothing while it is on the stack. *--kernel* events have no stack, and
	are all kept.

*--no-values*
	Keep no contents, for objects that hold secrets.

*--count*
	Keep counts per object and instruction, and no events. An instruction in a
	system library is counted for each place in your code that led to it.

*--depth* _N_
	Frames per stack, from 1 to 256. The default is 32.

*--paused*
	Start with recording off. See *ichnaea-control*(1).

# THE TIMELINE

*--probe* [_PROVIDER_:]_NAME_
	Record SystemTap (USDT) probes. See *ichnaea-probes*(1).

*--probe* _MODULE_+0x_OFFSET_[=_VALUE_]
	Record each time that the instruction at that address in the file is about to
	run. The arguments are the address that it reads and up to 8 bytes from there, and
	the address that it writes, where it has such operands; and then the operand's base
	register, or 0, and *rsp*. With _VALUE_, a hit is kept only if one of the addresses
	or what is read has that value or, for an instruction that reads no memory, a
	register has.

*--call* _FUNCTION_
	Record entries to and returns from a function, named as in a _SITE_.

*--io*
	Record file and storage system calls.

*--kernel* [_SYSTEM_:]_EVENT_
	Record the kernel's tracepoints that fire while a traced thread runs. It needs
	a mounted tracefs, and root or CAP_PERFMON with the right to read tracefs.

*--locks*
	Record locking and other synchronisation, across threads and processes, for
	*ichnaea-races*(1). Each access then shows the locks that its thread holds. It
	covers the pthread and C11 functions, futexes, pipes, sockets, signals, and the
	start and end of threads and processes. *--ignore* leaves none of it out.

*--stall*
	Hold some accesses to the watched objects back for up to about 20 ms. If another
	thread makes a conflicting access in that time, *ichnaea-races*(1) reports a
	proven race. Each call stack is tried when it first appears, and then ever more
	rarely. The waits add up to about a second at first, and after that to a tenth of
	the time. They change the program's timing and nothing else. Atomic instructions
	and system calls are never held.

# OUTPUT

*-o*, *--output* _FILE_
	The trace, created with mode 0600. The default is _ichnaea.trace_. A trace that
	is already there becomes _FILE.old_; see *EARLIER TRACES*. Any other file is left
	alone, as is a trace that is still being recorded, and *record* refuses to start.

*--max-size* _SIZE_
	Stop recording there and let the program go on. The default is *8G*, and the
	least that takes effect is *96K*. *ulimit -f* lowers it, and *ulimit -v* lowers
	it to an eighth of that limit. From *16M* up, events are compressed as they come,
	and take a few bytes each.

*--ring* _SIZE_
	Keep only the newest events, in about that many bytes.

*--live*
	Print events to standard error while the program runs.

*-q*, *--quiet*
	Print only what went wrong: an incomplete verdict, notes and warnings, a crash
	of any process, and any signal but SIGINT and SIGPIPE that ended the program.

# HOW TO RECORD

*--debug-dir* _DIR_
	Also look there for separate debug files.

*--io-uring* refuse|allow
	io_uring bypasses the guard, so by default a process with watched objects is
	told that the kernel lacks it. With *allow*, a live ring makes the trace
	incomplete.

*--backend* auto|pkey|mprotect
	How pages are guarded. *auto* takes *pkey* where it works, and *mprotect*
	elsewhere and under *--misuse*, which is much faster with it. Both record every access, by any thread.

*--no-patch*
	Never modify the program's code: every access traps.

# SPEC

*config*, *ns::counter*, *'stats\_\*'*
	A global, static or thread-local, in any module.

*libc.so.6:optind*, *parser.c:depth*, *parse::calls*
	The one in that module, source file or function. A module may precede a file.

*'config.limits[2].max'*
	A member or element. It needs debug info.

*'\*current'*, *'current->state'*
	What the pointer points to, moving on when the pointer changes.

*'cells[3]@10'*, *'cells[3..12]'*, *'table[\*].key'*
	Ten elements, under their own indices; that member of every element.

*'\*(int \*)0x404040'*, *'((struct conn \*)p)->hits'*, *'cells[2\*8+4]'*, *"'parser.c'::depth"*
	What gdb means by it.

*serve::total*
	A local or an argument that lives in memory, with one object for each call.

*total*
	If no global has that name, the only local that has it; but not in a program
	that can load or run other code, where a global may still turn up.

*'serve::conn->hits'*, *'\*serve::conn'*
	What an argument points to, from the first call that passes it until its memory
	ends.

*Shape::sides*
	For a member that is not static, the same as *--type Shape.sides*.

*'vec[2]'*, *'\*vec'*, *'owned->value'*, *alias*
	In C++ and Rust, an element or all the contents of a container, moving on when it
	is reallocated; the target of a smart pointer or of a reference.

*app::CFG.limit*, *PAIR.1*, *'m(2,3)'*, *c%t*, *main.cfg.Limit*
	Rust's, Fortran's and Go's variables, as those languages spell them.

*buffer/64*, *0x404040/8*
	That many bytes, from any of the above or from an address. An address is armed
	whenever the program has memory there. If it never has, the exit status is 125.
	For an address from gdb, run *setarch -R ichnaea record*.

Spaces, parentheses and a leading *&* are accepted. An object's name is its
_SPEC_ as typed, or the variable that a glob matched.

# SITE

A function, as in *make_node*, *ns::Pool::take* or *'take(int)'*, or a line, as
in *pool.c:42*. A module or a file may precede it, as in a _SPEC_.

# GO

A SPEC names a package variable, as in *main.counter* or
*net/http.DefaultServeMux*, a part of one, or what it points to. *'main.\*'* takes
a whole package. Each event has its goroutine and its stack, also in a stripped
program. *--ignore 'runtime.gcDrain\*'* leaves out the collector's reads.

Go's stacks move, and its heap has no *malloc*. So locals, *--frame*, *--call*,
*--alloc*, *--type*, *--allocator* and *--misuse* work only for the C code of a cgo
program, and *--all* and *--holders* are refused.

# EARLIER TRACES

While the program runs, _FILE_ is the new trace and _FILE.old_ the one before.
The trace that has to make way waits as _FILE.old.displaced_ until the run ends.
A trace is _empty_ if it has no object, and no event but a fatal signal. An object
that was watched and never touched is a result, so its trace is not empty.

[[ *A run that*
:[ *leaves*
|  recorded something
:  its trace in _FILE_, and the one before in _FILE.old_
|  failed, with an empty trace
:  both files as they were, and says so. If there was no _FILE_, its own trace
|  succeeded, with an empty trace
:  its trace in _FILE_, so that no script reads a stale one
|  was killed
:  its unsealed trace in _FILE_. If that is empty, the next *record* first puts
   the earlier ones back

An empty trace never pushes one that is not empty out of _FILE.old_.

# RESOURCE LIMITS

*record* runs under the program's limits. It needs 28 MiB of memory to spare,
and more for large debug info; 16 free descriptors; 256 KiB of stack; and a few
threads, which count towards the program's *ulimit -u*. If it has less, it names
the *ulimit* to raise and exits 125.

# SIGNALS

SIGINT and SIGTERM reach the program and any daemons that it left, once each,
and the trace is still sealed. SIGHUP, SIGQUIT, SIGUSR1 and SIGUSR2 are passed to
the program, or to its daemons after it has ended.

When only daemons remain, *record* says so and waits. A second SIGINT then ends
the recording, as incomplete, and leaves them running.

While it records, *record* has one more child, *signal-witness*, by which it
tells a signal sent to the process group from one sent to itself.

# EXIT STATUS

The program's, or 128+_N_ after signal _N_. 125 if recording failed or a name
never turned up, 126 if the program cannot be run, and 127 if it is not found.

# EXAMPLES

```
ichnaea record -w config.timeout --changes -- ./server
ichnaea record --alloc session_new --ring 16M -- ./server
ichnaea record -w journal --io --call 'commit_*' -- make check
```

# SEE ALSO

*ichnaea-log*(1), *ichnaea-info*(1), *ichnaea-symbols*(1), *ichnaea-doctor*(1)
