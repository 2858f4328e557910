ichnaea-log(1)

# NAME

ichnaea-log - show what happened, in order

# SYNOPSIS

*ichnaea log* [_OPTION_]... [_FILTER_]... [_TRACE_]

# DESCRIPTION

*ichnaea log* prints the events of a trace in the order in which they happened.
It reads the file _TRACE_, or _ichnaea.trace_ if you name none. If the trace is
incomplete, *log* warns you on standard error.

A line of output looks like this:

```
2  0.0343  17740  write  config.timeout 0 -> 30  load demo.c:17
```

The columns are the event's number (_SEQ_), the seconds since the recording
began, the thread, the kind of event, what happened, and the place in your own
code where it happened. If a library function or a system call made the access
for your code, the line ends with its name, as in *via memcpy*.

# OPTIONS

*-i*, *--input* _TRACE_
	Read this trace. This is the same as giving _TRACE_ as the last argument.

*-n*, *--head* _N_
	Print only the first _N_ lines. Lines are counted after the filters have
	been applied and repeats have been folded. An event and its stack count as
	one line.

*--tail* _N_
	Print only the last _N_ lines, counted in the same way. You cannot give both
	*--head* and *--tail*. This shows what happened just before a crash:

	```
	ichnaea log --tail 20
	```

*-s*, *--stacks*
	Print the whole call stack under each event.

*--raw*
	Print a line for every event, without folding repeats. See *Folding* below.

*--graph*
	Indent each thread's events inside the function calls that *record --call*
	recorded.

*--as* _OBJECT_=_TYPE_[+_OFFSET_]
	Show _OBJECT_ as if it held a _TYPE_ that starts _OFFSET_ bytes into it. Use
	this when an object has no type, or the wrong one. The type is looked up in
	the recorded program and its libraries, so those files must still exist. C's
	own types, such as *int* or *char[16]*, need no files.

	```
	ichnaea log --as 'buffer=struct header+8'
	```

*--json*
	Print each event as a JSON object on a line of its own. See *JSON*.

*--color*[=_WHEN_]
	Choose when to colour the text: *auto*, *always* or *never*. The default is
	*auto*, which colours text on a terminal. *--color* alone means *always*.

*--no-pager*
	Do not send the text to a pager, even on a terminal.

# FILTERS

An event is printed only if it passes every filter that you give. If you give
the same filter twice, an event needs to match only one of the two values.
*ichnaea report* and *ichnaea export* take the same filters.

If the trace has no such object, field or source line, the command reports an
error. If it has no such function, the command prints a warning.

*--object* _NAME_
	Keep the events of this object. _NAME_ may contain the wildcards *\** and
	*?*. To choose one of several objects with the same name, add its id:

	```
	ichnaea log --object 'session_open#4'
	```

*--field* _PATH_
	Keep the accesses that touch any part of this field. The object's name is
	optional, so *timeout* and *config.timeout* both work. An index may be a
	range, as in *cells[2..5]*, or *\** for every element. Fortran's *c%m(:,3)*
	works too.

	```
	ichnaea log --field 'limits[*].max'
	```

	If a heap block is an array of structs, a member's name selects that member
	in every element. A member of a library's type can be given by the name that
	*log* prints or by the name that the library uses.

	A _PATH_ that matches no field of any object is an error, with exit status 2.

*--field* [_NAME_]+_OFFSET_[/_SIZE_]
	Keep the accesses that touch _SIZE_ bytes at _OFFSET_, whether or not the
	object has a type. The offset counts from the start of _NAME_, which is an
	object or a field. The default _SIZE_ is 1.

	```
	ichnaea log --field buffer+8/4
	```

*--kind* _KIND_[,_KIND_]...
	Keep the events of these kinds. See *KINDS OF EVENT*.

	```
	ichnaea log --kind write,update
	```

*--changes*
	Keep the accesses that changed the object's value. Together with *--field*,
	keep only those that changed that field.

*--freed*
	Keep the accesses to heap blocks that had already been freed. A trace has
	such accesses if you recorded with *--alloc*, *--type* or *--misuse*.

*--outside*
	Keep the writes that fell outside the bounds of a heap block. If you give
	both *--freed* and *--outside*, you get both sorts of access.

*--function* _NAME_
	Keep the events that have this function anywhere on their stack. _NAME_ may
	contain wildcards.

	```
	ichnaea log --function 'load_*'
	```

*--line* _FILE_[:_LINE_[-_LAST_]]
	Keep the events that have this source line anywhere on their stack. You can
	also give a range of lines, or a whole file. _FILE_ is the end of the file's
	path, and may contain wildcards.

	```
	ichnaea log --line server.c:20-30
	```

