#include "runtime/process/detach_request.h"

#include "runtime/base/control_signal.h"
#include "runtime/base/runtime.h"

#define MOST_FAILURES 50U

static bool is_wanted;
static unsigned failures;

bool detach_is_possible(const struct thread *thread)
{
    return !thread->process->shares_parents_memory && failures < MOST_FAILURES;
}

bool detach_soon(struct thread *thread)
{
    if (detach_is_possible(thread)) {
        is_wanted = true;
        control_signal_send(thread);
    }
    return detach_is_possible(thread);
}

bool detach_is_due(const struct thread *thread)
{
    return detach_is_possible(thread) && (is_wanted || (runtime.trace != NULL && runtime.trace->detach != 0));
}

void detach_note_attempt(bool has_worked)
{
    failures = has_worked ? 0 : failures + 1;
    is_wanted = is_wanted && !has_worked;
}
