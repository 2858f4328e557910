#include "runtime/watch/libc_malloc.h"

#include "runtime/code/site.h"
#include "runtime/modules/eh_frame.h"
#include "runtime/modules/symbols.h"

struct libc_malloc libc_malloc;

static void add_function(const struct module *libc, uintptr_t address)
{
    struct frame_entry function;
    if (range_holds(libc->libc_code, address) && eh_frame_find(&libc->frame_index, address, &function) &&
        libc_malloc.count < LIBC_MALLOC_MOST_PARTS) {
        libc_malloc.parts[libc_malloc.count++] = (struct range){function.start, function.end};
        libc_malloc.hull.start = min_u64(libc_malloc.hull.start, function.start);
        libc_malloc.hull.end = max_u64(libc_malloc.hull.end, function.end);
    }
}

/* glibc's allocator is one file. Even the private function that empties a thread's cache lies between these. */
static void find_glibcs(const struct module *libc)
{
    static const char *const names[] = {"malloc",   "free",    "realloc",      "calloc",      "posix_memalign",
                                        "mallinfo", "mallopt", "malloc_stats", "malloc_trim", "malloc_info"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        add_function(libc, symbol_in(libc, names[i]));
    }
    libc_malloc.parts[0] = libc_malloc.hull;
    libc_malloc.count = 1;
}

/* musl has a file for each function. Some only jump to a private one, which libc itself calls. */
static void find_musls(const struct module *libc)
{
    static const char *const names[] = {"malloc",         "free",     "realloc",       "calloc",
                                        "posix_memalign", "memalign", "aligned_alloc", "malloc_usable_size"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct instruction first;
        const uintptr_t address = symbol_in(libc, names[i]);
        add_function(libc, address);
        if (address != 0 && site_decode(&first, address) && first.motion == MOVE_JUMP) {
            add_function(libc, first.immediate);
        }
    }
}

void libc_malloc_find(const struct module *libc)
{
    libc_malloc = (struct libc_malloc){.hull = {UINTPTR_MAX, 0}};
    (libc->libc == LIBC_GLIBC ? find_glibcs : find_musls)(libc);
}
