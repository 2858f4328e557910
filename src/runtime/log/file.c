#include "runtime/log/file.h"

#include "format/writer.h"
#include "kernel/constants.h"
#include "runtime/arch/sys.h"
#include "runtime/base/memory.h"
#include "runtime/base/runtime.h"
#include "runtime/base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <time.h>

#define SMALLEST_CAPACITY (UINT64_C(1) << 20)
#define IN_THE_WAY "not recording: %s is in the way; set " TRACE_ENV_OUTPUT " to another file"

/* The address is "token:secret:path", with the first two in hex. */
LARGE_STATIC static char address_text[sizeof "0123456789abcdef:0123456789abcdef:" + PATH_MAX];
static const char *file_path;
static uint64_t file_inode;
static uint64_t mapped_size;

bool trace_host_reserve(void *start, size_t size)
{
    /* Before Linux 5.14 there is no such advice. */
    const int64_t result = SYS(madvise, start, size, KERNEL_MADV_POPULATE_WRITE);
    return result == 0 || result == -EINVAL;
}

static uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    SYS(clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

struct clock_pair trace_host_clock(void)
{
    const uint64_t before = cpu_ticks();
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);
    return (struct clock_pair){.ticks = before + (cpu_ticks() - before) / 2, .monotonic_ns = now};
}

static struct trace_header *map(int descriptor, uint64_t size)
{
    const int64_t start = sys_mmap(memory_far_address(size), size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor);
    if (sys_failed(start)) {
        return NULL;
    }
    mapped_size = size;
    SYS(madvise, start, size, MADV_DONTDUMP);
    /* Read-ahead in the sparse file would cost a short process more than all its records. */
    SYS(madvise, start, min_u64(size, SMALLEST_CAPACITY), MADV_RANDOM);
    return (struct trace_header *)start;
}

/* With huge pages, a long trace costs a quarter as much to fill. A ring gets none, since it must stay as small as it
 * was asked to be. */
static void prefer_huge_pages(struct trace_header *trace)
{
    if (trace->config.ring_size == 0 && trace->capacity > HUGE_PAGE_BYTES) {
        SYS(madvise, trace_at(trace, HUGE_PAGE_BYTES), trace->capacity - HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    }
}

static void remember(const struct trace_header *trace, const char *path)
{
    size_t length = text_format(address_text, sizeof address_text, "%016lx:%016lx:", trace->token, trace->secret);
    file_path = address_text + length;
    if (path[0] != '/' && SYS(getcwd, file_path, PATH_MAX) > 0) {
        length = strlen(address_text);
        address_text[length++] = '/';
    }
    text_format(address_text + length, sizeof address_text - length, "%s", path);
}

/* Maps the trace open on a descriptor, which stays open. */
static struct trace_header *trace_file_map(int descriptor, const char *path)
{
    struct {
        char magic[sizeof TRACE_MAGIC];
        uint32_t version;
        uint32_t layout;
        uint64_t capacity;
    } start = {0};
    struct stat status = {0};
    SYS(pread64, descriptor, &start, sizeof start, 0);
    SYS(fstat, descriptor, &status);
    if (memcmp(start.magic, TRACE_MAGIC, sizeof TRACE_MAGIC) != 0 ||
        !trace_version_is_known(start.version, start.layout) || start.layout != LAYOUT_RAW ||
        start.capacity > (uint64_t)status.st_size) {
        return NULL;
    }
    struct trace_header *trace = map(descriptor, start.capacity);
    if (trace != NULL) {
        prefer_huge_pages(trace);
        file_inode = status.st_ino;
        remember(trace, path);
    }
    return trace;
}

static int receive_descriptor(int64_t connection)
{
    char byte;
    struct iovec data = {.iov_base = &byte, .iov_len = 1};
    struct {
        _Alignas(struct cmsghdr) char header[CMSG_LEN(0)];
        int descriptor;
    } control = {.descriptor = -1};
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    SYS(recvmsg, connection, &message, MSG_CMSG_CLOEXEC);
    return control.descriptor;
}

static int ask_recorder(uint64_t token, uint64_t secret)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    const size_t length = text_format(name.sun_path + 1, sizeof name.sun_path - 1, TRACE_SOCKET_PREFIX "%016lx", token);
    const int64_t connection = SYS(socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int descriptor = -1;
    if (SYS(connect, connection, &name, offsetof(struct sockaddr_un, sun_path) + 1 + length) == 0 &&
        SYS(sendto, connection, &secret, sizeof secret, MSG_NOSIGNAL) == sizeof secret) {
        descriptor = receive_descriptor(connection);
    }
    SYS(close, connection);
    return descriptor;
}

static struct trace_header *map_and_close(int descriptor, const char *path)
{
    struct trace_header *trace = descriptor >= 0 ? trace_file_map(descriptor, path) : NULL;
    SYS(close, descriptor);
    return trace;
}

struct trace_header *trace_file_join(const char *address)
{
    uint64_t token = 0;
    uint64_t secret = 0;
    if (address[0] != '/') {
        token = text_number(&address, 16);
        address += *address == ':';
        secret = text_number(&address, 16);
        address += *address == ':';
    }
    struct trace_header *trace = map_and_close((int)SYS(open, address, O_RDWR | O_CLOEXEC), address);
    if (trace != NULL && token != 0 && trace->token != token) {
        /* The file at that path now belongs to a later recording. */
        memory_unmap(trace, trace->capacity);
        trace = NULL;
    }
    return trace != NULL || token == 0 ? trace : map_and_close(ask_recorder(token, secret), address);
}

enum occupant { OCCUPANT_NONE, OCCUPANT_EMPTY_TRACE, OCCUPANT_TRACE, OCCUPANT_OTHER };

/* Every event has an object or a stack. A sealed trace cannot be looked into here. */
static bool is_empty_raw_trace(int64_t descriptor)
{
    uint32_t layout = LAYOUT_SEALED;
    uint32_t objects = 1;
    uint32_t stacks = 1;
    SYS(pread64, descriptor, &layout, sizeof layout, offsetof(struct trace_header, layout));
    SYS(pread64, descriptor, &objects, sizeof objects, offsetof(struct trace_header, last_object));
    SYS(pread64, descriptor, &stacks, sizeof stacks, offsetof(struct trace_header, last_stack));
    return layout == LAYOUT_RAW && objects == 0 && stacks == 0;
}

static enum occupant occupant_of(const char *path)
{
    const int64_t descriptor = SYS(open, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return descriptor == -EACCES && SYS(access, path, F_OK) == 0 ? OCCUPANT_OTHER : OCCUPANT_NONE;
    }
    char magic[sizeof TRACE_MAGIC] = "";
    const int64_t got = SYS(read, descriptor, magic, sizeof magic);
    struct stat status = {0};
    SYS(fstat, descriptor, &status);
    const bool is_empty = is_empty_raw_trace(descriptor);
    SYS(close, descriptor);
    if (!S_ISREG(status.st_mode) || (got != 0 && memcmp(magic, TRACE_MAGIC, sizeof magic) != 0)) {
        return OCCUPANT_OTHER;
    }
    if (got == 0) {
        return OCCUPANT_NONE;
    }
    return is_empty ? OCCUPANT_EMPTY_TRACE : OCCUPANT_TRACE;
}

/* Renames the new trace to `path`. An earlier trace there becomes PATH.old, unless it is empty and would replace one
 * that is not. */
static bool take_name(const char *fresh, const char *path, enum occupant occupant)
{
    char aside[PATH_MAX];
    text_format(aside, sizeof aside, "%s.old", path);
    const bool moves =
        occupant == OCCUPANT_TRACE || (occupant == OCCUPANT_EMPTY_TRACE && occupant_of(aside) < OCCUPANT_TRACE);
    return (!moves || SYS(rename, path, aside) == 0) && SYS(rename, fresh, path) == 0;
}

static struct trace_header *size_and_map(int descriptor, uint64_t *capacity)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    SYS(getrlimit, RLIMIT_FSIZE, &limit);
    for (*capacity = page_floor(min_u64(TRACE_DEFAULT_MAX_SIZE, limit.rlim_cur));; *capacity /= 8) {
        struct trace_header *trace = SYS(ftruncate, descriptor, *capacity) == 0 ? map(descriptor, *capacity) : NULL;
        if (trace != NULL || *capacity <= SMALLEST_CAPACITY) {
            return trace;
        }
    }
}

