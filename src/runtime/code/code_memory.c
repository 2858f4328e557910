#include "runtime/code/code_memory.h"

#include "runtime/arch/sys.h"
#include "runtime/base/maps.h"
#include "runtime/base/memory.h"

#include <string.h>
#include <sys/mman.h>

static bool must_replace;

bool code_memory_prepare(uintptr_t start, size_t size)
{
    const int64_t result = must_replace ? -EACCES : SYS(mprotect, start, size, PROT_READ | PROT_WRITE | PROT_EXEC);
    must_replace = result == -EACCES || result == -EPERM;
    return must_replace ? SYS(mprotect, start, size, PROT_READ) == 0 : result == 0;
}

bool code_memory_write(uintptr_t to, const void *bytes, size_t size)
{
    if (must_replace) {
        return code_memory_replace(to, bytes, size);
    }
    memcpy((void *)to, bytes, size);
    return true;
}

static bool fill(uintptr_t fresh, uintptr_t to, const void *bytes, size_t size)
{
    const uintptr_t pages = page_floor(to);
    const size_t pages_size = page_ceil(to + size) - pages;
    const int64_t second = SYS(mremap, fresh, 0, pages_size, MREMAP_MAYMOVE);
    if (sys_failed(second)) {
        return false;
    }
    const bool is_writable = SYS(mprotect, second, pages_size, PROT_READ | PROT_WRITE) == 0;
    if (is_writable) {
        memcpy((void *)second, (const void *)pages, pages_size);
        memcpy((uint8_t *)second + (to - pages), bytes, size);
    }
    memory_unmap((void *)second, pages_size);
    return is_writable;
}

bool code_memory_replace(uintptr_t to, const void *bytes, size_t size)
{
    const uintptr_t pages = page_floor(to);
    const size_t pages_size = page_ceil(to + size) - pages;
    const int64_t fresh = sys_mmap(0, pages_size, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_ANONYMOUS, -1);
    if (sys_failed(fresh)) {
        return false;
    }
    if (!fill((uintptr_t)fresh, to, bytes, size) ||
        SYS(mremap, fresh, pages_size, pages_size, MREMAP_MAYMOVE | MREMAP_FIXED, pages) != (int64_t)pages) {
        memory_unmap((void *)fresh, pages_size);
        return false;
    }
    maps_changed(pages, pages + pages_size);
    return true;
}
