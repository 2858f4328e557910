ichnaea(3)

# NAME

ichnaea - annotations that tell the tracer what to watch

# SYNOPSIS

```
#include <ichnaea.h>

int ichnaea_register_object(const volatile void *address,
        size_t size, const char *name, const char *type);
int ichnaea_unregister_object(const volatile void *address);
int ichnaea_mark(const char *label);
int ichnaea_pause(void);
int ichnaea_resume(void);

int hits ICHNAEA_ISOLATE_GLOBAL;
ICHNAEA_MARK_PTR(pointer);
ICHNAEA_MARK_ALLOC_CHK(size, type);
ICHNAEA_LOCAL(type, name);
```

There is nothing to link. *pkg-config --cflags ichnaea* finds the header, as
does *find_package(ichnaea)* in CMake, with the target *ichnaea::ichnaea*.

# DESCRIPTION

Annotations reach what *ichnaea record -w* cannot name: a local, a part of a
mapping, or one block among many. The header is for C and C++, under gcc and
clang. Without the tracer each annotation tests one pointer and does nothing, so
it can stay in a release build.

*ichnaea_register_object*(), also spelled *ichnaea_register_obj*()
	Watches _size_ bytes where they are: global, heap, mapped or stack. _type_ is
	a C type name, by which the trace names fields, or NULL. The watch on a local
	ends with its frame. A call may stand behind *if (ichnaea_register_object)*.

*ichnaea_unregister_object*()
	Stops watching the object that starts at _address_.

*ichnaea_mark*()
	Puts _label_ on the timeline.

*ichnaea_pause*(), *ichnaea_resume*()
	Switch recording off and on.

*ICHNAEA_ISOLATE_GLOBAL*
	Keeps a global on pages that hold only such globals, so that watching it does
	not slow its neighbours. It may also precede the declaration.

*ICHNAEA_MARK_PTR*(_pointer_)
	From here on, watches whatever _pointer_ points to, moving on when it
	changes. Stores to _pointer_ are not optimised away.

*ICHNAEA_MARK_ALLOC_CHK*(_size_, _type_)
	Stands first in a custom allocator, and says that the block which it returns
	has this size and this bare pointer type. Marked pointers and
	*ichnaea record --alloc* can then watch the block.

*ICHNAEA_LOCAL*(_type_, _name_)
	Declares _name_ as a pointer to an uninitialised local of that type, watched
	until the scope ends. The local has stack pages of its own, so the rest of
	the frame runs at full speed. It takes at least 8 KiB of stack, traced or not.

# RECORDING

*ichnaea record -- ./program* records what the program registers, together with
any *-w* options. The library also records alone:

```
LD_PRELOAD=libichnaea.so ./program
```

That writes _ichnaea.trace_, or the file that *ICHNAEA_OUTPUT* names. Such a
trace can be read while the program's binaries exist; *ichnaea-seal*(1) makes it
self-contained. Under a prefix that the loader does not search, give the path
that *pkg-config --variable=runtime ichnaea* prints. Static and musl programs
need *record*: under a bare preload they are not traced.

# RETURN VALUE

0 without the tracer. Under it, 0 or a negative *errno* value. *errno* itself is
left alone. Memory under *userfaultfd*(2) is refused with *-EBUSY*.

# COMPATIBILITY

A program built with this header records under later releases without a rebuild.
Names that end in an underscore are private.

# EXAMPLE

```
#include <ichnaea.h>

struct request { char path[64]; int status; };

void serve(int client)
{
    struct request request = {0};
    ichnaea_register_object(&request, sizeof request,
                            "request", "struct request");
    parse(client, &request);
    ichnaea_mark("parsed");
    respond(client, &request);
}
```

# SEE ALSO

*ichnaea*(1), *ichnaea-record*(1), *ichnaea-seal*(1)
