/*
 * Annotations with which a C or C++ program tells Ichnaea what to watch. `man 3 ichnaea` describes them.
 *
 * There is no library to link. When the program runs without Ichnaea, each function does nothing and returns 0.
 * Under Ichnaea, a function returns 0 on success, or a negative errno value.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef ICHNAEA_H
#define ICHNAEA_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#define ICHNAEA_CAST_(type, value) reinterpret_cast<type>(value)
#else
#define ICHNAEA_CAST_(type, value) ((type)(value))
#endif

/* Names that end in an underscore are private. These numbers never change, because compiled programs contain them. */
enum ichnaea_request_ {
    ICHNAEA_REGISTER_ = 1,
    ICHNAEA_UNREGISTER_ = 2,
    ICHNAEA_MARK_ = 3,
    ICHNAEA_PAUSE_ = 4,
    ICHNAEA_RESUME_ = 5,
    ICHNAEA_MARK_PTR_ = 6,
    ICHNAEA_ALLOCATOR_ = 7,
    ICHNAEA_LOCAL_ = 8
};

typedef int ichnaea_hook_type_(int request, const volatile void *address, size_t size, const char *name,
                               const char *type);

/* Each executable or library has one hook. Ichnaea finds it through an ELF note, and sets it before any constructor
 * runs. Unlike a weak function, a hook also works in a program that is not position-independent, and when Ichnaea
 * attaches to a running process. */
__attribute__((weak, used, visibility("hidden"))) ichnaea_hook_type_ *volatile ichnaea_hook_;

__asm__(".ifndef .Lichnaea_note\n"
        ".pushsection .note.ichnaea, \"a\", @note\n"
        ".balign 4\n"
        ".Lichnaea_note: .long 8, 4, 1\n"
        ".asciz \"Ichnaea\"\n"
        ".long ichnaea_hook_ - .\n"
        ".popsection\n"
        ".endif\n");

/* These functions are always inlined and never make a tail call, so that an event's stack starts at their caller. */
#define ICHNAEA_INLINE_ static __inline__ __attribute__((always_inline, artificial, unused))

ICHNAEA_INLINE_ int ichnaea_call_(int request, const volatile void *address, size_t size, const char *name,
                                  const char *type)
{
    ichnaea_hook_type_ *hook = ichnaea_hook_;
    __asm__("" : "+r"(address)); /* This keeps gcc from warning that an uninitialised object is read. */
    int result = hook ? hook(request, address, size, name, type) : 0;
    __asm__ __volatile__("" : "+r"(result) : "r"(address) : "memory");
    return result;
}

ICHNAEA_INLINE_ int ichnaea_register_(const volatile void *address, size_t size, const char *name, const char *type)
{
    return ichnaea_call_(ICHNAEA_REGISTER_, address, size, name, type);
}

/* Watches the `size` bytes at `address` as an object called `name`. They may be in a global, on the heap, in a mapping
 * or on the stack. `type` is the name of a C type, such as "struct request", or NULL. */
#define ichnaea_register_object(address, size, name, type) ichnaea_register_(address, size, name, type)
#define ichnaea_register_obj(address, size, name, type) ichnaea_register_(address, size, name, type)

ICHNAEA_INLINE_ int ichnaea_unregister_(const volatile void *address)
{
    return ichnaea_call_(ICHNAEA_UNREGISTER_, address, 0, NULL, NULL);
}

/* Stops watching the object that starts at `address`. */
#define ichnaea_unregister_object(address) ichnaea_unregister_(address)

/* Records a `mark` event with this text. */
ICHNAEA_INLINE_ int ichnaea_mark(const char *label)
{
    return ichnaea_call_(ICHNAEA_MARK_, NULL, 0, label, NULL);
}

/* Switches recording off in this process, and in the processes that it starts afterwards. */
ICHNAEA_INLINE_ int ichnaea_pause(void)
{
    return ichnaea_call_(ICHNAEA_PAUSE_, NULL, 0, NULL, NULL);
}

/* Switches recording on again. */
ICHNAEA_INLINE_ int ichnaea_resume(void)
{
    return ichnaea_call_(ICHNAEA_RESUME_, NULL, 0, NULL, NULL);
}

/* Without arguments these names are pointers, so that `if (ichnaea_register_object)` compiles without a warning. */
typedef int ichnaea_register_type_(const volatile void *, size_t, const char *, const char *);
static __attribute__((unused)) ichnaea_register_type_ *ichnaea_register_object = ichnaea_register_;
static __attribute__((unused)) ichnaea_register_type_ *ichnaea_register_obj = ichnaea_register_;
static __attribute__((unused)) int (*ichnaea_unregister_object)(const volatile void *) = ichnaea_unregister_;

