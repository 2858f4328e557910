#include "runtime/sync/channels.h"

#include "runtime/base/proc_file.h"
#include "runtime/base/text.h"
#include "runtime/guard/program_memory.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <sys/un.h>

#define KNOWN_SLOTS 16384U

/* The two ends of a named Unix socket are told apart, because all of a server's connections have one key. */
enum kind {
    KIND_UNKNOWN,
    KIND_OTHER,
    KIND_PIPE,
    KIND_EVENTFD,
    KIND_SIGNALFD,
    KIND_NETWORK,
    KIND_UNIX,
    KIND_ONE_END,
    KIND_OTHER_END
};

/* It fits in a word, so that it needs no lock. */
union description {
    struct {
        uint64_t hash : 44;
        uint64_t kind : 4;   /* enum kind */
        uint64_t round : 16; /* the descriptor divided by KNOWN_SLOTS */
    };
    uint64_t word;
};

LARGE_STATIC static _Atomic uint64_t known[KNOWN_SLOTS];

static union description described(enum kind kind, uint64_t first, uint64_t second)
{
    return (union description){.hash = hash_mix(hash_mix(1, first), second), .kind = kind};
}

static uint64_t key_with(uint64_t hash, bool is_reversed)
{
    return key_hashed(PRIMITIVE_SOCKET, hash, is_reversed);
}

union socket_name {
    struct sockaddr_in network; /* IPv6 has its port in the same place */
    struct sockaddr_un local;
};

/* 0 for a Unix socket without a name. The address of a network socket is left out, since a listener may have none. */
static uint64_t hash_of_name(const union socket_name *name, size_t length)
{
    if (name->local.sun_family != AF_UNIX) {
        return name->network.sin_port;
    }
    uint64_t hash = 0;
    const char *path = name->local.sun_path;
    const size_t size = min_u64(length, sizeof *name) - min_u64(length, offsetof(struct sockaddr_un, sun_path));
    /* A path may be relative at one end, so only its last part counts. An abstract name starts with a NUL. */
    for (size_t i = 0; i < size && (path[i] != '\0' || path[0] == '\0'); i++) {
        hash = path[i] == '/' ? 0 : hash_mix(hash + 1, (uint8_t)path[i]);
    }
    return hash;
}

uint64_t channel_key_of_listener(uintptr_t address, uint32_t length)
{
    union socket_name name = {0};
    const size_t got = program_read(&name, address, min_u64(length, sizeof name));
    return key_with(described(KIND_UNIX, hash_of_name(&name, got), 0).hash, false);
}

static uint32_t socket_option(uint32_t descriptor, int option)
{
    uint32_t value = 0;
    socklen_t length = sizeof value;
    SYS(getsockopt, descriptor, SOL_SOCKET, option, &value, &length);
    return value;
}

static union description describe_socket(uint32_t descriptor)
{
    union socket_name own = {0};
    union socket_name peer = {0};
    socklen_t own_length = sizeof own;
    socklen_t peer_length = sizeof peer;
    SYS(getsockname, descriptor, &own, &own_length);
    const sa_family_t family = own.local.sun_family;
    if (family != AF_UNIX && family != AF_INET && family != AF_INET6) {
        return described(KIND_OTHER, 0, 0);
    }
    bool is_connected = SYS(getpeername, descriptor, &peer, &peer_length) == 0;
    if (!is_connected && family != AF_UNIX) {
        /* This also answers while a connection is being made, and after it was reset. */
        peer_length = sizeof peer.network;
        is_connected = SYS(getsockopt, descriptor, SOL_SOCKET, SO_PEERNAME, &peer, &peer_length) == 0;
    }
    const enum kind kind = family == AF_UNIX ? KIND_UNIX : KIND_NETWORK;
    const uint64_t here = hash_of_name(&own, own_length);
    const uint64_t there = is_connected ? hash_of_name(&peer, peer_length) : 0;
    if (is_connected && (here | there) == 0) {
        /* All that the ends of a socketpair have in common is the process that made them. */
        return described(kind, socket_option(descriptor, SO_PEERCRED), UINT64_MAX);
    }
    if (socket_option(descriptor, SO_TYPE) == SOCK_DGRAM) {
        return described(kind, kind, UINT64_MAX - 1);
    }
    if (!is_connected) {
        return described(here != 0 ? kind : KIND_OTHER, here, 0);
    }
    return described(kind == KIND_NETWORK || here == there ? kind
                     : here < there                        ? KIND_ONE_END
                                                           : KIND_OTHER_END,
                     min_u64(here, there), max_u64(here, there));
}

