#include "runtime/watch/thread_locals.h"

#include "runtime/arch/span.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/program_memory.h"
#include "runtime/modules/libc.h"
#include "runtime/modules/symbols.h"
#include "runtime/objects/classes.h"
#include "runtime/objects/handle.h"
#include "runtime/objects/registry.h"
#include "runtime/watch/pointers.h"

#include <link.h>

/* The control block's second word points to the thread's vector (the DTV), which has an entry for each module. An entry
 * starts with the address of the module's block. glibc keeps the length in the entry before the first. musl keeps it in
 * the first, and its entries are single words. */
#define VECTOR_POINTER 8U
#define ENTRY_BYTES 16U
#define NO_BLOCK_YET UINT64_MAX

struct variable {
    const struct module *module; /* NULL if this place in the list is free */
    const struct plan_item *item;
    uintptr_t fixed_distance; /* of its block below the control block, if the program was linked for one */
    uint64_t musl_number;     /* its module's, under musl's dynamic linker */
    uintptr_t link_map;       /* otherwise; 0 until glibc's linker lists the module */
    struct handle watch;
    bool is_dynamic; /* some thread has allocated a block */
};

/* One variable in one thread. */
struct instance {
    bool is_placed;
    struct handle object;
    struct handle vector_watch;
    struct handle entry_watch;
    uintptr_t stale_block; /* an unloaded module's, which the thread has yet to free */
};

static struct buffer variables;

/* Offsets in a link_map, which glibc publishes for debuggers. */
static size_t module_number_offset;
static size_t static_distance_offset;

static size_t variable_count(void)
{
    return variables.size / sizeof(struct variable);
}

static struct variable *variable_at(size_t number)
{
    return (struct variable *)variables.bytes + number;
}

static uint64_t word_at(uintptr_t address)
{
    uint64_t word = 0;
    return program_load(address, &word) ? word : 0;
}

static size_t published_offset(const char *name)
{
    const struct module *libc = symbol_definer(modules_first(), name);
    return libc != NULL ? PROGRAM_VALUE(((const uint32_t *)symbol_in(libc, name))[2]) : 0;
}

static void report_failure(const struct variable *variable, const char *cause)
{
    const struct class_meta *class = meta_by_id(META_CLASS, variable->item->id);
    if (class != NULL && !runtime.ended) {
        report(GAP_NOT_ARMED, "The thread-local '%s' was not watched: %s.", class->strings, cause);
    }
}

static struct instance *instance_of(struct thread *owner, size_t number)
{
    struct buffer *list = &owner->lifetimes.thread_locals;
    while (list->size <= number * sizeof(struct instance)) {
        struct instance *added = buffer_extend(list, sizeof *added);
        if (added == NULL) {
            report_failure(variable_at(number), "Ichnaea has run out of memory");
            return NULL;
        }
        *added = (struct instance){0};
    }
    return (struct instance *)list->bytes + number;
}

static void keep_hidden_watch(struct thread *thread, struct handle *watch, uintptr_t address, size_t number)
{
    if (!handle_is_live(*watch) || object_at(watch->index)->address != address) {
        const struct object wanted = hidden_watch_at(address, OBSERVER_LINKER, (uint32_t)number);
        handle_drop(thread, watch, 0);
        *watch = handle_of(registry_watch(thread, &wanted, 0));
    }
}

static void clear_instance(struct thread *thread, struct instance *instance)
{
    handle_drop(thread, &instance->object, 0);
    handle_drop(thread, &instance->vector_watch, 0);
    handle_drop(thread, &instance->entry_watch, 0);
    *instance = (struct instance){0};
}

static void place(struct thread *thread, struct instance *instance, const struct plan_item *item, uintptr_t block)
{
    const struct object wanted = {.address = block + item->address,
                                  .size = item->size <= OBJECT_MAX_SIZE ? (uint32_t)item->size : 0,
                                  .class = meta_by_id(META_CLASS, item->id)};
    const int64_t object = item->kind == PLAN_POINTER ? pointers_follow(thread, wanted.address, item, wanted.class, 0)
                                                      : registry_watch_or_report(thread, &wanted, 0);
    clear_instance(thread, instance);
    *instance = (struct instance){.is_placed = true, .object = handle_of(object)};
}

