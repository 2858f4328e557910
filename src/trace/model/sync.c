#include "trace/model/sync.h"

#include "base/text.h"
#include "trace/model/event.h"

#include <string.h>

#define DETAIL(text)                                                                                                   \
    {                                                                                                                  \
        .name = (text), .file_offset = IO_UNKNOWN, .length = IO_UNKNOWN                                                \
    }

static const struct event_detail details[SYNC_OPERATION_COUNT] = {
    [SYNC_LOCK] = DETAIL("lock"),
    [SYNC_UNLOCK] = DETAIL("unlock"),
    [SYNC_READ_LOCK] = DETAIL("read_lock"),
    [SYNC_READ_UNLOCK] = DETAIL("read_unlock"),
    [SYNC_RELEASE] = DETAIL("release"),
    [SYNC_ACQUIRE] = DETAIL("acquire"),
    [SYNC_EXCHANGE] = DETAIL("exchange"),
    [SYNC_RESET] = DETAIL("reset"),
    [SYNC_ARRIVE] = DETAIL("arrive"),
    [SYNC_DEPART] = DETAIL("depart"),
    [SYNC_CREATE] = DETAIL("create"),
    [SYNC_START] = DETAIL("start"),
    [SYNC_END] = DETAIL("end"),
    [SYNC_JOIN] = DETAIL("join"),
    [SYNC_CATCH_UP] = DETAIL("catch_up"),
    [SYNC_RESUME] = DETAIL("resume"),
    [SYNC_FOUND] = DETAIL("found"),
    [SYNC_LOST] = DETAIL("lost"),
    [SYNC_STALL] = DETAIL("stall"),
};

const struct event_detail *sync_detail(enum sync_operation operation)
{
    return &details[operation];
}

const char *sync_primitive_name(enum sync_primitive primitive)
{
    static const char *const names[PRIMITIVE_COUNT] = {
        [PRIMITIVE_NONE] = "none",
        [PRIMITIVE_MUTEX] = "mutex",
        [PRIMITIVE_SPIN_LOCK] = "spin_lock",
        [PRIMITIVE_RWLOCK] = "rwlock",
        [PRIMITIVE_STREAM] = "stream",
        [PRIMITIVE_CONDITION] = "condition",
        [PRIMITIVE_BARRIER] = "barrier",
        [PRIMITIVE_SEMAPHORE] = "semaphore",
        [PRIMITIVE_ONCE] = "once",
        [PRIMITIVE_GUARD] = "guard",
        [PRIMITIVE_FUTEX] = "futex",
        [PRIMITIVE_OPENMP] = "openmp",
        [PRIMITIVE_THREAD] = "thread",
        [PRIMITIVE_PROCESS] = "process",
        [PRIMITIVE_PIPE] = "pipe",
        [PRIMITIVE_SOCKET] = "socket",
        [PRIMITIVE_EVENTFD] = "eventfd",
        [PRIMITIVE_EPOLL] = "epoll",
        [PRIMITIVE_FILE_LOCK] = "file_lock",
        [PRIMITIVE_MESSAGE_QUEUE] = "message_queue",
        [PRIMITIVE_SEMAPHORE_SET] = "semaphore_set",
        [PRIMITIVE_SIGNAL] = "signal",
    };
    return names[primitive];
}

void sync_append_name(GString *out, const struct sync *sync)
{
    if (sync->name != NULL) {
        text_add(out, sync->name);
    } else if (primitive_is_in_memory(sync->primitive)) {
        text_address(out, sync->address);
    } else {
        text_unsigned(out, sync->address);
    }
}

struct held_locks *held_locks_copy(const struct held_locks *held)
{
    if (held == NULL) {
        return NULL;
    }
    size_t size = sizeof *held + held->count * sizeof *held->locks;
    for (uint32_t i = 0; i < held->count; i++) {
        size += held->locks[i].name != NULL ? strlen(held->locks[i].name) + 1 : 0;
    }
    struct held_locks *copy = g_malloc(size);
    struct sync *locks = (struct sync *)(copy + 1);
    char *names = (char *)(locks + held->count);
    for (uint32_t i = 0; i < held->count; i++) {
        locks[i] = held->locks[i];
        if (locks[i].name != NULL) {
            locks[i].name = names;
            names = g_stpcpy(names, held->locks[i].name) + 1;
        }
    }
    *copy = (struct held_locks){held->count, locks};
    return copy;
}

uint64_t held_locks_hash(const struct held_locks *held)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; held != NULL && i < held->count; i++) {
        uint64_t term = (held->locks[i].key + 1) * UINT64_C(0x9e3779b97f4a7c15);
        term = (term ^ term >> 32 ^ held->locks[i].operation) * UINT64_C(0xd6e8feb86659fd93);
        hash += term ^ term >> 32;
    }
    return hash;
}