static void read_info(int file, void *argument)
{
    char text[256];
    const int64_t got = SYS(read, file, text, sizeof text - 1);
    text[got > 0 ? got : 0] = '\0';
    for (const char *at = text; *at != '\0'; at++) {
        const char *id = text_after(at, "eventfd-id: ");
        if (id != NULL) {
            *(union description *)argument = described(KIND_EVENTFD, text_number(&id, 10), KIND_EVENTFD);
        } else if (text_after(at, "sigmask:") != NULL) {
            *(union description *)argument = described(KIND_SIGNALFD, 0, 0);
        }
    }
}

/* They all share one inode, so only /proc tells them apart. Without it, they all count as one eventfd. */
static union description describe_anonymous(uint32_t descriptor)
{
    char path[48];
    text_format(path, sizeof path, "/proc/thread-self/fdinfo/%u", descriptor);
    union description description = described(KIND_OTHER, 0, 0);
    return proc_file_use(path, O_RDONLY, read_info, &description) ? description : described(KIND_EVENTFD, 0, 0);
}

static union description describe(uint32_t descriptor)
{
    struct stat status = {0};
    if (SYS(fstat, descriptor, &status) != 0) {
        return (union description){.kind = KIND_UNKNOWN};
    }
    return S_ISFIFO(status.st_mode)         ? described(KIND_PIPE, status.st_dev, status.st_ino)
           : S_ISSOCK(status.st_mode)       ? describe_socket(descriptor)
           : (status.st_mode & S_IFMT) == 0 ? describe_anonymous(descriptor)
                                            : described(KIND_OTHER, 0, 0);
}

struct channel channel_of(const struct thread *thread, uint32_t descriptor, enum direction direction)
{
    static const uint8_t primitives[] = {
        [KIND_PIPE] = PRIMITIVE_PIPE,       [KIND_EVENTFD] = PRIMITIVE_EVENTFD, [KIND_SIGNALFD] = PRIMITIVE_SIGNAL,
        [KIND_NETWORK] = PRIMITIVE_SOCKET,  [KIND_UNIX] = PRIMITIVE_SOCKET,     [KIND_ONE_END] = PRIMITIVE_SOCKET,
        [KIND_OTHER_END] = PRIMITIVE_SOCKET};
    /* A child of vfork has descriptors of its own. */
    const bool remembers = !thread->process->shares_parents_memory;
    _Atomic uint64_t *slot = &known[descriptor % KNOWN_SLOTS];
    union description description = {.word = remembers ? *slot : 0};
    if (description.kind == KIND_UNKNOWN || description.round != descriptor / KNOWN_SLOTS) {
        description = describe(descriptor);
        description.round = (uint16_t)(descriptor / KNOWN_SLOTS);
        if (remembers) {
            *slot = description.word;
        }
    }
    const enum kind kind = description.kind;
    const bool is_reversed = kind >= KIND_ONE_END && (kind == KIND_ONE_END) == (direction == SENDING);
    return (struct channel){{.key = kind == KIND_SIGNALFD ? key_of_signals() : key_with(description.hash, is_reversed),
                             .address = kind == KIND_SIGNALFD ? 0 : descriptor,
                             .primitive = primitives[kind]},
                            kind == KIND_NETWORK};
}

void channels_forget(uint32_t first, uint32_t last)
{
    for (uint64_t descriptor = first; descriptor <= last && descriptor - first < KNOWN_SLOTS; descriptor++) {
        if (known[descriptor % KNOWN_SLOTS] != 0) {
            known[descriptor % KNOWN_SLOTS] = 0;
        }
    }
}