/* Places a global on pages that hold only globals with this attribute, so that watching it does not slow down other
 * variables. Write `int hits ICHNAEA_ISOLATE_GLOBAL;`. */
#define ICHNAEA_ISOLATE_GLOBAL __attribute__((section("ichnaea_isolated")))

/* This empty subsection follows the variables, and makes the section start and end on a page boundary. */
__asm__(".pushsection ichnaea_isolated, \"aw\", @progbits\n"
        ".subsection 1\n"
        ".balign 4096\n"
        ".popsection\n");

#ifdef __cplusplus
}
template <typename T> struct ichnaea_size_ {
    static const size_t value = sizeof(T);
};
template <> struct ichnaea_size_<void> {
    static const size_t value = 0;
};
template <typename T> static inline size_t ichnaea_pointee_size_(const volatile T *)
{
    return ichnaea_size_<T>::value;
}
#define ICHNAEA_POINTEE_SIZE_(pointer) ichnaea_pointee_size_(pointer)
#else
#define ICHNAEA_POINTEE_SIZE_(pointer)                                                                                 \
    (__builtin_types_compatible_p(__typeof__(*(pointer)), void)                                                        \
         ? 0                                                                                                           \
         : sizeof(*__builtin_choose_expr(__builtin_types_compatible_p(__typeof__(*(pointer)), void), "", (pointer))))
#endif

/* The ELF note tells Ichnaea to remember the size of every heap block from the start of the program. */
ICHNAEA_INLINE_ void ichnaea_mark_ptr_(const volatile void *address, size_t size, const char *name)
{
    __asm__(".pushsection .note.ichnaea, \"a\", @note\n"
            ".balign 4\n"
            ".long 8, 0, 2\n"
            ".asciz \"Ichnaea\"\n"
            ".popsection\n");
    (void)ichnaea_call_(ICHNAEA_MARK_PTR_, address, size, name, NULL);
}

/* From now on, watches the memory that `pointer` points to, and moves the watch when the pointer changes. The macro
 * takes the pointer's address, so the compiler cannot optimise away stores to it. */
#define ICHNAEA_MARK_PTR(pointer) ichnaea_mark_ptr_(&(pointer), ICHNAEA_POINTEE_SIZE_(pointer), "*" #pointer)

ICHNAEA_INLINE_ size_t ichnaea_opaque_zero_(void)
{
    size_t zero = 0;
    __asm__("" : "+r"(zero));
    return zero;
}

/* Write this as the first statement of a custom allocator. It declares that the function returns a block of `size`
 * bytes. `type` is the type of the returned pointer, without quotes. The call of alloca keeps compilers from inlining
 * the allocator, because Ichnaea must see it return. */
#define ICHNAEA_MARK_ALLOC_CHK(size, type)                                                                             \
    ((void)ichnaea_call_(ICHNAEA_ALLOCATOR_, __builtin_alloca(ichnaea_opaque_zero_()), size, NULL, #type))

#define ICHNAEA_PAGE_ 4096U

ICHNAEA_INLINE_ void *ichnaea_local_begin_(char *room, size_t size, const char *name, const char *type)
{
    char *start = room + (-ICHNAEA_CAST_(size_t, room) & (ICHNAEA_PAGE_ - 1));
    (void)ichnaea_call_(ICHNAEA_LOCAL_, start, size, name, type);
    return start;
}

ICHNAEA_INLINE_ void ichnaea_local_end_(void *const *start)
{
    (void)ichnaea_unregister_(*start);
}

/* Creates an uninitialised local of this type on stack pages of its own, and declares `name` as a pointer to it. The
 * local is watched until the scope ends. */
#define ICHNAEA_LOCAL(type, name)                                                                                      \
    char ichnaea_room_##name[(sizeof(type) + ICHNAEA_PAGE_ - 1) / ICHNAEA_PAGE_ * ICHNAEA_PAGE_ + ICHNAEA_PAGE_];      \
    void *const ichnaea_start_##name __attribute__((cleanup(ichnaea_local_end_))) =                                    \
        ichnaea_local_begin_(ichnaea_room_##name, sizeof(type), #name, #type);                                         \
    __typeof__(type) *name = ICHNAEA_CAST_(__typeof__(type) *, ichnaea_start_##name)

#endif
