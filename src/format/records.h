/*
 * Chunks, and the timed records in them.
 *
 * Chunks are page-aligned and follow one another. A writer killed while claiming one leaves zero pages, which a reader
 * steps over. An event chunk has one writer at a time and rising times, so a reader merges chunks as sorted runs.
 * Accesses to one object never have the same time.
 */
#ifndef ICHNAEA_FORMAT_RECORDS_H
#define ICHNAEA_FORMAT_RECORDS_H

#include "format/header.h"

#define CHUNK_MAGIC 0x4b4e4843U

enum chunk_kind {
    CHUNK_META = 1,   /* meta.h; many writers, so runs of zero words may lie between records */
    CHUNK_EVENTS = 2, /* times are ticks */
    CHUNK_KERNEL = 3, /* kernel_record only; times are CLOCK_MONOTONIC nanoseconds */
    /* The sealer's streams of bytes. Each runs through all the chunks of its kind, and a checkpoint gives its length.
     */
    CHUNK_BLOCKS = 4,     /* sealed event blocks */
    CHUNK_ROWS = 5,       /* what each checkpoint has added to the tables */
    CHUNK_EVEN_STATE = 6, /* the latest checkpoint with an even number */
    CHUNK_ODD_STATE = 7,
};

/* Set in a chunk's `hold` once the sealer may no longer break it. */
#define HOLD_FIRM UINT64_C(1)

struct chunk {
    _Atomic uint32_t magic;
    uint32_t kind;
    uint32_t size;           /* with this header; a multiple of TRACE_PAGE */
    _Atomic uint32_t length; /* published bytes after this header; in a meta chunk it may overshoot */
    uint32_t pid;
    uint32_t tid;                /* until a thread_record says otherwise */
    uint32_t space;              /* the address space: new at each fork and exec */
    _Atomic uint32_t generation; /* odd while the chunk is recycled or free: read it before and after copying */
    struct clock_pair claimed;
    uint64_t next; /* in the ring, or among the free chunks */
    union {
        uint64_t closed; /* in a ring: the time of its last record, once it is no longer open */
        /* Otherwise 0, or a time that the sealer should not pass: the writer has yet to log or amend records that are
         * timed from then on. The sealer breaks a hold that costs too much room, by clearing it. */
        _Atomic uint64_t hold;
    };
    uint32_t events;       /* what `overwritten` grows by when the ring recycles this chunk */
    _Atomic uint32_t open; /* not 0 while a writer may append: in a ring, the PID namespace of `pid`, or else 1 */
};

/* Every record starts with one word: its type, and its whole size, a multiple of 8. Skip unknown types. */
#define RECORD_HEAD(type, size) ((uint32_t)(type) | (uint32_t)((size) / 8U) << 8)
#define RECORD_TYPE(head) ((head)&0xffU)
#define RECORD_SIZE(head) ((uint64_t)((head) >> 8) * 8U)
#define RECORD_ALIGN(size) (((size) + 7U) & ~(uint64_t)7U)

enum record_type {
    RECORD_ACCESS = 1,
    RECORD_OBJECT = 2,
    RECORD_PENDING_WRITE = 3,
    RECORD_PENDING_WRITES_END = 4,
    RECORD_THREAD = 5,
    RECORD_FORK = 6,
    RECORD_MARK = 7,
    RECORD_SIGNAL = 8,
    RECORD_PROBE = 9,
    RECORD_CALL = 10,
    RECORD_RETURN = 11,
    RECORD_IO = 12,
    RECORD_KERNEL = 13,
    RECORD_BLOCK = 14,
    RECORD_SYNC = 15,       /* sync.h */
    RECORD_HELD_LOCKS = 16, /* likewise */
    RECORD_GOROUTINE = 20,
};

struct timed_record {
    uint32_t head;
    uint32_t stack; /* a stack_meta id, or 0 */
    uint64_t time;
};