*--pid* _N_, *--tid* _N_
	Keep the events of this process, or of this thread.

*--from* _SEQ_, *--to* _SEQ_
	Start at the event with this number, or end with it. Both ends are included.
	If you repeat these options, the earliest start and the latest end apply.

# KINDS OF EVENT

*read*, *write*
	An instruction or a system call read the object, or wrote to it.

*update*
	One instruction both read and wrote the object, as *counter++* often does.

*unseen*
	The object's bytes changed, although no write was recorded.

*watch*, *unwatch*
	Ichnaea started or stopped watching the object. For a heap block, these
	events are its allocation and its *free*.

*mark*
	The program called *ichnaea_mark*(). See *ichnaea*(3).

*call*, *return*
	A function that you named with *record --call* was entered, or returned.

*probe*, *syscall*, *kernel*
	These events come from *record --probe*, *record --io* and
	*record --kernel*.

*sync*
	A thread took a lock or synchronised in another way. These events come from
	*record --locks* and *record --stall*.

*signal*
	A process received a signal that ended it.

# READING THE TEXT

## Your own code

Each line names the innermost stack frame that belongs to your own code. If the
stack has no such frame, the line names the innermost frame outside libc.

Your own code is the program itself, wherever it is installed, and every library
outside _/usr/lib_ and _/lib_. If the program is installed in a folder of its
own under one of those, the libraries in that folder count too. Code from the
system's headers and from the C++ and Rust standard libraries never counts as
yours, even when it was compiled into your program.

## Names and values

Values are printed according to their types in the debug info. Without debug
info they are printed in hex, and bytes are named by their position, as in
*buffer+8/4* for 4 bytes at offset 8. The name of a heap block or a thread-local
variable is followed by its id, as in *session_open#4*.

Arrays are indexed as in the program's language. An array of bytes is printed as
text if it looks like text, and otherwise in hex. Common C++ and Rust library
types are printed by their meaning, as in *vec.size 3 -> 4* or *None ->
Some(5)*. A control character from the program is printed as an escape, such as
*\\x1b*.

If an access touches only part of a number, the line shows the whole number and
says which bytes were touched. String functions such as *strlen* often read past
the end of a string. If such a read may have reached the object only because the
object lies next to a string, it is marked as a possible over-read.

If one access covers more than 16 fields whose values follow no pattern, *log*
prints the first three fields, the last one, and the ones with the least and the
greatest value. Use *--field* to see any of the others.

## Folding

To keep the output short, *log* folds a run of similar events into one line. It
does this for a repeated access, a loop, a walk through an array, and the parts
of one *memcpy* or *memset*. Only accesses and *sync* events are folded.

Folding hides a value only if the value repeats, or changes by the same amount
each time. A value that breaks the pattern is always printed.

# JSON

With *--json*, nothing is folded. A key whose value would be false is left out.

## Every event

*seq*, *time_ns*, *pid*, *tid*, *kind*
	The event's number, the nanoseconds since the recording began, the process,
	the thread, and the kind of event.

*stack*
	The call stack, with the innermost frame first. Each frame has *function*,
	*file*, *line*, *module* and *offset*, as far as they are known. An inlined
	function has a frame of its own, in which *inlined* is true.

*site*
	The frame that the text output names, which is normally the innermost frame
	of your own code. This key is absent if that frame is the first one in
	*stack*.

*goroutine*
	In a Go program, the goroutine's number, or 0 if no goroutine was running.
	The text shows goroutine 7 as *g7*.

## Events about an object

*object*, *id*
	The object's name and id. Objects with the same name have different ids. A
	new object at a reused address gets a new id too.

*address*, *offset*, *size*
	The address of the bytes that the event is about, their offset in the
	object, and their number.

*type*
	In a *watch* event, the object's type.

*cause*
	In an *unwatch* event, why the watch ended: *free*, *double free* or *exit*.
	The key is absent if the watch ended for another reason.

*allocated_by*, *freed_by*
	The stacks that allocated and freed the heap block, where they are known.
	They appear on an access after *free*, a write outside a block, and a double
	free.

*late*
	True if the event is listed later than it happened. Under *record --misuse*,
	a block's *watch* and *unwatch* events are listed just before its first
	misuse. A system call and its reads are normally listed at the time of the
	call, but at the time of its return if very many other events came while it
	was blocked.

## Accesses

*via*
	What made the access: *cpu* for an instruction, or a system call, as in
	*syscall:read*.