/* The address of the module's entry in the thread's vector, which may be too short to have it yet. */
static uintptr_t find_entry(const struct thread *owner, const struct variable *variable, uintptr_t *block)
{
    const uintptr_t vector = word_at(owner->lifetimes.control_block + VECTOR_POINTER);
    const uint64_t module_number = word_at(variable->link_map + module_number_offset);
    const uintptr_t entry = vector + module_number * ENTRY_BYTES;
    *block = module_number <= word_at(vector - ENTRY_BYTES) && word_at(entry) != NO_BLOCK_YET ? word_at(entry) : 0;
    return entry;
}

/* musl gives every thread its block as it loads a module, and then stores the address of a new vector. */
static void settle_under_musl(struct thread *thread, const struct thread *owner, struct instance *instance,
                              size_t number)
{
    const struct variable *variable = variable_at(number);
    const uintptr_t pointer = owner->lifetimes.control_block + VECTOR_POINTER;
    const uintptr_t vector = word_at(pointer);
    if (variable->musl_number <= word_at(vector)) {
        place(thread, instance, variable->item, word_at(vector + variable->musl_number * sizeof(uintptr_t)));
    } else {
        keep_hidden_watch(thread, &instance->vector_watch, pointer, number);
    }
}

static bool is_located(const struct variable *variable)
{
    return variable->fixed_distance != 0 || variable->musl_number != 0 || variable->link_map != 0;
}

static void settle_instance(struct thread *thread, struct thread *owner, size_t number)
{
    struct variable *variable = variable_at(number);
    struct instance *instance = is_located(variable) ? instance_of(owner, number) : NULL;
    if (instance == NULL || instance->is_placed) {
        return;
    }
    if (variable->musl_number != 0) {
        settle_under_musl(thread, owner, instance, number);
        return;
    }
    const int64_t distance =
        (int64_t)(variable->fixed_distance ?: word_at(variable->link_map + static_distance_offset));
    if (distance > 0) {
        handle_drop(thread, &variable->watch, 0);
        place(thread, instance, variable->item, owner->lifetimes.control_block - (uintptr_t)distance);
        return;
    }
    uintptr_t block = 0;
    const uintptr_t entry = find_entry(owner, variable, &block);
    if (block != 0 && block != instance->stale_block) {
        variable->is_dynamic = true;
        handle_drop(thread, &variable->watch, 0);
        place(thread, instance, variable->item, block);
        return;
    }
    instance->stale_block = block;
    keep_hidden_watch(thread, &instance->vector_watch, owner->lifetimes.control_block + VECTOR_POINTER, number);
    keep_hidden_watch(thread, &instance->entry_watch, entry, number);
    if (!variable->is_dynamic) {
        keep_hidden_watch(thread, &variable->watch, variable->link_map + static_distance_offset, number);
    }
}

static bool has_own_locals(const struct thread *owner)
{
    return owner->in_use != 0 && owner->lifetimes.control_block != 0;
}

/* Finds the module in the linker's list, or else waits for the list to grow. */
static void find_link_map(struct thread *thread, size_t number)
{
    struct variable *variable = variable_at(number);
    const bool is_new = variable->watch.index != 0;
    const struct link_map *entry = PROGRAM_VALUE(_r_debug.r_map);
    while (module_at((uintptr_t)PROGRAM_VALUE(entry->l_ld)) != variable->module &&
           PROGRAM_VALUE(entry->l_next) != NULL) {
        entry = PROGRAM_VALUE(entry->l_next);
    }
    if (module_at((uintptr_t)PROGRAM_VALUE(entry->l_ld)) != variable->module) {
        keep_hidden_watch(thread, &variable->watch, (uintptr_t)&entry->l_next, number);
        if (PROGRAM_VALUE(_r_debug.r_version) > 1) {
            report_failure(variable, "the program uses dlmopen, and thread-locals in other namespaces cannot be found");
        }
        return;
    }
    variable->link_map = (uintptr_t)entry;
    for (struct thread *owner = thread_list(); is_new && owner != NULL; owner = owner->next) {
        struct instance *instance = has_own_locals(owner) ? instance_of(owner, number) : NULL;
        if (instance != NULL) {
            find_entry(owner, variable, &instance->stale_block);
        }
    }
}

