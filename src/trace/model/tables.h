/*
 * The inside of struct trace, for src/trace and src/print only.
 *
 * replay/ fills in these tables from a raw trace, and yields its events. sealed/ writes both to a file and reads them
 * back. Opening a raw trace seals it to a temporary file, so that every command reads one layout.
 */
#ifndef ICHNAEA_TRACE_MODEL_TABLES_H
#define ICHNAEA_TRACE_MODEL_TABLES_H

#include "base/byte_source.h"
#include "base/id_map.h"
#include "trace/model/trace.h"

/* Sealed traces store these numbers. */
enum text_list {
    TEXT_COMMAND = 0,
    TEXT_SPECS = 1,
    TEXT_REASONS = 2,
    TEXT_UNVERIFIED = 3,
    TEXT_NOTICES = 4,
    TEXT_WARNINGS = 5,
    TEXT_REQUESTS = 6,
    TEXT_TYPE_SITES = 7,
    TEXT_BINARIES = 8,
    TEXT_DEBUG_DIRS = 9,
    TEXT_CONCLUSION = 10, /* not in the summary; see store/conclusion.h */
    TEXT_HOST = 11,
    TEXT_RUN_ID = 12,
    TEXT_LIST_COUNT
};

/* An address space that a fork made. */
struct forked_space {
    uint32_t id;
    uint32_t parent;   /* less than `id` */
    uint32_t image;    /* the ancestor that exec made, whose layout it has */
    uint64_t fork_seq; /* the last event that it inherited */
};

/* A pointer value that leads into a module. */
struct named_address {
    uint64_t address;
    uint32_t image;
    uint64_t from_seq;
    const char *name; /* "on_timeout", "&table+8" or a quoted string; NULL once it has lost its name */
    const struct named_address *older;
};

struct source_line {
    const char *path;
    uint32_t line;
    const char *text;
};

/* Where a run of events lies in a sealed file. */
struct block_entry {
    uint64_t offset;
    uint64_t size;
    uint64_t first_seq;
    uint64_t events;
    uint32_t crc; /* of its `size` bytes, if the file has checksums */
};

#define STACK_JSON_SLOTS 1024U
#define STACK_JSON_LONGEST 8192U

struct stack_json {
    const struct stack *stack;
    char *text;
    size_t length;
};

struct trace {
    struct arena arena;
    struct trace_summary summary;
    GPtrArray *texts[TEXT_LIST_COUNT];

    GPtrArray *types;
    GPtrArray *frames;
    GPtrArray *stacks;
    GPtrArray *threads;
    GPtrArray *classes;
    GPtrArray *objects;
    GPtrArray *points;
    GPtrArray *processes;
    GPtrArray *counts;
    GPtrArray *sites;
    GPtrArray *forks;
    GPtrArray *named_addresses;
    GPtrArray *source_lines;

    struct id_map forks_by_id;
    struct id_map names_by_address;
    GHashTable *source_lines_by_place;

    struct byte_source file;
    GArray *blocks;
    bool has_checksums;

    /* Caches, filled on demand. */
    GPtrArray *objects_by_address;
    struct id_map frame_json;
    struct stack_json stack_json[STACK_JSON_SLOTS];
    GString *scratch;
};

/* With only the empty stack. */
struct trace *trace_create(void);

static inline struct type_table trace_type_table(struct trace *trace)
{
    return (struct type_table){.arena = &trace->arena, .types = trace->types};
}

static inline const struct stack *trace_empty_stack(const struct trace *trace)
{
    return trace->stacks->pdata[0];
}

/* Appends a zeroed row, which starts with its `index`. */
void *trace_add_indexed(struct trace *trace, GPtrArray *table, size_t size);
/* Appends a copy. */
void *trace_add_row(struct trace *trace, GPtrArray *table, const void *row, size_t size);

void trace_add_text(struct trace *trace, enum text_list list, const char *format, ...) G_GNUC_PRINTF(3, 4);

#define TRUNCATION_SENTENCE "The trace is truncated, so only the events before the cut can be read."
#define DAMAGE_SENTENCE "The trace is damaged, so some of it cannot be read."
#define CHECKSUM_SENTENCE "The trace is damaged: it does not match its checksum, so parts may be missing or wrong."

/* Warns, and makes the trace incomplete. A repeated sentence is ignored. */
void trace_note_damage(struct trace *trace, const char *sentence);

/* Makes the trace incomplete if it has no process. */
void trace_require_process(struct trace *trace);

/* Does nothing unless the parent is the older space, and the child is new. */
void trace_add_fork(struct trace *trace, uint32_t child, uint32_t parent, uint64_t fork_seq);
uint32_t trace_image_of(const struct trace *trace, uint32_t space);

/* Addresses have 47 bits, so the image can share the key. */
static inline uint64_t address_key(uint32_t image, uint64_t address)
{
    return address ^ (uint64_t)image << 47;
}

void trace_add_named_address(struct trace *trace, const struct named_address *entry);
const char *trace_address_name(const struct trace *trace, uint32_t space, uint64_t address, uint64_t seq);

void trace_add_source_line(struct trace *trace, const struct source_line *line);

/* The part after the last slash; NULL stays NULL. */
const char *path_tail(const char *path);

#endif
