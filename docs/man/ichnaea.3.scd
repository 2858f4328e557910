ichnaea(3)

# NAME

ichnaea - annotations with which a program tells Ichnaea what to watch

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

# DESCRIPTION

Most programs need no annotations, because *ichnaea record* can name their
objects from outside. Use annotations for memory that is hard to name that way,
such as a part of a mapping or one block among many.

The header works in C and C++, with gcc and clang, and there is no library to
link. *pkg-config --cflags ichnaea* finds the header. In CMake, call
*find_package(ichnaea)* and use the target *ichnaea::ichnaea*.

When the program runs without Ichnaea, each annotation tests one pointer and
does nothing else. You can therefore leave annotations in a release build. The
program can be recorded by later releases of Ichnaea without a rebuild. Names in
the header that end in an underscore are private.

## Functions

*ichnaea_register_object*(_address_, _size_, _name_, _type_)
	Watch the _size_ bytes at _address_ as an object called _name_. The bytes
	may be in a global, on the heap, in a mapping or on the stack. An object on
	the stack is watched until its function returns. _type_ is the name of a C
	type, such as *"struct request"*, from which the trace gets the names of the
	fields. It may be NULL.

	*ichnaea_register_obj*() is another name for this function. You may test for
	it as you would for a weak symbol, with *if (ichnaea_register_object)*, but
	you do not need to.

*ichnaea_unregister_object*(_address_)
	Stop watching the object that starts at _address_.

*ichnaea_mark*(_label_)
	Record a *mark* event with this text, for example to show where a request
	begins.

*ichnaea_pause*(), *ichnaea_resume*()
	Switch recording off, or on again, in this process and in the processes that
	it starts afterwards.

## Macros

*ICHNAEA_ISOLATE_GLOBAL*
	Watching a variable slows down accesses to the other variables on its page.
	This attribute avoids that, by placing a global on pages that hold only
	globals with the same attribute. Write it before the declaration or after
	the name.

*ICHNAEA_MARK_PTR*(_pointer_)
	From now on, watch the memory that _pointer_ points to. The watch moves when
	the pointer changes. The macro also keeps the compiler from optimising away
	stores to _pointer_.

*ICHNAEA_MARK_ALLOC_CHK*(_size_, _type_)
	Write this as the first statement of a custom allocator. It declares that
	the function returns a block of _size_ bytes. _type_ is the type of the
	returned pointer, without quotes. *ICHNAEA_MARK_PTR* and *ichnaea
	record --alloc* can then watch the block.

	```
	struct node *node_new(void)
	{
	    ICHNAEA_MARK_ALLOC_CHK(sizeof(struct node), struct node *);
	    return &nodes[used++];
	}
	```

*ICHNAEA_LOCAL*(_type_, _name_)
	Create an uninitialised local variable of this _type_, and declare _name_ as
	a pointer to it. The variable is watched until the scope ends. It has stack
	pages of its own, so the function's other locals are not slowed down. It
	takes at least 8 KiB of stack, even when the program runs without Ichnaea.

	```
	ICHNAEA_LOCAL(struct request, request);
	request->status = 200;
	```

# RECORDING

Run the program under *ichnaea-record*(1). The annotated objects are recorded
together with any that you name with *-w*.

```
ichnaea record -- ./annotated
```

You can also record without the command, by preloading the library:

```
LD_PRELOAD=libichnaea.so ./annotated
```

This writes _ichnaea.trace_, or the file that the environment variable
*ICHNAEA_OUTPUT* names. *%p* in that name stands for the process id. Such a
trace needs the program's files in order to be read, so run *ichnaea-seal*(1)
before you rebuild.

If the dynamic linker does not find the library, use the full path that
*pkg-config --variable=runtime ichnaea* prints. Preloading does not work for
static programs or for programs that use musl; run those under *record*.

# RETURN VALUE

The functions return 0 on success, and always return 0 when the program runs
without Ichnaea. On failure they return a negative *errno* value, and they never
change *errno* itself. For example, memory that is managed with userfaultfd
cannot be watched, and registering it returns *-EBUSY*.

# EXAMPLES

Watch a local struct, and mark the moment at which it has been filled:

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
