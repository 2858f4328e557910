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

struct side_job {
    void (*work)(void *);
    void *argument;
    int kept;
    bool is_done;
};

static void use_file(void *argument)
{
    struct job *job = argument;
    job->file = SYS(open, job->path, job->flags | O_CLOEXEC);
    if (job->file >= 0) {
        job->work((int)job->file, job->argument);
        SYS(close, job->file);
    }
}

static void run_with_own_descriptors(void *argument)
{
    struct side_job *side = argument;
    const uint32_t first_closed = side->kept < 0 ? 0 : (uint32_t)side->kept + 1;
    if (SYS(close_range, first_closed, UINT32_MAX, CLOSE_RANGE_UNSHARE) == 0 &&
        (side->kept <= 0 || SYS(close_range, 0, side->kept - 1, 0) == 0)) {
        side->work(side->argument);
        side->is_done = true;
    }
}

/* Raising the limit for a moment would let the program's other threads past it too. */
bool proc_file_run_apart(void (*work)(void *), void *argument, int kept)
{
    struct side_job side = {work, argument, kept, false};
    const uint64_t all = ALL_SIGNALS;
    uint64_t mask = 0;
    SYS(rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof all);
    const int64_t helper =
        clone_and_call(CLONE_VM | CLONE_VFORK | CLONE_THREAD | CLONE_SIGHAND | CLONE_FS | CLONE_FILES,
                       run_with_own_descriptors, &side);
    /* Some calls, such as unshare, would fail while the kernel still counts it. */
    const int64_t pid = SYS(getpid);
    while (helper > 0 && SYS(tgkill, pid, helper, 0) == 0) {
        SYS(sched_yield);
    }
    SYS(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return side.is_done;
}

bool proc_file_use(const char *path, int flags, file_work *work, void *argument)
{
    struct job job = {.path = path, .flags = flags, .work = work, .argument = argument};
    use_file(&job);
    if (job.file == -EMFILE) {
        proc_file_run_apart(use_file, &job, -1);
    }
    return job.file >= 0;
}
