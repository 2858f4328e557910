#include "runtime/core/maps.h"

#include "kernel/constants.h"
#include "kernel/structs.h"
#include "runtime/core/sys.h"
#include "runtime/core/text.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>

#define QUERY_SHARED 8U
#define QUERY_PROTECTION 7U

enum { CACHED = 4 };

static _Atomic uint64_t generation = 1;
static struct {
    uint64_t generation;
    struct mapping mapping;
} cache[CACHED];

static void parse_line(const char *line, struct mapping *mapping)
{
    mapping->start = text_number(&line, 16);
    line++;
    mapping->end = text_number(&line, 16);
    mapping->protection =
        (line[1] == 'r' ? PROT_READ : 0) | (line[2] == 'w' ? PROT_WRITE : 0) | (line[3] == 'x' ? PROT_EXEC : 0);
    mapping->shared = line[4] == 's';
    line += sizeof " rwxp";
    mapping->file_offset = text_number(&line, 16);
    line++;
    mapping->device = text_number(&line, 16) << 32;
    line++;
    mapping->device |= text_number(&line, 16);
    line++;
    mapping->inode = text_number(&line, 10);
}

struct search {
    uintptr_t start;
    uintptr_t end;
    struct mapping mapping;
};

typedef bool line_test(const char *line, struct search *search);

/* Reads until a line passes the test. Long lines are cut off. */
static bool find_line(int64_t file, line_test *test, struct search *search)
{
    static char block[4096];
    char line[128] = "";
    size_t length = 0;

    for (int64_t got = SYS(read, file, block, sizeof block); got > 0; got = SYS(read, file, block, sizeof block)) {
        for (int64_t i = 0; i < got; i++) {
            if (block[i] != '\n') {
                line[length] = block[i];
                length += length < sizeof line - 2;
                continue;
            }
            line[length] = '\0';
            length = 0;
            if (test(line, search)) {
                return true;
            }
        }
    }
    return false;
}

static bool ends_beyond_start(const char *line, struct search *search)
{
    parse_line(line, &search->mapping);
    return search->start < search->mapping.end;
}

static bool find_in_text(int64_t file, uintptr_t address, struct mapping *mapping)
{
    struct search search = {.start = address};
    const bool found = find_line(file, ends_beyond_start, &search) && address >= search.mapping.start;
    *mapping = search.mapping;
    return found;
}

static bool find_in_proc(int64_t file, uintptr_t address, struct mapping *mapping)
{
    struct kernel_procmap_query query = {.size = sizeof query, .address = address};
    const int64_t result = SYS(ioctl, file, KERNEL_PROCMAP_QUERY, &query);
    if (result != 0) {
        return result != -ENOENT && find_in_text(file, address, mapping);
    }
    *mapping = (struct mapping){.start = query.start,
                                .end = query.end,
                                .file_offset = query.file_offset,
                                .device = (uint64_t)query.major << 32 | query.minor,
                                .inode = query.inode,
                                .protection = (int)(query.flags & QUERY_PROTECTION),
                                .shared = (query.flags & QUERY_SHARED) != 0};
    return true;
}

static bool find_by_trying(uintptr_t address, struct mapping *mapping)
{
    *mapping = (struct mapping){.start = page_floor(address), .end = page_floor(address) + PAGE_BYTES};
    if (SYS(madvise, mapping->start, PAGE_BYTES, KERNEL_MADV_POPULATE_READ) != 0) {
        return false;
    }
    const bool writable = SYS(madvise, mapping->start, PAGE_BYTES, KERNEL_MADV_POPULATE_WRITE) == 0;
    mapping->protection = PROT_READ | (writable ? PROT_WRITE : 0);
    return true;
}

bool maps_find(uintptr_t address, struct mapping *mapping)
{
    static unsigned oldest;
    const uint64_t now = generation;

    for (unsigned i = 0; i < CACHED; i++) {
        if (cache[i].generation == now && address >= cache[i].mapping.start && address < cache[i].mapping.end) {
            *mapping = cache[i].mapping;
            return true;
        }
    }
    /* /proc/self is empty once the first thread has ended. */
    const int64_t file = SYS(open, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return find_by_trying(address, mapping);
    }
    const bool found = find_in_proc(file, address, mapping);
    SYS(close, file);
    if (found) {
        oldest = (oldest + 1) % CACHED;
        cache[oldest].generation = now;
        cache[oldest].mapping = *mapping;
    }
    return found;
}

/* In smaps, a mapping's line is followed by its fields, whose names start with a capital. */
static bool shows_userfault(const char *line, struct search *search)
{
    if (line[0] < 'A' || line[0] > 'Z') {
        parse_line(line, &search->mapping);
        return false;
    }
    return search->mapping.start < search->end && search->mapping.end > search->start &&
           text_contains(line, "VmFlags:") &&
           (text_contains(line, " um") || text_contains(line, " uw") || text_contains(line, " ui"));
}

bool maps_may_have_userfault(uintptr_t start, uintptr_t end)
{
    const int64_t file = SYS(open, "/proc/thread-self/smaps", O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return true;
    }
    const bool found = find_line(file, shows_userfault, &(struct search){.start = start, .end = end});
    SYS(close, file);
    return found;
}

void maps_changed(void)
{
    generation++;
}
