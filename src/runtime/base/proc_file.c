#include "runtime/base/proc_file.h"

#include "runtime/arch/signals.h"
#include "runtime/arch/sys.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <sched.h>

struct job {
    const char *path;
    int flags;
    file_work *work;
    void *argument;
    int64_t file;
};

static void run(struct job *job)
{
    job->file = SYS(open, job->path, job->flags | O_CLOEXEC);
    if (job->file >= 0) {
        job->work((int)job->file, job->argument);
        SYS(close, job->file);
    }
}

static void run_with_own_descriptors(void *job)
{
    if (SYS(close_range, 0, UINT32_MAX, CLOSE_RANGE_UNSHARE) == 0) {
        run(job);
    }
}

/* Raising the limit for a moment would let the program's other threads past it too. */
static void run_on_helper_thread(struct job *job)
{
    const uint64_t all = ALL_SIGNALS;
    uint64_t mask = 0;
    SYS(rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof all);
    const int64_t helper = clone_and_call(
        CLONE_VM | CLONE_VFORK | CLONE_THREAD | CLONE_SIGHAND | CLONE_FS | CLONE_FILES, run_with_own_descriptors, job);
    /* Some calls, such as unshare, would fail while the kernel still counts it. */
    const int64_t pid = SYS(getpid);
    while (helper > 0 && SYS(tgkill, pid, helper, 0) == 0) {
        SYS(sched_yield);
    }
    SYS(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

bool proc_file_use(const char *path, int flags, file_work *work, void *argument)
{
    struct job job = {.path = path, .flags = flags, .work = work, .argument = argument};
    run(&job);
    if (job.file == -EMFILE) {
        run_on_helper_thread(&job);
    }
    return job.file >= 0;
}
