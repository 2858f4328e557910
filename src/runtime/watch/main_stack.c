#include "runtime/watch/main_stack.h"

#include "runtime/arch/sys.h"
#include "runtime/base/maps.h"
#include "runtime/base/runtime.h"
#include "runtime/code/diversions.h"
#include "runtime/guard/stack_limit.h"
#include "runtime/modules/libc.h"
#include "runtime/modules/rebind.h"
#include "runtime/modules/symbols.h"

#include <pthread.h>
#include <sys/resource.h>

/* How glibc's pthread_attr_t starts. */
struct thread_attributes {
    uint64_t scheduling_and_guard[3];
    uintptr_t stack_top;
    size_t stack_size;
};

static int (*real)(pthread_t thread, struct thread_attributes *attributes);
static int (*get_limit)(int resource, struct rlimit *limit);
static uintptr_t stack_top;   /* a static glibc's may be a page lower */
static uintptr_t mapping_end; /* above the arguments and the environment */

PROGRAM_CODE static int get_attributes(pthread_t thread, struct thread_attributes *attributes)
{
    const int error = CALL_UNDIVERTED(real(thread, attributes));
    struct rlimit limits;
    if (error == 0 && mapping_end - attributes->stack_top <= mapping_end - stack_top + PAGE_BYTES &&
        get_limit(RLIMIT_STACK, &limits) == 0) {
        const uint64_t limit = min_u64(limits.rlim_cur, STACK_LIMIT_LARGEST);
        const size_t size = page_floor(limit - min_u64(limit, mapping_end - attributes->stack_top));
        attributes->stack_size = max_u64(attributes->stack_size, size);
    }
    return error;
}

void main_stack_keep_size(void)
{
    static bool has_tried;
    if (likely(has_tried)) {
        return;
    }
    has_tried = true;
    const struct module *libc = libc_module();
    const uintptr_t function = libc != NULL && libc->libc == LIBC_GLIBC ? symbol_in(libc, "pthread_getattr_np") : 0;
    struct mapping stack;
    if (function == 0 || !maps_find(stack_limit_top() - 1, &stack)) {
        return;
    }
    stack_top = stack_limit_top();
    mapping_end = stack.end;
    get_limit = (__typeof__(get_limit))symbol_in(libc, "getrlimit");
    real = (__typeof__(real))function;
    if (libc->is_program) {
        diversion_add(function, (uintptr_t)get_attributes);
    } else {
        rebind(&(struct rebinding){libc, function, (uintptr_t)get_attributes}, 1);
    }
}