static void settle(struct thread *thread, size_t number)
{
    if (variable_at(number)->module != NULL && !is_located(variable_at(number))) {
        find_link_map(thread, number);
    }
    for (struct thread *owner = thread_list(); owner != NULL; owner = owner->next) {
        if (has_own_locals(owner)) {
            settle_instance(thread, owner, number);
        }
    }
}

/* musl numbers the modules that have thread-locals in the order in which it loads them. */
static uint64_t number_under_musl(const struct module *module)
{
    uint64_t number = 1;
    for (const struct module *earlier = modules_first(); earlier != module; earlier = earlier->next) {
        const Elf64_Phdr *segment = module_segment(earlier, PT_TLS);
        number += segment != NULL && segment->p_memsz != 0 && !earlier->is_ours;
    }
    return number;
}

/* Returns why it cannot be found, or NULL. */
static const char *locate(struct variable *variable)
{
    const struct module *libc = libc_module();
    const Elf64_Phdr *segment = module_segment(variable->module, PT_TLS);
    if (libc != NULL && libc->libc == LIBC_MUSL && libc->is_linker) {
        variable->musl_number = number_under_musl(variable->module);
        return NULL;
    }
    if (variable->module->is_program && segment != NULL) {
        /* The ABI puts the program's block just below the control block. */
        const uint64_t padding = -(segment->p_vaddr + segment->p_memsz) & (max_u64(segment->p_align, 1) - 1);
        variable->fixed_distance = segment->p_memsz + padding;
        return NULL;
    }
    if (PROGRAM_VALUE(_r_debug.r_map) == NULL) {
        return "a library's thread-locals can be found only with the dynamic linker of glibc or of musl";
    }
    if (module_number_offset == 0) {
        module_number_offset = published_offset("_thread_db_link_map_l_tls_modid");
        static_distance_offset = published_offset("_thread_db_link_map_l_tls_offset");
    }
    return module_number_offset == 0 || static_distance_offset == 0 ? "finding it needs glibc 2.35 or later" : NULL;
}

void thread_locals_add(struct thread *thread, const struct module *module, const struct plan_item *item)
{
    struct variable wanted = {.module = module, .item = item};
    const char *failure = locate(&wanted);
    if (failure != NULL) {
        report_failure(&wanted, failure);
        return;
    }
    size_t number = 0;
    while (number < variable_count() && variable_at(number)->module != NULL) {
        number++;
    }
    if (number == variable_count() && buffer_extend(&variables, sizeof wanted) == NULL) {
        report_failure(&wanted, "Ichnaea has run out of memory");
        return;
    }
    *variable_at(number) = wanted;
    settle(thread, number);
}

void thread_locals_remove(struct thread *thread, const struct module *module)
{
    for (size_t number = 0; number < variable_count(); number++) {
        if (module != NULL && variable_at(number)->module != module) {
            continue;
        }
        for (struct thread *owner = thread_list(); owner != NULL; owner = owner->next) {
            if (number < owner->lifetimes.thread_locals.size / sizeof(struct instance)) {
                clear_instance(thread, instance_of(owner, number));
            }
        }
        handle_drop(thread, &variable_at(number)->watch, 0);
        *variable_at(number) = (struct variable){0};
    }
}

void thread_locals_begin(struct thread *thread)
{
    for (size_t number = 0; has_own_locals(thread) && number < variable_count(); number++) {
        settle_instance(thread, thread, number);
    }
}

void thread_locals_end(struct thread *thread, struct thread *owner)
{
    struct buffer *list = &owner->lifetimes.thread_locals;
    for (size_t number = 0; number < list->size / sizeof(struct instance); number++) {
        clear_instance(thread, (struct instance *)list->bytes + number);
    }
    list->size = 0;
}

void thread_locals_refresh(struct thread *thread)
{
    for (size_t number = 0; number < variable_count(); number++) {
        settle(thread, number);
    }
}

void thread_locals_watch_touched(struct thread *thread, uint32_t watch, unsigned use)
{
    if ((use & SPAN_WRITE) != 0) {
        settle(thread, object_at(watch)->cookie);
    }
}
