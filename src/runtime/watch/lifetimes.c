#include "runtime/watch/lifetimes.h"

#include "runtime/base/lock.h"
#include "runtime/guard/stack_limit.h"
#include "runtime/watch/allocator.h"
#include "runtime/watch/frames.h"
#include "runtime/watch/locals.h"
#include "runtime/watch/pointers.h"
#include "runtime/watch/thread_locals.h"

void lifetimes_thread_begin(struct thread *thread, bool independent)
{
    runtime_lock();
    thread->heap.pool_depth = 0;
    thread->lifetimes.control_block = independent ? cpu_fs_base() : 0;
    thread_locals_begin(thread);
    runtime_unlock();
}

void lifetimes_control_block_set(struct thread *thread)
{
    runtime_lock();
    if (thread->lifetimes.control_block != cpu_fs_base()) {
        thread_locals_end(thread, thread);
        thread->lifetimes.control_block = cpu_fs_base();
        thread_locals_begin(thread);
    }
    runtime_unlock();
}

void lifetimes_thread_end(struct thread *thread, struct thread *owner)
{
    runtime_lock();
    frames_end_all(thread, owner);
    locals_end_all(thread, owner);
    thread_locals_end(thread, owner);
    owner->lifetimes.control_block = 0;
    runtime_unlock();
}

void lifetimes_after_fork(struct thread *thread)
{
    for (struct thread *owner = thread_list(); owner != NULL; owner = owner->next) {
        if (owner != thread) {
            lifetimes_thread_end(thread, owner);
        }
    }
}

void lifetimes_resumed(struct thread *thread)
{
    runtime_lock();
    thread_locals_refresh(thread);
    pointers_resume(thread);
    runtime_unlock();
}

void lifetimes_stop(struct thread *thread)
{
    runtime_lock();
    allocator_stop();
    locals_stop();
    stack_limit_stop();
    thread_locals_remove(thread, NULL);
    for (struct thread *owner = thread_list(); owner != NULL; owner = owner->next) {
        lifetimes_thread_end(thread, owner);
    }
    runtime_unlock();
}