*value*, *old*, *new*
	A read has the bytes that it read in *value*. A *write*, *update* or
	*unseen* event has the bytes before and after it in *old* and *new*. Bytes
	are in hex, in the order in which they lie in memory.

*decoded*
	The same values by type, for up to 16 fields. Each item has *field*, and
	either *value* or both *old* and *new*. A Rust enum is a string, such as
	*"Some(5)"*.

*field*, *plain_field*
	*field* names the field as the debug info does, as in *\_M\_elems[2]*. If
	the text output uses a simpler name, such as *[2]*, that name is in
	*plain_field*.

*truncated*
	True if the access was so large that only its first bytes were kept.

*atomic*
	True if the instruction was an atomic update.

*loaded*
	The bytes that an update read, if another thread changed them before the
	update stored its result. That other thread's write was lost.

*inferred*
	True if the write was found by comparing the bytes before and after a system
	call, or before and after a container moved its elements.

*over_read*
	True if the read is a possible over-read by a string function.

*freed*
	True if the heap block had already been freed.

*outside*
	True if the write fell outside the heap block. Its *offset* can be negative.

*break*
	True if *record --break* stopped the process at this write.

*held*
	True if *record --stall* delayed this access.

*locks*, *read_locks*
	Under *record --locks*, *locks* lists the locks that the thread held, oldest
	first. Each is given by its name, or by its address if it has no name. The
	locks that were held only for reading are also in *read_locks*.

## Other events

Each of these events has a *name*: the mark's label, or the name of the
function, probe, system call, tracepoint, signal or operation.

*probe*, *call*
	*args* lists the values of the arguments, with *null* for one that could not
	be read. *parameters* describes them, if their names or types are known. For
	a call, these two lists cover only integers, enums and pointers. A call also
	has *arguments*, which gives the *name*, *type* and *value* of every
	parameter.

*return*
	*duration_ns* is the time that the call took. *result* is a number, an
	object with a struct's fields, or *null* if the result is unknown. If the
	optimiser may have removed an integer result, *result* is *null* and *rax*
	holds the contents of that register. The *result* of a *void* function means
	nothing. A call that was left by *longjmp* or an exception has *unwound* and
	no result.

*syscall*
	The event has *args*, *result* and *duration_ns*. Where they apply, it also
	has the file's *path*, the *new_path* of a rename or link, the *offset* in
	the file, and the *length*. If the buffer lies in a watched object, *object*
	and *id* name it.

*kernel*
	*name* has the form _SYSTEM_:_EVENT_, and *fields* holds the tracepoint's
	fields.

*signal*
	*address* is the address that caused a fault. *registers* holds the sixteen
	general registers, *rip* and *eflags*, unless you recorded with
	*--no-values*.

	*caught* is true if the program's own handler received the fault or abort
	before the process ended. Such an event is listed at the end of the process,
	but it describes the moment before the handler ran. A trace from *ichnaea
	hunt* instead lists every caught fault at the time when it happened.

*sync*
	*name* is one of *lock*, *unlock*, *read_lock*, *read_unlock*, *release*,
	*acquire*, *exchange*, *reset*, *arrive*, *depart*, *create*, *start*,
	*end*, *join*, *found* and *lost*, which the guide's _docs/locks.md_
	explains.

	These events have a *primitive*, such as *mutex*, and a *key*. One lock has
	the same key in every process. For a lock in memory, the event has its
	*address*, and *lock* holds its name if it has one, or else the address
	again. If the lock lies in a watched object, the event also has *object*,
	*id* and *offset*. A file descriptor, a signal or an id is given in
	*number*.

	Three more names have no further keys. *stall* means that *record --stall*
	began to delay an access. *resume* means that recording continued after a
	pause. *catch_up* means that the thread may have synchronised unobserved,
	for example because it was already waiting when Ichnaea attached.

# EXIT STATUS

The status is 0 on success and 2 on an error. A truncated trace is not an error,
and neither is a pipe that closes early.

# EXAMPLES

See who changed a field, with the stack of each change:

```
ichnaea log --field config.timeout --changes --stacks
```

See a range of events inside the calls that made them:

```
ichnaea log --graph --from 10 --to 30 bad.trace
```

Count the events of each function:

```
ichnaea log --json | jq -r '(.site // .stack[0]).function' |
    sort | uniq -c
```

# SEE ALSO

*ichnaea*(1), *ichnaea-info*(1), *ichnaea-report*(1), *ichnaea-show*(1),
*ichnaea-export*(1)

In the guide, see _docs/reading.md_. *ichnaea*(1) says where the guide is
installed.
