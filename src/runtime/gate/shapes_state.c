#include "runtime/gate/shapes_state.h"

#include "runtime/arch/sys.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/socket.h>

bool descriptor_is_open(int descriptor)
{
    const int64_t flags = SYS(fcntl, descriptor, F_GETFL);
    return flags >= 0 && (flags & O_PATH) == 0;
}

bool descriptor_is_writable(int descriptor)
{
    return (SYS(fcntl, descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

static int socket_option(int descriptor, int option)
{
    int value = -1;
    socklen_t size = sizeof value;
    return SYS(getsockopt, descriptor, SOL_SOCKET, option, &value, &size) == 0 ? value : -1;
}

bool descriptor_is_tcp(int descriptor)
{
    int protocol = socket_option(descriptor, SO_PROTOCOL);
    return (protocol == IPPROTO_TCP || protocol == IPPROTO_MPTCP) && socket_option(descriptor, SO_TYPE) == SOCK_STREAM;
}

bool descriptor_is_ipv6(int descriptor)
{
    return socket_option(descriptor, SO_DOMAIN) == AF_INET6;
}

/* Within the table, select refuses a descriptor, counts it or clears its bit. Past the table it does none of these.
 * /proc has the size too, but opening a file there could enlarge the table. */
static bool table_has_word(uint64_t *set, uint32_t word)
{
    int64_t result;
    do {
        uint64_t no_time[2] = {0, 0};
        set[word] = 1;
        result = SYS(select, word * 64 + 1, NULL, NULL, set, no_time);
    } while (result == -EINTR);
    const bool is_ignored = result == 0 && set[word] == 1;
    set[word] = 0;
    return !is_ignored;
}

uint32_t descriptor_table_words(uint32_t most)
{
    if (most == 1 || descriptor_is_open((int)(most - 1) * 64))
        return most;
    const size_t size = most * sizeof(uint64_t);
    const int64_t set = sys_mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (sys_failed(set))
        return most;
    uint32_t least = 1;
    while (least < most) {
        const uint32_t word = (uint32_t)min_u64(least + (most - least) / 2, 2 * (uint64_t)least - 1);
        if (table_has_word((uint64_t *)set, word))
            least = word + 1;
        else
            most = word;
    }
    SYS(munmap, set, size);
    return least;
}

uint64_t semaphore_count(int set)
{
    /* Unlike IPC_STAT, this needs no right to read the set. */
    struct semid_ds status = {0};
    return SYS(semctl, set, 0, SEM_STAT_ANY, &status) == set ? status.sem_nsems : 0;
}

bool sched_getattr_clears_room(void)
{
    uint64_t room[32];
    room[COUNT_OF(room) - 1] = 1;
    return SYS(sched_getattr, 0, room, sizeof room, 0) == 0 && room[COUNT_OF(room) - 1] == 0;
}

uint64_t queue_message_limit(void)
{
    struct msginfo limits = {0};
    return SYS(msgctl, 0, IPC_INFO, &limits) >= 0 ? (uint64_t)limits.msgmax : INT32_MAX;
}

uint64_t cpu_mask_size(void)
{
    enum { MOST_PROCESSORS = 8192 };
    uint8_t mask[MOST_PROCESSORS / 8];
    const int64_t size = SYS(sched_getaffinity, 0, sizeof mask, mask);
    return size > 0 ? (uint64_t)size : sizeof mask;
}
