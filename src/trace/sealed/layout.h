/* The sealed layout, which docs/trace-format.md specifies. Numbers here never change their meaning. */
#ifndef ICHNAEA_TRACE_SEALED_LAYOUT_H
#define ICHNAEA_TRACE_SEALED_LAYOUT_H

#include "trace/model/tables.h"

/* The first bytes of every trace. */
struct trace_preamble {
    char magic[8];
    uint32_t version;
    uint32_t layout;
};

struct section_header {
    uint32_t kind;
    uint32_t rows;
    uint64_t size;
};

/* A table refers only to itself and to tables before it. */
enum section_kind {
    SECTION_SUMMARY = 1,
    SECTION_TEXTS = 2,
    SECTION_PROCESSES = 3,
    SECTION_FORKS = 4,
    SECTION_THREADS = 5,
    SECTION_TYPES = 6,
    SECTION_FRAMES = 7,
    SECTION_STACKS = 8,
    SECTION_CLASSES = 9,
    SECTION_OBJECTS = 10,
    SECTION_POINTS = 11,
    SECTION_COUNTS = 12,
    SECTION_ADDRESSES = 13,
    SECTION_BLOCKS = 14,
    SECTION_EVENTS = 15,
    SECTION_SITES = 16,
    SECTION_SOURCES = 17,
    SECTION_END = 18, /* its contents are padding */
    /* This section comes first. Release 0.1.0 wrote no kind above SECTION_END, so a file whose checksum section has a
     * damaged kind is not mistaken for one of that release. */
    SECTION_CHECKSUM = 0x4d555343,
};

/* The contents of SECTION_CHECKSUM. */
struct file_checksum {
    uint64_t file_size;
    uint64_t crc; /* CRC-32 of all the file but this struct and the event blocks, whose own are in SECTION_BLOCKS */
};

#define FILE_CHECKSUM_OFFSET (sizeof(struct trace_preamble) + sizeof(struct section_header))

enum summary_bit { SUMMARY_COMPLETE = 1, SUMMARY_VERIFIED = 2, SUMMARY_RUNNING = 4 };
enum frame_bit { FRAME_INLINED = 1, FRAME_IN_LIBC = 2, FRAME_IN_SYSTEM = 4 };

/* A reader spends memory on tables only in proportion to the file's size, and a writer pads the file to suit. */
#define TABLE_BUDGET (UINT64_C(256) << 20)
#define TABLE_BUDGET_PER_BYTE 256U

#define TABLE_COST_PER_BYTE 10U
#define STACK_MAX_SHARED 32U

static inline uint64_t table_cost(uint64_t rows, uint64_t plain_size)
{
    return 256 * rows + TABLE_COST_PER_BYTE * plain_size;
}

#define BLOCK_MAX_EVENTS 32768U
#define BLOCK_FULL_SIZE (1U << 20)
#define BLOCK_MAX_SIZE (64U << 20)

/* An event is coded against the last one whose stack has the same slot. Its first byte says what differs. */
enum event_code {
    CODE_STACK = 1U << 0,
    CODE_THREAD = 1U << 1,
    CODE_FORM = 1U << 2,
    CODE_OBJECT = 1U << 3,
    CODE_OFFSET = 1U << 4,
    CODE_VALUE = 1U << 5,
    CODE_GOROUTINE = 1U << 7, /* its difference is among the far bytes, where the first release ignores it */
};

enum form_part {
    FORM_BEFORE = 1,
    FORM_AFTER = 2,
    FORM_LOADED = 4,
    FORM_DETAIL = 8,
    FORM_ADJACENT = 16,
    FORM_LOCKS = 32
};

/* kind | parts << 8 | flags << 16 | via << 32 */
static inline uint64_t form_make(unsigned kind, unsigned parts, uint16_t flags, uint16_t via)
{
    return kind | parts << 8 | (uint64_t)flags << 16 | (uint64_t)(uint16_t)(via + 1) << 32;
}

struct stack_history {
    uint64_t form;
    uint32_t size;
    uint32_t kept;
    uint32_t object; /* 1 + its index, or 0 */
    uint32_t offset;
    uint32_t next_stack;
};

#define HISTORY_STACKS 1024U
#define HISTORY_VALUES 4096U

/* The state that the writer and the reader keep in step. It is zeroed for each block, so that each decodes on its
 * own. */
struct block_history {
    struct last_event {
        uint64_t time_ns;
        uint32_t thread;
        uint32_t stack;
    } last;
    uint64_t goroutine;
    struct stack_history stacks[HISTORY_STACKS];
    uint64_t values[HISTORY_VALUES];
};

static inline struct stack_history *history_of_stack(struct block_history *history, uint32_t stack)
{
    return &history->stacks[stack % HISTORY_STACKS];
}

static inline uint64_t *history_of_value(struct block_history *history, uint32_t object, uint32_t offset)
{
    return &history->values[(object * 61U + offset + (offset >> 12)) % HISTORY_VALUES];
}

/* Adjacent bytes that lie further from the access than this follow the streams, where the first release ignores them.
 */
#define NEAR_ADJACENT_BYTES 15U

enum block_stream { STREAM_CODES, STREAM_TIMES, STREAM_VALUES, STREAM_COUNT };

#endif
