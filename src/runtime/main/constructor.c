/*
 * Getting in before every other library's constructor, libc's too.
 *
 * -z initfirst does that, but the dynamic linker honours it only for the last library that asks. If that is another,
 * the runtime starts earlier still, from an ifunc resolver, while the linker is relocating it.
 */
#include "runtime/base/runtime.h"
#include "runtime/main/start.h"

#include <link.h>

extern const uintptr_t *first_stack_words __asm__("__libc_stack_end");

typedef void procedure(void);

static bool has_started;

static bool asks_to_be_first(const struct link_map *library)
{
    const Elf64_Dyn *entry = library->l_ld;
    while (entry != NULL && entry->d_tag != DT_NULL && entry->d_tag != DT_FLAGS_1) {
        entry++;
    }
    return entry != NULL && entry->d_tag == DT_FLAGS_1 && (entry->d_un.d_val & DF_1_INITFIRST) != 0;
}

/* The library whose constructors run before ours, or NULL. */
static const struct link_map *find_earlier_library(void)
{
    const struct link_map *earlier = NULL;
    bool is_after_ours = false;
    for (const struct link_map *library = _r_debug.r_map; library != NULL; library = library->l_next) {
        earlier = is_after_ours && asks_to_be_first(library) ? library : earlier;
        is_after_ours |= library->l_addr == runtime_text_start();
    }
    return earlier;
}

static void do_nothing(void)
{
}

__attribute__((used)) static procedure *start_if_overtaken(void)
{
    /* If the program has copy relocations for __libc_stack_end or _r_debug, those copies are still empty. */
    if (first_stack_words != NULL && find_earlier_library() != NULL) {
        has_started = true;
        /* The count of arguments is followed by the arguments and a null pointer. */
        start_if_preloaded((char **)&first_stack_words[first_stack_words[0] + 2]);
    }
    return do_nothing;
}

__attribute__((ifunc("start_if_overtaken"))) void constructor_resolved(void);

__attribute__((constructor)) static void construct(int count, char **arguments, char **environment)
{
    (void)count;
    (void)arguments;
    /* A call is what makes the linker run the resolver, after it has bound our other imports. */
    constructor_resolved();
    if (has_started) {
        return;
    }
    start_if_preloaded(environment);
    const struct link_map *earlier = runtime.trace != NULL ? find_earlier_library() : NULL;
    if (earlier != NULL) {
        report(GAP_NOT_ARMED,
               "%s is linked with -z initfirst, so constructors ran before the recording began, and "
               "their accesses are missing.",
               earlier->l_name);
    }
}