static void note_host(struct trace_header *trace)
{
    struct utsname system = {0};
    struct run_meta *record = trace_begin_meta(trace, sizeof *record + sizeof system.nodename);
    if (record != NULL) {
        SYS(uname, &system);
        record->what = RUN_HOST;
        text_format(record->text, sizeof system.nodename, "%s", system.nodename);
        trace_publish_meta(record, META_RUN);
    }
}

struct trace_header *trace_file_create(const char *path)
{
    static const struct trace_config config = {.depth = TRACE_DEFAULT_DEPTH, .alloc_max = UINT64_MAX};
    const enum occupant occupant = occupant_of(path);
    if (occupant == OCCUPANT_OTHER) {
        complain(IN_THE_WAY, path);
        return NULL;
    }
    /* The file is created under a temporary name, so that a failure leaves an earlier trace in place. */
    char fresh[PATH_MAX];
    text_format(fresh, sizeof fresh, "%s.%u", path, (unsigned)SYS(getpid));
    const int descriptor = (int)SYS(open, fresh, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0) {
        complain("not recording: cannot create %s (error %u); set " TRACE_ENV_OUTPUT " to a writable place", path,
                 (unsigned)-descriptor);
        return NULL;
    }
    uint64_t capacity;
    struct trace_header *trace = size_and_map(descriptor, &capacity);
    struct stat status = {0};
    SYS(fstat, descriptor, &status);
    SYS(close, descriptor);
    if (trace == NULL || !trace_init(trace, capacity, &config)) {
        complain("not recording: no room for %s; free some space, or raise `ulimit -f` and `ulimit -v`", path);
        SYS(unlink, fresh);
        return NULL;
    }
    if (!take_name(fresh, path, occupant)) {
        complain(IN_THE_WAY, path);
        SYS(unlink, fresh);
        trace_file_unmap(trace);
        return NULL;
    }
    trace->started_realtime_ns = clock_ns(CLOCK_REALTIME);
    trace->token = trace->started.ticks;
    note_host(trace);
    file_inode = status.st_ino;
    remember(trace, path);
    return trace;
}

bool trace_file_lies_in(uintptr_t start, uintptr_t end)
{
    const uintptr_t trace = (uintptr_t)runtime.trace;
    return trace != 0 && start < trace + mapped_size && end > trace;
}

void trace_file_unmap(struct trace_header *trace)
{
    memory_unmap(trace, mapped_size);
}

const char *trace_file_address(void)
{
    return address_text;
}

void trace_file_finish(struct trace_header *trace)
{
    trace->capacity = trace->end;
    trace->finished = 1;
    struct stat status = {0};
    if (SYS(stat, file_path, &status) == 0 && status.st_ino == file_inode) {
        SYS(truncate, file_path, trace->end);
    }
}
