#include "analysis/races/traits.h"

#include "analysis/hashing.h"
#include "analysis/races/statement.h"
#include "base/wildcard.h"
#include "trace/model/fields.h"
#include "trace/model/string_routines.h"

#include <sys/syscall.h>

enum { SITE_KNOWN = 1U << 15, WIDEST_ATOMIC = 16 };

struct site {
    uint16_t traits[2];          /* of its reads and of its stores, where those have the form of a word */
    uint32_t line;               /* 0 until it is asked for */
    const struct object *object; /* these three are of its last access to a type with atomic parts */
    uint64_t bytes;
    bool is_atomic;
};

struct traits {
    struct trace *trace;
    struct site *sites; /* by stack */
    GHashTable *lines;
};

struct traits *traits_create(struct trace *trace)
{
    struct traits *traits = g_new(struct traits, 1);
    *traits = (struct traits){.trace = trace,
                              .sites = g_new0(struct site, trace_stacks(trace)->len),
                              .lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return traits;
}

void traits_destroy(struct traits *traits)
{
    g_free(traits->sites);
    g_hash_table_unref(traits->lines);
    g_free(traits);
}

uint32_t traits_line(struct traits *traits, const struct stack *stack)
{
    struct site *site = &traits->sites[stack->index];
    if (site->line == 0) {
        static const struct frame nowhere;
        const struct frame *frame = stack->depth != 0 ? stack_user_frame(stack) : &nowhere;
        char *place =
            frame->line != 0 && frame->path != NULL
                ? g_strdup_printf("%s:%u", frame->path, frame->line)
                : g_strdup_printf("%s+%" G_GUINT64_FORMAT, frame->module != NULL ? frame->module : "", frame->offset);
        site->line = GPOINTER_TO_UINT(g_hash_table_lookup(traits->lines, place));
        site->line = site->line != 0 ? site->line : g_hash_table_size(traits->lines) + 1;
        g_hash_table_insert(traits->lines, place, GUINT_TO_POINTER(site->line)); // NOLINT(performance-no-int-to-ptr)
    }
    return site->line;
}

/* glibc's own names for a function start with underscores, and perhaps with "GI_", "libc_" or "IO_". */
static bool has_prefix_among(const struct frame *frame, const char *const *prefixes)
{
    static const char *const decorations[] = {"", "GI_", "libc_", "IO_"};
    const char *name = frame->function != NULL ? frame->function : "";
    for (size_t i = 0; i < G_N_ELEMENTS(decorations); i++) {
        name += g_str_has_prefix(name, decorations[i]) ? strlen(decorations[i]) : 0;
        name += strspn(name, "_");
    }
    while (*prefixes != NULL && !g_str_has_prefix(name, *prefixes)) {
        prefixes++;
    }
    return *prefixes != NULL;
}

static bool is_internal_frame(const struct frame *frame, bool stores)
{
    static const char *const machinery[] = {"pthread_", "sem_",       "new_sem_",  "mtx_",        "cnd_",
                                            "thrd_",    "call_once",  "lll_",      "futex_",      "nptl_",
                                            "condvar_", "cxa_guard_", "flockfile", "funlockfile", "ftrylockfile",
                                            "malloc",   "calloc",     "realloc",   "free",        NULL};
    /* These store only to their stream, and those read only from it, under its lock. */
    static const char *const writers[] = {"fput",   "puts",    "putc",    "fwrite",   "fflush",
                                          "printf", "fprintf", "vprintf", "vfprintf", NULL};
    static const char *const readers[] = {"fget", "getc", "getline", "getdelim", "fread", NULL};
    if (!frame->in_libc) {
        /* In a static program, the pthread functions are among the program's own, but have no source. */
        const bool is_linked_in = frame->line == 0 && frame->function != NULL && strstr(frame->function, "pthread_");
        return (frame->in_system || is_linked_in) && has_prefix_among(frame, machinery);
    }
    /* The dynamic linker binds a function in whichever thread calls it first. */
    return has_prefix_among(frame, machinery) || has_prefix_among(frame, stores ? writers : readers) ||
           (frame->module != NULL && g_str_has_prefix(frame->module, "ld-linux"));
}

static bool is_internal(const struct stack *stack, bool stores)
{
    bool found = is_internal_frame(stack->frames[0], stores);
    for (uint32_t i = 1; !found && i < stack->depth && stack->frames[i]->in_libc && stack->frames[i - 1]->in_libc;
         i++) {
        found = is_internal_frame(stack->frames[i], stores);
    }
    return found;
}

bool object_belongs_to_libc(const struct object *object)
{
    static const char *const for_the_caller[] = {
        "malloc", "calloc",  "realloc",  "aligned_alloc", "posix_memalign", "memalign", "valloc",   "pvalloc",
        "strdup", "strndup", "asprintf", "vasprintf",     "getline",        "getdelim", "realpath", NULL};
    const struct type *type = object->class->type;
    const struct frame *entry = object->allocated_by != NULL ? stack_library_entry(object->allocated_by) : NULL;
    return g_str_has_prefix(object->name, "libc.so.") || g_str_has_prefix(object->name, "_IO_") ||
           (entry != NULL && entry->in_libc && !has_prefix_among(entry, for_the_caller)) ||
           (type != NULL && (strcmp(type->name, "FILE") == 0 || strstr(type->name, "_IO_FILE") != NULL));
}

/* As in std::atomic_ref, core::sync::atomic, libatomic and GLib. Only the innermost frame counts, since such a function
 * may call back. */
static bool is_in_atomic_library(const struct frame *frame)
{
    return frame->in_system && ((frame->plain_name != NULL && wildcard_matches("*atomic*::*", frame->plain_name) &&
                                 strstr(frame->plain_name, "atomic") < strchrnul(frame->plain_name, '<')) ||
                                (frame->file != NULL && strstr(frame->file, "atomic") != NULL) ||
                                (frame->file == NULL && frame->function != NULL && strstr(frame->function, "atomic")) ||
                                (frame->module != NULL && g_str_has_prefix(frame->module, "libatomic.")));
}

/* Whether every atomic store in the frame's code would show as a locked instruction, or as a frame of a library. */
static bool has_only_plain_stores(const struct frame *frame)
{
    return frame->path != NULL && strstr(frame->file, "atomic") == NULL &&
           (g_str_has_suffix(frame->path, ".rs") ||
            (g_str_has_suffix(frame->path, ".go") && strstr(frame->path, "/runtime/") == NULL) ||
            (frame->in_system && strstr(frame->path, "/c++/") != NULL));
}

/* The last identifier in the name of the field. Free it. */
static char *variable_of(const struct event *access)
{
    g_autoptr(GString) name = g_string_new(access->object->name);
    object_append_field(g_string_append_c(name, '.'), access->object, access->offset, access->size, VIEW_PLAIN);
    g_auto(GStrv) words = g_strsplit_set(name->str, ".[]()*:->@% ", -1);
    const char *last = "";
    for (char **word = words; *word != NULL; word++) {
        last = g_ascii_isalpha(**word) || **word == '_' ? *word : last;
    }
    return g_strdup(last);
}

static unsigned traits_of_libc(const struct stack *stack, bool stores)
{
    const enum read_reach reach = stack_read_reach(stack);
    return TRAIT_IN_LIBC | TRAIT_SURELY_PLAIN | (reach == REACH_NAMELESS ? TRAIT_NAMELESS : 0) |
           (reach != REACH_EXACT && !stores ? TRAIT_SEARCHES : 0);
}

__attribute__((noinline)) static unsigned traits_of_site(struct trace *trace, const struct event *access, bool stores)
{
    const struct stack *stack = access->stack;
    if (stack->depth == 0) {
        return TRAIT_WORD | TRAIT_SWAPS;
    }
    const struct frame *frame = stack->frames[0];
    const bool is_libcs_own_work = stack_frame_outside_libc(stack) == NULL && stack_string_routine(stack) == NULL &&
                                   stack->depth < trace_summary(trace)->config.depth;
    if (is_libcs_own_work || is_internal(stack, stores)) {
        return TRAIT_INTERNAL;
    }
    if (frame->in_libc && !is_in_atomic_library(frame)) {
        return traits_of_libc(stack, stores);
    }
    g_autofree char *variable = variable_of(access);
    const struct statement statement = statement_read(trace, stack_own_frame(stack), variable);
    const unsigned if_atomic = (statement.is_relaxed ? TRAIT_RELAXED : 0) | (statement.counts ? 0 : TRAIT_SWAPS);
    if (is_in_atomic_library(frame) || (!frame->in_system && statement.is_atomic)) {
        return TRAIT_WORD | TRAIT_ATOMIC | if_atomic;
    }
    /* A load that looks plain may be of an _Atomic whose type is lost. Such a store would be a locked instruction. */
    const bool is_own = !frame->in_system && statement.is_known;
    const bool is_sure = stores && ((is_own && statement.assigns) || has_only_plain_stores(frame));
    return TRAIT_WORD | if_atomic | (is_sure ? TRAIT_SURELY_PLAIN : 0) |
           (is_own && !statement.has_macro && access->object->class->type != NULL ? TRAIT_LOOKS_PLAIN : 0);
}

/* Nested unions could make the search endless, so its steps are counted. */
static bool lies_in_atomic(const struct type *type, uint64_t offset, uint32_t size, unsigned *steps)
{
    enum { MOST_STEPS = 256 };
    if (!type->has_atomic_parts || type->is_atomic || ++*steps > MOST_STEPS) {
        return type->is_atomic && offset + size <= type->size;
    }
    if (type->kind == TYPE_ARRAY) {
        return lies_in_atomic(type->element, offset % type->element->size, size, steps);
    }
    for (uint32_t i = 0; type->members != NULL && i < type->count; i++) {
        const struct type_member *member = &type->members[i];
        if (member->offset <= offset && member->type->has_atomic_parts &&
            (member->type->size == 0 || offset - member->offset < member->type->size ||
             type_is_open_ended(member->type)) &&
            lies_in_atomic(member->type, offset - member->offset, size, steps)) {
            return true;
        }
    }
    return false;
}

static bool has_atomic_type(struct site *site, const struct event *access)
{
    const struct type *type = access->object->class->type;
    if (type == NULL || !type->has_atomic_parts) {
        return false;
    }
    if (site->object != access->object || site->bytes != id_pair(access->offset, access->size)) {
        const uint32_t offset = object_is_array_of_type(access->object) ? access->offset % type->size : access->offset;
        site->object = access->object;
        site->bytes = id_pair(access->offset, access->size);
        site->is_atomic = lies_in_atomic(type, offset, access->size, &(unsigned){0});
    }
    return site->is_atomic;
}

static bool is_aligned_word(const struct event *access)
{
    return access->size <= WIDEST_ATOMIC && (access->size & (access->size - 1)) == 0 &&
           (event_address(access) & (access->size - 1)) == 0;
}

unsigned traits_of(struct traits *traits, const struct event *access)
{
    const bool stores = access->kind != EVENT_READ;
    struct site *site = &traits->sites[access->stack->index];
    if (G_UNLIKELY(site->traits[stores] == 0)) {
        site->traits[stores] =
            (uint16_t)(traits_of_site(traits->trace, access, stores) | (stores ? TRAIT_STORES : 0) | SITE_KNOWN);
    }
    unsigned found = site->traits[stores] & ~(unsigned)SITE_KNOWN;
    if (G_UNLIKELY(access->via != ACCESS_VIA_CPU)) {
        const bool is_for_threads = access->via == SYS_futex || access->via == SYS_futex_waitv ||
                                    access->via == SYS_clone || access->via == SYS_clone3 || access->via == SYS_exit;
        return (found & (TRAIT_STORES | TRAIT_INTERNAL | TRAIT_IN_LIBC)) |
               (is_for_threads ? TRAIT_INTERNAL : TRAIT_SURELY_PLAIN);
    }
    if (access->flags & EVENT_ATOMIC) {
        /* libc's own locks, such as a stream's, are no order that the program may count on. */
        return found & TRAIT_IN_LIBC ? TRAIT_INTERNAL : (found | TRAIT_ATOMIC) & ~(unsigned)TRAIT_SURELY_PLAIN;
    }
    found &= ~(unsigned)TRAIT_SWAPS;
    if (found & TRAIT_ATOMIC || has_atomic_type(site, access)) {
        return (found | TRAIT_ATOMIC) & ~(unsigned)TRAIT_SURELY_PLAIN;
    }
    found |= access->kind == EVENT_UPDATE ? TRAIT_UPDATES : 0;
    if (!is_aligned_word(access) || (found & TRAIT_NAMELESS && access->size > sizeof(uint64_t))) {
        return (found | TRAIT_SURELY_PLAIN) & ~(unsigned)(TRAIT_WORD | TRAIT_NAMELESS);
    }
    return found & TRAIT_NAMELESS ? found & ~(unsigned)TRAIT_SURELY_PLAIN : found;
}
