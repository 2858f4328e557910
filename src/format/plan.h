/*
 * The recorder's answer to "what do you want in this module?". DWARF stays outside the traced process: a plan holds
 * only addresses, as the ELF file counts them.
 */
#ifndef ICHNAEA_FORMAT_PLAN_H
#define ICHNAEA_FORMAT_PLAN_H

#include "format/meta.h"

enum plan_kind {
    PLAN_OBJECT = 1,  /* watch `size` bytes at `address` */
    PLAN_POINTER = 2, /* follow the pointer at `address` through `hops`, and watch `size` bytes there */
    PLAN_IGNORE = 3,  /* code, `size` bytes at `address`: record nothing while a frame lies in it */
    PLAN_ALLOC = 4,   /* code, likewise: watch the blocks allocated while a frame lies in it */
    PLAN_PROBE = 5,
    PLAN_CALL = 6,
    PLAN_SYSTEM_CODE = 7,  /* code of the C++ library, `size` bytes at `address`: under --count, keep its caller too */
    PLAN_LOCAL = 8,        /* at the instruction at `address`, watch something in the frame or behind an argument */
    PLAN_ALLOCATOR = 9,    /* the function at `address` hands out or takes back the blocks of a pool */
    PLAN_TYPE = 10,        /* ask what each allocation site makes (site_question.h); a wanted type has `size` bytes */
    PLAN_STACK = 11,       /* watch the main thread's stack */
    PLAN_MAPPINGS = 12,    /* watch every heap block, and each private, writable mapping of the program's */
    PLAN_SYNC = 13,        /* the function at `address`, of `size` bytes, is row `id` of sync_functions.def */
    PLAN_GO = 20,          /* Go's code, `size` bytes at `address`. It is a plan's first item */
    PLAN_DESCRIPTION = 21, /* a plan's last item: `address` is the file offset of one (description.h) */
};

enum plan_flag {
    PLAN_THREAD_LOCAL = 1U << 0, /* `address` is an offset in the module's TLS block */
    PLAN_ABSOLUTE = 1U << 1,     /* `address` takes no load bias */
    PLAN_WHOLE_BLOCK = 1U << 2,  /* '*p': take the allocation's size where it is known; `size` may be 0 for void */
    PLAN_WAS_ARMED = 1U << 3,    /* set by a process once an address, a pointer or a local has had an object */
    /* --holders: only if it overlaps a watched address. On a PLAN_MAPPINGS, that rule is for heap blocks. */
    PLAN_IF_HOLDER = 1U << 4,
    PLAN_ANY_INSTRUCTION = 1U << 5, /* the probe is not at a `nop` */
    /* The probe's last argument is a constant that is not logged. A hit is logged only if another argument has that
     * value or, where none is read from memory, a register has. */
    PLAN_IF_VALUE = 1U << 6,
};

/* The names of the objects that --all makes for memory other than variables and heap blocks. */
#define REGION_OFFSET "+0x" /* between a module's name and an address in its file */
#define REGION_STACK "(stack)"
#define REGION_MAPPING "(mapping)"

#define PLAN_MAX_HOPS 4U
#define PLAN_MAX_PROBE_ARGS 12U

enum probe_argument_form {
    PROBE_ARG_UNKNOWN = 0, /* logged as unreadable */
    PROBE_ARG_CONSTANT = 1,
    PROBE_ARG_REGISTER = 2, /* `base`, shifted right by `shift` bits (8 for %ah) */
    PROBE_ARG_MEMORY = 3,   /* at value + base + (index << shift) */
    PROBE_ARG_SYMBOL = 4,   /* the same, plus the module's load bias */
    PROBE_ARG_VECTOR = 5,   /* the low end of the xmm register numbered `base` */
    PROBE_ARG_ADDRESS = 6,  /* `value` plus the module's load bias */
};

/* Whose base is added to an address. */
enum probe_segment { PROBE_NO_SEGMENT = 0, PROBE_SEGMENT_FS = 1, PROBE_SEGMENT_GS = 2 };

#define PROBE_NO_REGISTER 0xffU
/* As the size of an argument in memory: log its address instead. */
#define PROBE_SIZE_OF_ADDRESS 0U

/* Registers are numbered as the instruction set does: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8 to r15. */
struct probe_argument {
    int64_t value;
    uint8_t form; /* enum probe_argument_form */
    uint8_t size; /* 1, 2, 4 or 8 */
    uint8_t is_signed;
    uint8_t base;
    uint8_t index;
    uint8_t shift;
    uint8_t segment; /* enum probe_segment */
    uint8_t is_float;
};

struct plan_item {
    uint16_t kind;  /* enum plan_kind */
    uint16_t flags; /* enum plan_flag */
    uint32_t id;    /* of a class_meta; for a probe or a call, of a point_meta */
    uint64_t address;
    uint64_t size;
    /* Not 0 for a variable that the dynamic linker binds by name. Of the items with one key, a process takes that of
     * the module loaded first, which is the live copy of a copy-relocated or interposed variable. */
    uint64_t binding_key;
    uint32_t count;   /* of hops, at least 1; or of probe arguments */
    uint32_t details; /* how many bytes after this item its first plan_detail lies, or 0 */
    union {
        uint64_t hops[PLAN_MAX_HOPS]; /* each hop loads a pointer and adds this */
        struct {
            uint64_t semaphore; /* an address, or 0 */
        } probe;
        struct {
            uint16_t at_entry[AREA_COUNT]; /* the counts of the extra_words to log */
            uint16_t at_return[AREA_COUNT];
        } call;
    };
};

struct plan_meta {
    _Atomic uint32_t head;
    uint32_t count;
    struct plan_item items[];
};

enum plan_detail_kind {
    DETAIL_END = 0,
    DETAIL_PROBE_ARGUMENTS = 1, /* `count` probe_arguments */
    DETAIL_EXTENT = 2,          /* plan_extent.h */
    DETAIL_LOCAL = 3,           /* plan_local.h */
    DETAIL_ALLOCATOR = 4,       /* plan_allocator.h */
    DETAIL_GO = 10,             /* plan_go.h */
};

/* What an item needs beyond its own fields. An item's details follow one another, behind all of the plan's items. */
struct plan_detail {
    uint32_t kind; /* enum plan_detail_kind */
    uint32_t size; /* of `data`, a multiple of 8 */
    uint64_t data[];
};

/* The data of the item's first detail of that kind, or NULL. `item` must not be a copy. */
static inline const void *plan_item_detail(const struct plan_item *item, enum plan_detail_kind kind)
{
    const struct plan_detail *detail = (const void *)((const char *)item + item->details);
    for (; item->details != 0 && detail->kind != DETAIL_END;
         detail = (const void *)((const char *)detail->data + detail->size)) {
        if (detail->kind == kind) {
            return detail->data;
        }
    }
    return NULL;
}

/* The one change that a process makes to a plan. */
static inline void plan_item_note_armed(const struct plan_item *item)
{
    if ((item->flags & PLAN_WAS_ARMED) == 0) {
        ((struct plan_item *)item)->flags |= PLAN_WAS_ARMED;
    }
}

#endif
