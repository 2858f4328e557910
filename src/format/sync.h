/* Synchronisation, as --locks records it. Raw and sealed traces store these numbers. */
#ifndef ICHNAEA_FORMAT_SYNC_H
#define ICHNAEA_FORMAT_SYNC_H

#include "format/records.h"

/* What orders another thread's work is timed before it takes effect, and what is ordered by it afterwards. Attempts
 * that fail, and the inner turns of a recursive lock, are left out. */
enum sync_operation {
    SYNC_LOCK = 0,
    SYNC_UNLOCK = 1, /* perhaps of a lock that another thread took, or that was taken before the recording began */
    SYNC_READ_LOCK = 2,
    SYNC_READ_UNLOCK = 3,
    SYNC_RELEASE = 4, /* the thread's past comes before every later acquire of the key */
    SYNC_ACQUIRE = 5,
    SYNC_EXCHANGE = 6, /* an acquire and a release in one */
    SYNC_RESET = 7,    /* it is initialised or destroyed, so earlier releases count no more */
    SYNC_ARRIVE = 8,   /* at a barrier */
    SYNC_DEPART = 9,
    SYNC_CREATE = 10,   /* a thread or a process, unless that fails. The key is used only once more */
    SYNC_START = 11,    /* the first event of that thread or process */
    SYNC_END = 12,      /* the thread's last event, and a release */
    SYNC_JOIN = 13,     /* of a thread, an acquire of its end's key. Of a process, all its threads' past comes before */
    SYNC_CATCH_UP = 14, /* the thread may have acquired anything: it was waiting at the attach, or an owner has died */
    SYNC_RESUME = 15,   /* recording goes on after a pause, in which any threads may have synchronised */
    SYNC_FOUND = 16,    /* a word of the program's own is watched from now on. It may have ordered events before */
    SYNC_LOST = 17,     /* that word is watched no longer */
    SYNC_STALL = 18,    /* --stall begins to hold back the thread's next access */
    SYNC_OPERATION_COUNT
};

enum sync_primitive {
    PRIMITIVE_NONE = 0, /* the operation has no operand */
    PRIMITIVE_MUTEX = 1,
    PRIMITIVE_SPIN_LOCK = 2,
    PRIMITIVE_RWLOCK = 3,
    PRIMITIVE_STREAM = 4, /* flockfile */
    PRIMITIVE_CONDITION = 5,
    PRIMITIVE_BARRIER = 6,
    PRIMITIVE_SEMAPHORE = 7,
    PRIMITIVE_ONCE = 8,
    PRIMITIVE_GUARD = 9, /* of a C++ static local */
    PRIMITIVE_FUTEX = 10,
    PRIMITIVE_OPENMP = 11, /* a lock; or a team or the tasks, which go by the address of a function */
    /* From here on, an address is a number: an id, a descriptor or a signal. */
    PRIMITIVE_THREAD = 12,  /* the creator's id at its start, its own at its end, or else 0 */
    PRIMITIVE_PROCESS = 13, /* the parent's id at its start, its own at a join, or else 0 */
    PRIMITIVE_PIPE = 14,
    PRIMITIVE_SOCKET = 15,
    PRIMITIVE_EVENTFD = 16,
    PRIMITIVE_EPOLL = 17,
    PRIMITIVE_FILE_LOCK = 18,
    PRIMITIVE_MESSAGE_QUEUE = 19,
    PRIMITIVE_SEMAPHORE_SET = 20,
    PRIMITIVE_SIGNAL = 21,
    PRIMITIVE_COUNT
};

static inline bool primitive_is_in_memory(enum sync_primitive primitive)
{
    return primitive != PRIMITIVE_NONE && primitive < PRIMITIVE_THREAD;
}

/* The key of something in private memory. Addresses have 47 bits, and all other keys have the top bit. */
static inline uint64_t sync_private_key(uint32_t space, uint64_t address)
{
    return address | (uint64_t)(uint16_t)space << 47;
}

#define SYNC_KEY_HASHED (UINT64_C(1) << 63)
#define SYNC_MOST_HELD 48U

struct sync_operand {
    uint64_t key; /* the same for one thing in every process */
    uint64_t address;
    uint32_t object;   /* a watched object that it lies in, or 0 */
    uint32_t offset;   /* in that object */
    uint8_t primitive; /* enum sync_primitive */
    uint8_t operation; /* enum sync_operation */
    uint16_t reserved[3];
};

struct sync_record {
    struct timed_record timed;
    struct sync_operand operand;
};

/* No event: all the locks that the thread holds, for when the records that took them may be missing. */
struct held_locks_record {
    struct timed_record timed;
    struct sync_operand locks[]; /* as many as the record's size holds */
};

#endif