enum access_flag {
    ACCESS_READ = 1U << 0, /* with ACCESS_WRITE: an update */
    ACCESS_WRITE = 1U << 1,
    ACCESS_ATOMIC = 1U << 2,
    ACCESS_LOADED = 1U << 3,
    ACCESS_FREED = 1U << 4,
    ACCESS_HIDDEN = 1U << 5,      /* no event: a write that the user left out, kept so that replay stays right */
    ACCESS_TRUNCATED = 1U << 6,   /* each value is a prefix: the payload divided evenly among the values */
    ACCESS_NO_VALUES = 1U << 7,   /* no payload */
    ACCESS_INFERRED = 1U << 8,    /* found by comparing contents around an unknown call, or a container's move */
    ACCESS_OLD_UNKNOWN = 1U << 9, /* `old` is filler: take it from the replay */
    ACCESS_BREAK = 1U << 10,      /* --break stopped the process here */
    ACCESS_LATE = 1U << 11,       /* a system call's read, timed at its return: the bytes are those of its entry */
    ACCESS_OUTSIDE = 1U << 12,    /* a write that lies wholly outside its heap block */
    ACCESS_UNDERRUN = 1U << 13,   /* with ACCESS_OUTSIDE: it starts `offset` less the block's size before the block */
    ACCESS_HELD = 1U << 14,       /* --stall held it back, from the thread's last SYNC_STALL until now */
};

#define ACCESS_VIA_CPU 0xffffU

/* Followed by `length` bytes for each value: a read's value; or old, new and, with ACCESS_LOADED, loaded. */
struct access_record {
    struct timed_record timed;
    uint32_t object;
    uint32_t length;
    uint32_t offset; /* in the object, which is therefore at most OBJECT_MAX_SIZE bytes long */
    uint16_t flags;  /* enum access_flag */
    uint16_t via;    /* a system call number, or ACCESS_VIA_CPU */
};

#define OBJECT_MAX_SIZE UINT64_C(0xffffffff)

enum object_step {
    STEP_WATCH = 1,   /* a `watch` event; first contents */
    STEP_UNWATCH = 2, /* an `unwatch` event; last contents. Accesses with ACCESS_FREED may follow */
    /* This space stops watching (exit, exec, crash, detach, unmapping shared memory); contents to check. It is an
     * `unwatch` event when no other space holds the object. */
    STEP_LEAVE = 3,
    STEP_JOIN = 4,    /* no event: this space starts to watch a shared object that another space announced */
    STEP_RESTATE = 5, /* no event: a ring may have lost what came before; check the contents or start from them. A heap
                         block's has its allocating stack, or 0 */
    STEP_PAUSE = 6,   /* no event; contents to check. What changes until STEP_RESUME is not an unseen change */
    STEP_RESUME = 7,  /* no event; contents to start from */
};

enum object_flag {
    OBJECT_SHARED = 1U << 0,     /* in shared memory: one history for all spaces, else one for each space */
    OBJECT_FREED = 1U << 1,      /* STEP_UNWATCH by free() */
    OBJECT_UNREADABLE = 1U << 2, /* the memory was gone or inaccessible, so `kept` is short */
    OBJECT_PAUSED = 1U << 3,     /* recording was paused at the time */
    OBJECT_STALE = 1U << 4,      /* its frame had ended unnoticed, so there are no last contents to check */
};

/* Followed by the object's first `kept` bytes. Each one describes the object in full. */
struct object_record {
    struct timed_record timed;
    uint32_t object;
    uint32_t class_id;
    uint64_t address;
    uint32_t size;
    uint32_t kept;
    uint32_t step;  /* enum object_step */
    uint32_t flags; /* enum object_flag */
};

enum block_news {
    BLOCK_MISUSED = 1,     /* an access_record follows */
    BLOCK_FREED = 2,       /* an `unwatch` event, for a block that was misused while it lived */
    BLOCK_FREED_AGAIN = 3, /* an `unwatch` event for a double free */
};

/* Who allocated or freed a block. All zeros if nobody has, or an object_record says so. */
struct block_call {
    uint32_t stack;
    uint32_t pid;
    uint32_t tid;
};

/* Under OPTION_MISUSE a heap block has no object_record. One of these describes it in full whenever there is news. */
struct block_record {
    struct timed_record timed;
    uint32_t object;
    uint32_t class_id;
    uint64_t address;
    uint32_t size;
    uint32_t news; /* enum block_news */
    struct block_call allocated;
    struct block_call freed;
};

/* This thread enters a system call that may write these bytes at any moment until its RECORD_PENDING_WRITES_END. A
 * change that others see there meanwhile is attributed to that call, if its access_record turns out to cover it. */
