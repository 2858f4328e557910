/* The ELF files loaded in this space. Lookups need no lock; changes need the runtime lock and an open guard. */
#ifndef ICHNAEA_RUNTIME_UNWIND_MODULES_H
#define ICHNAEA_RUNTIME_UNWIND_MODULES_H

#include "format/plan.h"
#include "runtime/core/thread.h"
#include "runtime/unwind/cancellation.h"

#include <elf.h>

struct module {
    uintptr_t start;
    uintptr_t end;
    uintptr_t bias;
    const Elf64_Phdr *segments;
    unsigned segment_count;
    uintptr_t frame_index; /* .eh_frame_hdr, or 0 */
    bool is_program;
    bool is_linker;
    bool is_ours; /* the runtime, or the decoder that it brought */
    bool is_annotated;
    bool is_advised;        /* the program may have given some of its pages traits (core/maps.h) */
    bool has_memory_policy; /* or bound them to NUMA nodes */
    const char *path;
    struct module_meta *meta; /* NULL while there is no trace */
    const struct plan_meta *plan;
    struct cancel_helpers cancel_helpers;
    struct module *_Atomic next; /* in load order */
};

struct module *modules_first(void);
struct module *module_at(uintptr_t address);

/* An address as a frame (format/meta.h), without FRAME_EXACT. */
uint64_t module_frame(uintptr_t address);

const Elf64_Phdr *module_segment(const struct module *module, uint32_t type);

/* Whether some module's file asks for that page to be executable. */
bool module_has_code_in_page(uintptr_t page);

uint64_t auxv_value(const Elf64_auxv_t *auxv, uint64_t type);

/* Adds the modules that the dynamic linker lists, and that are not known yet. */
void modules_discover(const Elf64_auxv_t *auxv);

/* Adds the library whose first page is at `start`. NULL if that is no ELF file. */
struct module *module_add_library(uintptr_t start, const char *path);

/* Gives the module its records in the trace, and fills in the hook of its annotations. */
void module_announce(struct thread *thread, struct module *module);

/* Empties that hook again, and forgets the trace's records. */
void module_withdraw(struct module *module);

/* Takes the module off the list. It stays readable. */
void module_remove(struct module *module);

#endif
