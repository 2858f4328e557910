#include "runtime/base/maps.h"

#include "kernel/constants.h"
#include "kernel/structs.h"
#include "runtime/arch/sys.h"
#include "runtime/base/assertions.h"
#include "runtime/base/lock.h"
#include "runtime/base/maps_cache.h"
#include "runtime/base/memory.h"
#include "runtime/base/proc_file.h"
#include "runtime/base/text.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>

#define QUERY_SHARED 8U
#define QUERY_PROTECTION 7U

/* Where the kernel answers queries, a small cache is the faster. */
#define MOST_CACHED_ANSWERS 16U

static _Atomic uintptr_t code_start = UINTPTR_MAX;
static _Atomic uintptr_t code_end;
static uint64_t changes;
static bool lacks_queries;
static struct buffer listed; /* struct mapping: what the kernel has just said */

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
    bool found;
    unsigned traits;
};

typedef bool line_test(const char *line, struct search *search);

/* Reads until a line passes the test. Long lines are cut off. */
static bool find_line(int file, line_test *test, struct search *search)
{
    LARGE_STATIC static char block[4096];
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

static bool list_line(const char *line, struct search *search)
{
    struct mapping mapping = {0};
    parse_line(line, &mapping);
    if (search->start >= mapping.start && search->start < mapping.end) {
        search->found = true;
        search->mapping = mapping;
    }
    struct mapping *slot = buffer_extend(&listed, sizeof *slot);
    if (slot != NULL) {
        *slot = mapping;
    }
    return false;
}

static void find_in_proc(int file, void *argument)
{
    struct search *search = argument;
    struct kernel_procmap_query query = {.size = sizeof query, .address = search->start};
    const int64_t result = SYS(ioctl, file, KERNEL_PROCMAP_QUERY, &query);
    if (result != 0) {
        if (result != -ENOENT) {
            lacks_queries = true;
            find_line(file, list_line, search);
        }
        return;
    }
    search->found = true;
    search->mapping = (struct mapping){.start = query.start,
                                       .end = query.end,
                                       .file_offset = query.file_offset,
                                       .device = (uint64_t)query.major << 32 | query.minor,
                                       .inode = query.inode,
                                       .protection = (int)(query.flags & QUERY_PROTECTION),
                                       .shared = (query.flags & QUERY_SHARED) != 0};
}

static bool find_by_trying(uintptr_t address, struct mapping *mapping)
{
    const uintptr_t page = page_floor(address);
    *mapping = (struct mapping){.start = page, .end = page + PAGE_BYTES, .is_partial = true};
    if (SYS(madvise, page, PAGE_BYTES, KERNEL_MADV_POPULATE_READ) != 0) {
        return false;
    }
    const bool writable = SYS(madvise, page, PAGE_BYTES, KERNEL_MADV_POPULATE_WRITE) == 0;
    mapping->protection = PROT_READ | (writable ? PROT_WRITE : 0);
    /* mremap with an old size of 0 duplicates a shared mapping, and refuses a private one. */
    const int64_t second = SYS(mremap, page, 0, PAGE_BYTES, MREMAP_MAYMOVE);
    mapping->shared = second != -EINVAL;
    if (!sys_failed(second)) {
        SYS(munmap, second, PAGE_BYTES);
    }
    return true;
}

static void remember(const struct search *search)
{
    if (lacks_queries || maps_cache_count() >= MOST_CACHED_ANSWERS) {
        maps_cache_forget(0, UINTPTR_MAX);
    }
    for (size_t i = 0; i < listed.size / sizeof(struct mapping); i++) {
        maps_cache_add((const struct mapping *)listed.bytes + i);
    }
    if (search->found) {
        maps_cache_add(&search->mapping);
    }
}

bool maps_find(uintptr_t address, struct mapping *mapping)
{
    ASSERT(runtime_lock_is_held());
    leaf_lock();
    const uint64_t changes_before = changes;
    const bool is_cached = maps_cache_find(address, mapping);
    leaf_unlock();
    if (is_cached) {
        return true;
    }
    /* /proc/self is empty once the first thread has ended. */
    struct search search = {.start = address};
    listed.size = 0;
    if (!proc_file_use("/proc/thread-self/maps", O_RDONLY, find_in_proc, &search)) {
        return find_by_trying(address, mapping);
    }
    *mapping = search.mapping;
    leaf_lock();
    if (changes == changes_before) {
        remember(&search);
    }
    leaf_unlock();
    return search.found;
}

/* In smaps, a mapping's line is followed by its fields, whose names start with a capital. */
static bool collect_traits(const char *line, struct search *search)
{
    static const struct {
        char flag[4];
        enum mapping_trait trait;
    } flags[] = {{" um", MAPPING_USERFAULT}, {" uw", MAPPING_USERFAULT}, {" ui", MAPPING_USERFAULT},
                 {" lo", MAPPING_LOCKED},    {" dd", MAPPING_WITHHELD},  {" dc", MAPPING_WITHHELD},
                 {" wf", MAPPING_WITHHELD}};
    if (line[0] < 'A' || line[0] > 'Z') {
        parse_line(line, &search->mapping);
    } else if (search->mapping.end > search->start && text_after(line, "VmFlags:") != NULL) {
        for (size_t i = 0; i < COUNT_OF(flags); i++) {
            search->traits |= text_contains(line, flags[i].flag) ? flags[i].trait : 0U;
        }
    }
    return search->mapping.start >= search->end;
}

static void read_traits(int file, void *search)
{
    find_line(file, collect_traits, search);
}

unsigned maps_traits(uintptr_t start, uintptr_t end)
{
    ASSERT(runtime_lock_is_held());
    struct search search = {.start = start, .end = end};
    return proc_file_use("/proc/thread-self/smaps", O_RDONLY, read_traits, &search) ? search.traits : ~0U;
}

void maps_note_code(uintptr_t start, uintptr_t end)
{
    leaf_lock();
    code_start = min_u64(code_start, start);
    code_end = max_u64(code_end, end);
    leaf_unlock();
}

bool maps_may_be_code(uintptr_t address)
{
    return address >= code_start && address < code_end;
}

void maps_changed(uintptr_t start, uintptr_t end)
{
    leaf_lock();
    changes++;
    maps_cache_forget(start, end);
    leaf_unlock();
}

void maps_protected(uintptr_t start, uintptr_t end, int protection)
{
    leaf_lock();
    changes++;
    maps_cache_protect(start, end, protection & (PROT_READ | PROT_WRITE | PROT_EXEC));
    leaf_unlock();
}

void maps_added(uintptr_t start, uintptr_t end, int protection)
{
    leaf_lock();
    maps_changed(start, end);
    if (lacks_queries && start < end) {
        maps_cache_add(&(struct mapping){
            .start = start, .end = end, .protection = protection & (PROT_READ | PROT_WRITE | PROT_EXEC)});
    }
    leaf_unlock();
}