struct pending_write_record {
    struct timed_record timed;
    uint32_t object;
    uint32_t length;
    uint32_t offset;
    uint32_t tid; /* whose call it is, if not this thread's: the object is younger than the call */
    /* Earlier releases end the record here. */
    uint32_t via; /* the call's number */
    uint32_t reserved;
};

/* The thread's system call is over and logged. Earlier releases have a bare timed_record. */
struct pending_writes_end_record {
    struct timed_record timed;
    uint64_t start; /* all that the call wrote lies between these addresses */
    uint64_t end;
};

/* Another thread carries on in this chunk. */
struct thread_record {
    struct timed_record timed;
    uint32_t pid;
    uint32_t tid;
};

/* In a Go program: the thread's records from here on are that goroutine's. It is said again in each chunk. */
struct goroutine_record {
    struct timed_record timed;
    uint64_t id; /* 0 for none */
};

/* `child_space` starts with every object of this space, under the same ids and with their present contents.
 * If the fork then failed, no process_meta names that space, and a second record says so. */
struct fork_record {
    struct timed_record timed;
    uint32_t child_space;
    uint32_t failed; /* 1 in the second record */
};

struct mark_record {
    struct timed_record timed;
    char label[]; /* NUL-terminated */
};

enum signal_flag {
    SIGNAL_CAUGHT = 1U << 0,   /* the record is of the moment before the program's own handler ran */
    SIGNAL_FOLLOWED = 1U << 1, /* the process went on, so this is not its last event */
};

struct signal_record {
    struct timed_record timed;
    int32_t number;
    int32_t code;
    uint64_t address;     /* of a fault */
    uint64_t flags;       /* enum signal_flag. Release 0.1.0 wrote no more than what is above */
    uint64_t registers[]; /* enum crash_register; none under --no-values */
};

struct probe_record {
    struct timed_record timed;
    uint32_t point;
    uint16_t count;
    uint16_t unreadable; /* a bit for each argument that pointed at unmapped memory */
    uint64_t args[];     /* extended to 64 bits by their sign */
};

/* Where arguments and results travel. Each area is a row of 8-byte words. */
enum word_area {
    AREA_INTEGER = 0, /* rdi, rsi, rdx, rcx, r8 and r9; at a return, rax and rdx */
    AREA_VECTOR = 1,  /* two words for each register from xmm0 on */
    AREA_X87 = 2,     /* two words each for st0 and st1 */
    AREA_MEMORY = 3,  /* the stack above the return address; at a return, what rax points to */
    AREA_COUNT
};

#define AREA_MAX_WORDS 128U

/* It follows a call_record or a return_record where the function's prototype calls for more than those hold. */
struct extra_words {
    uint16_t counts[AREA_COUNT];
    uint64_t words[]; /* the first ones of each area in turn, without the integer registers of the record itself */
};

struct call_record {
    struct timed_record timed;
    uint32_t point;
    uint32_t reserved;
    uint64_t args[6]; /* the integer argument registers */
};

struct return_record {
    struct timed_record timed;
    uint32_t point;
    uint32_t unwound; /* 1: left by longjmp or an exception, so there is no result */
    uint64_t result;
    uint64_t called; /* the call_record's time */
};

#define IO_UNKNOWN UINT64_MAX

/* Timed at the call's entry, or just after the thread's last record if that is later. */
struct io_record {
    struct timed_record timed;
    uint16_t number;
    uint16_t late;   /* 1: it is timed at the call's return instead, and `other_end` is its entry */
    uint32_t object; /* the watched object that holds the buffer, or 0 */
    uint64_t args[6];
    int64_t result;
    uint64_t file_offset; /* or IO_UNKNOWN */
    uint64_t length;      /* as asked for, or IO_UNKNOWN */
    uint64_t other_end;   /* ticks: when it returned */
    char paths[];         /* two NUL-terminated strings: the file, and a rename's target; either may be empty */
};

struct kernel_record {
    struct timed_record timed;
    uint32_t pid;
    uint32_t tid;
    /* NUL-terminated strings: "system:event"; then for each field its name, and its value behind a letter: 'n' for a
     * decimal number, 's' for text. An empty name ends the list. */
    char strings[];
};

#endif
