ichnaea-log(1)

# NAME

ichnaea-log - show what happened, in order

# SYNOPSIS

*ichnaea log* [*-i* _FILE_] [*--json*] [*--stacks*] [*--raw*] [*--graph*] [_FILTER_]...

# DESCRIPTION

Prints a line for each event: its number (_SEQ_), the seconds since the start,
the thread, the kind, what happened, and the first frame in your own code. *via*
names the library function or system call that made an access. Values are typed
from debug info, and are hex without it. A heap block or a thread-local has
*#*_ID_ after its name.

Your own code is the program, wherever it is installed, and the libraries outside
_/usr/lib_ and _/lib_. A program with a folder of its own there also owns the
libraries in that folder. Code from the system's headers and from the C++ and Rust
standard libraries is not yours, wherever it was compiled to. A stack with no
frame of yours is shown by its innermost frame outside libc.

Arrays have the indices and the order of their language. The common types of
libstdc++ and of Rust's library are shown as what they stand for, as in
*name "" -> "short"*, *vec.size 3 -> 4* and *None -> Some(5)*, and template names
lose their default arguments. An array of bytes is text if it looks like text, and
otherwise hex. Bytes that no field describes are named as *+*_OFFSET_*/*_SIZE_.

An access to part of a number shows the whole number, and which of its bytes were
touched. A read by a string routine that may only have been looking at a
neighbour is marked as a possible over-read.

Repeats of one access, turns of one loop, steps through one array and the pieces
of one *memcpy* or *memset* are folded. Folding leaves out only values that repeat
or that move by the same amount each time. Any other value is printed, such as
one that breaks the pattern, a counter's wrap to 0, or the next enumerator. Events
other than accesses and *sync* are never folded.

One access or copy that covers more than 16 irregular fields shows the first
three, the last, and those with the least and the greatest value. *--field* shows
any of the others.

On a terminal the text is coloured and paged. Control characters from the traced
program appear as *\\x*_NN_. If the trace is incomplete, *log* says so on
standard error.

# OPTIONS

*-i* _FILE_
	The trace. The default is _ichnaea.trace_.

*-s*, *--stacks*
	Show the whole stack under each event.

*--raw*
	One line for each event: fold nothing.

*--graph*
	Nest events inside the calls that *record --call* traced, for each thread.

*--json*
	Print one JSON object for each event, one a line. Nothing is folded.

*--as* _OBJECT_*=*_TYPE_[*+*_OFFSET_]
	Read the object under that type, starting _OFFSET_ bytes in. It needs the
	recorded binaries, except for C's own types such as *int* or *char[16]*.

*--no-pager*
	Do not page the text on a terminal.

# FILTERS

An event must pass all that are given. A filter that is given twice selects either
value, so the earliest *--from* and the latest *--to* count. *report* and *export*
take them too.

*--object* _NAME_
	A name, a glob, or _NAME_*#*_ID_.

*--field* _PATH_
	Accesses that overlap that field or anything in it, as in *timeout*,
	*config.limits*, *'limits[\*].max'*, *'cells[2..5]'* or *'c%m(:,3)'*.
	A member of a library's type
	may have the name that the text shows, or the library's own. In a heap block that
	is an array, a member's name means that member of each element.

*--field* [_NAME_]*+*_OFFSET_[*/*_SIZE_]
	Accesses that overlap those bytes, whether or not the object has a type. _NAME_
	is an object, or a field as *log* prints it. The default _SIZE_ is 1.

*--kind* _KIND_[,_KIND_]
	The kinds are listed below.

*--changes*
	Accesses that change a watched bit; with *--field*, a bit of that field.

*--freed*
	Accesses to a heap block after its *free*, which *record --alloc* sees.

*--outside*
	Writes outside a heap block. With *--freed*, both sorts.

*--function* _NAME_
	Events with that function, or a match of that glob, anywhere on the stack.

*--pid* _N_, *--tid* _N_
	That process or thread.

*--from* _SEQ_, *--to* _SEQ_
	That range, with both ends.

# JSON

