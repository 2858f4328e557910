#include "runtime/process/rseq.h"

#include "runtime/arch/sys.h"

#include <linux/sched.h>
#include <sys/rseq.h>

/* Copies of the dynamic linker's variables, made while nothing is guarded. */
static ptrdiff_t area_offset;
static unsigned area_size;

uintptr_t rseq_area(void)
{
    return area_size != 0 ? cpu_fs_base() + (uintptr_t)area_offset : 0;
}

static bool switch_rseq(int flags)
{
    enum { ORIGINAL_SIZE = 32 };
    return area_size != 0 && SYS(rseq, rseq_area(), max_u64(area_size, ORIGINAL_SIZE), flags, RSEQ_SIG) == 0;
}

void rseq_describe(ptrdiff_t offset, unsigned size)
{
    if (size != 0) {
        area_offset = offset;
        area_size = size;
    }
}

void rseq_leave(struct thread *thread)
{
    rseq_describe(__rseq_offset, __rseq_size);
    thread->had_rseq = switch_rseq(RSEQ_FLAG_UNREGISTER);
}

void rseq_rejoin(const struct thread *thread)
{
    /* glibc marks a new thread so when its parent has no area. */
    const struct rseq *area = (const struct rseq *)rseq_area();
    const bool is_pthread = (thread->clone_flags & (CLONE_SETTLS | CLONE_SYSVSEM)) == (CLONE_SETTLS | CLONE_SYSVSEM);
    if (thread->had_rseq || (is_pthread && area != NULL && (int)area->cpu_id == RSEQ_CPU_ID_REGISTRATION_FAILED)) {
        switch_rseq(0);
    }
}
