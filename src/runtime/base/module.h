/* The list of the ELF files loaded in this space. Lookups need no lock; changes need the runtime lock. */
#ifndef ICHNAEA_RUNTIME_BASE_MODULE_H
#define ICHNAEA_RUNTIME_BASE_MODULE_H

#include "format/description.h"
#include "format/plan.h"
#include "runtime/arch/sys.h"

#include <elf.h>
#include <stdbool.h>

#define MAX_CANCEL_HELPERS 3U

/* See modules/cancellation.h. */
struct cancel_helpers {
    unsigned count;
    struct {
        uintptr_t start;
        uintptr_t end;
    } code[MAX_CANCEL_HELPERS];
};

/* What leads from an address to its function's unwind rules. */
struct frame_index {
    uintptr_t header; /* .eh_frame_hdr, or 0 */
    uintptr_t bias;
    const struct description *_Atomic description; /* which lists the other functions; or NULL */
};

struct module {
    uintptr_t start;
    uintptr_t end;
    uintptr_t bias;
    const Elf64_Phdr *segments; /* our own copy */
    unsigned segment_count;
    struct frame_index frame_index;
    const struct description *description; /* or NULL */
    enum libc_kind libc;                   /* the one that it is, or that is linked into it */
    struct range libc_code;
    bool is_program;
    bool is_linker;
    bool is_ours; /* the runtime, or the decoder that it brought */
    bool is_annotated;
    bool is_go;
    bool is_advised;        /* the program may have given some of its pages traits (base/maps.h) */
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

/* Whether it is a program that no dynamic linker has loaded. */
bool module_is_static(const struct module *module);

bool module_is_libc_code(uintptr_t address);

/* Whether some module's file asks for that page to be executable. */
bool module_has_code_in_page(uintptr_t page);

/* Takes the module off the list. It stays readable. */
void module_remove(struct module *module);

void module_append(struct module *module);

#endif
