#include "runtime/guard/stack_limit.h"

#include "runtime/arch/sys.h"
#include "runtime/base/memory.h"
#include "runtime/base/runtime.h"

#include <sys/resource.h>

/* A split this near the top moves the overflow no further than a larger environment does. */
#define SHALLOW_BYTES ((uintptr_t)1 << 16)

static bool is_split;
static uintptr_t fence;

uintptr_t stack_limit_top(void)
{
    return page_floor(runtime.stack_end) + PAGE_BYTES;
}

static uint64_t present_limit(void)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    SYS(getrlimit, RLIMIT_STACK, &limit);
    return limit.rlim_cur;
}

static void move_fence(uintptr_t wanted)
{
    if (wanted == fence) {
        return;
    }
    if (fence != 0) {
        memory_unmap((void *)fence, PAGE_BYTES);
    }
    fence = wanted != 0 && memory_reserve_at(wanted, PAGE_BYTES) ? wanted : 0;
}

void stack_limit_changed(void)
{
    const uint64_t limit = is_split ? present_limit() : RLIM_INFINITY;
    move_fence(limit <= STACK_LIMIT_LARGEST ? page_floor(stack_limit_top() - limit) - PAGE_BYTES : 0);
}

void stack_limit_note_page(uintptr_t page)
{
    const uintptr_t depth = stack_limit_top() - page;
    if (!is_split && depth >= SHALLOW_BYTES && depth <= STACK_LIMIT_LARGEST && depth <= present_limit()) {
        is_split = true;
        stack_limit_changed();
    }
}

void stack_limit_stop(void)
{
    is_split = false;
    move_fence(0);
}