Every event has *seq*, *time_ns*, *pid*, *tid*, *kind* and *stack*. The stack is
innermost first, and includes inlined frames. A frame has *function*, *file*,
*line*, *module* and *offset*, as far as they are known. Where the first frame in your
own code is not the innermost, the event also has it as *site*. An event of a Go
program has *goroutine*, which is 0 where none ran. The text shows it as *g*_N_.

An event about an object has *object*, *id*, *address*, *offset* and *size*. *id*
tells apart objects of one name, and two lives of one address. An access also has
*via* (*cpu* or *syscall:*_NAME_), *field*, and *decoded*, the typed values of up
to 16 fields. Bytes are hex, in memory order. A *field* names members as the debug
info does, as in *\_M\_elems[2]*; where the text has another path, such as *[2]*, that
is in *plain_field*. The value of a Rust enum is a string, as in *"Some(5)"*.

*read*
	*value*; *over_read* if it may be one.

*write*
	*old*, *new*; *inferred* if it was found by comparing contents around a system
	call or a container's move; *break* if *--break* stopped there.

*update*
	One instruction that reads and writes: *old*, *new*; *atomic* if it is locked;
	*loaded* if it computed from an older value than *old*.

*unseen*
	Bytes that changed with no recorded writer: *old*, *new*.

*watch*, *unwatch*
	An object's life starts, with its *type*, or ends, perhaps with the *cause*
	*free*, *double free* or *exit*. Under *record --misuse* they have *late* if they
	are timed at the block's first misuse.

*mark*
	*name*.

*probe*, *call*
	*name*, *args*, and *parameters* where their names or types are known. An
	argument that is unknown or could not be read is *null*. Of a call, these two
	list the integers, enums and pointers. Its *arguments* has the *name*, *type*
	and *value* of every parameter, with a struct as an object of its fields.

*return*
	*name*, *duration_ns*, and *result* or, after *longjmp* or an exception,
	*unwound*. A result is a number, an object of fields, or *null* if it is
	unknown. An integer that the optimiser may have dropped is *null*, with the
	register's contents in *rax*. With *void*, the result means nothing.

*syscall*
	From *--io*: *name*, *args*, *result*, *duration_ns*, and where they apply
	*path*, *new_path*, *offset*, *length* and the *object* that holds the buffer.

*kernel*
	*name* as _SYSTEM_:_EVENT_, and *fields*.

*signal*
	A fatal one: *name*, a fault's *address*, and *registers*, which has the sixteen
	general ones, *rip* and *eflags*, unless *--no-values* was given. With *caught*,
	the program's own handler got the fault or abort, and the process then died or
	exited. That event comes at the process's end, but describes the moment before
	the handler ran. A trace of *ichnaea hunt* has every caught fault, in its place.

*sync*
	From *--locks* or *--stall*. Its *name* is *lock*, *unlock*, *read_lock*,
	*read_unlock*, *release*, *acquire*, *exchange*, *reset*, *arrive*, *depart*,
	*create*, *start*, *end*, *join*, *found* or *lost*, with a *primitive* such as
	*mutex* and a *key* that is the same for one thing in every process; or else
	*catch_up*, *resume* or *stall*. What lies in memory has *lock*, its name or else
	its *address*, and in a watched object also *object*, *id* and *offset*. Anything
	else may have a *number*: a descriptor, a signal or an id.

Under *record --locks*, a read, write or update has *locks*: those that its thread
holds, oldest first, each by its name or else its address. The ones that are held
for reading are also in *read_locks*. An access that *--stall* held back has *held*.

An access to a freed block has *freed*. A write outside a block has *outside*, and
its *offset* may be negative. These and a double free have the block's stacks
*allocated_by* and *freed_by*, as far as they are known. An access whose values are a prefix of its
bytes has *truncated*. A system call that was blocked for very many events, and
its reads, have *late*: they are timed at its return, not at its entry.

# EXIT STATUS

0, also for a truncated trace or a closed pipe, or 2 on an error.

# EXAMPLES

```
ichnaea log --field config.timeout --changes --stacks
ichnaea log --graph --from 1200 --to 1300
ichnaea log --json | jq -r '(.site // .stack[0]).function' | sort | uniq -c
```

# SEE ALSO

*ichnaea-info*(1), *ichnaea-report*(1), *ichnaea-show*(1), *ichnaea-export*(1)
