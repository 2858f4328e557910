#include "record/tracefile/truncation.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct trace_file *watched;
static atomic_uint truncations;

static void restore_size(void)
{
    struct stat status;
    if (fstat(watched->fd, &status) == 0 && (uint64_t)status.st_size < watched->mapped_size &&
        ftruncate(watched->fd, (off_t)watched->mapped_size) == 0) {
        truncations++;
    }
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    /* Another thread may have restored the size already, so the access is retried. If it keeps faulting without a new
     * truncation, the cause is something else, such as a full disk. */
    enum { MOST_RETRIES = 100 };
    static _Thread_local unsigned seen_truncations;
    static _Thread_local unsigned retries;
    const int saved_errno = errno;
    const bool is_inside =
        info->si_code > 0 && (uintptr_t)info->si_addr - (uintptr_t)watched->header < watched->mapped_size;
    if (is_inside) {
        restore_size();
        retries = seen_truncations == truncations ? retries + 1 : 0;
        seen_truncations = truncations;
    }
    if (!is_inside || retries > MOST_RETRIES) {
        signal(number, SIG_DFL);
        raise(number);
    }
    errno = saved_errno;
}

void truncation_watch(const struct trace_file *file)
{
    watched = file;
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO}, NULL);
}

bool truncation_end_watch(void)
{
    restore_size();
    signal(SIGBUS, SIG_DFL);
    return truncations != 0;
}
