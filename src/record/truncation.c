#include "record/truncation.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct trace_file *watched;
static atomic_bool happened;

static void restore_size(void)
{
    struct stat status;
    if (fstat(watched->fd, &status) == 0 && (uint64_t)status.st_size < watched->mapped_size &&
        ftruncate(watched->fd, (off_t)watched->mapped_size) == 0) {
        happened = true;
    }
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    static _Thread_local const void *last_address;
    const int saved_errno = errno;
    const bool is_inside =
        info->si_code > 0 && (uintptr_t)info->si_addr - (uintptr_t)watched->header < watched->mapped_size;
    /* A second fault there has some other cause, such as a full disk. */
    if (is_inside && info->si_addr != last_address) {
        last_address = info->si_addr;
        restore_size();
    } else {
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

bool truncation_happened(void)
{
    restore_size();
    return happened;
}
