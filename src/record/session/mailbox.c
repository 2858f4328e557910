#include "record/session/mailbox.h"

#include "base/futex.h"
#include "record/host/limits.h"
#include "record/tracefile/meta_list.h"

struct mailbox {
    const struct trace_file *file;
    struct planner *planner;
    struct exec_follower *follower;
    uint64_t newest_exec_request;
    uint64_t newest_seen;
    uint64_t newest_question;
    GPtrArray *unanswered; /* module_meta, oldest first */
    _Atomic uint32_t is_owned;
    atomic_bool stopping;
    GThread *thread;
    struct robust_list_head robust_list;
    struct robust_list robust_entry;
};

static void collect(struct mailbox *mailbox)
{
    struct trace_header *trace = mailbox->file->header;
    GPtrArray *fresh = meta_list_modules(trace, mailbox->file->mapped_size, mailbox->newest_seen);
    if (fresh->len > 0) {
        mailbox->newest_seen = trace_offset_of(trace, fresh->pdata[fresh->len - 1]);
    }
    g_ptr_array_extend_and_steal(mailbox->unanswered, fresh);
}

static void finish_answer(struct mailbox *mailbox, _Atomic uint32_t *state)
{
    if (planner_has_found_all(mailbox->planner)) {
        mailbox->file->header->unfinished_tasks &= ~(uint32_t)TASK_FIND_NAMES;
    }
    mailbox->file->header->plan_wait_timed_out = 0;
    *state = PLAN_READY;
    futex_wake_all(state);
}

static void answer(struct mailbox *mailbox)
{
    for (guint i = 0; i < mailbox->unanswered->len;) {
        struct module_meta *module = mailbox->unanswered->pdata[i];
        if (module->plan_state != PLAN_WANTED) {
            i++;
            continue;
        }
        module->plan = planner_plan(mailbox->planner, mailbox->file->header, module);
        finish_answer(mailbox, &module->plan_state);
        g_ptr_array_remove_index(mailbox->unanswered, i);
    }
}

static void answer_questions(struct mailbox *mailbox)
{
    struct trace_header *trace = mailbox->file->header;
    g_autoptr(GPtrArray) fresh = meta_list_questions(trace, mailbox->file->mapped_size, mailbox->newest_question);
    for (guint i = 0; i < fresh->len; i++) {
        struct site_question *question = fresh->pdata[i];
        mailbox->newest_question = trace_offset_of(trace, question);
        question->answer = planner_answer(mailbox->planner, trace, question);
        finish_answer(mailbox, &question->state);
    }
}

static void pass_on_exec_requests(struct mailbox *mailbox)
{
    struct trace_header *trace = mailbox->file->header;
    g_autoptr(GPtrArray) fresh =
        meta_list_exec_requests(trace, mailbox->file->mapped_size, mailbox->newest_exec_request);
    for (guint i = 0; i < fresh->len; i++) {
        mailbox->newest_exec_request = trace_offset_of(trace, fresh->pdata[i]);
        trace->plan_wait_timed_out = 0;
        exec_follower_serve(mailbox->follower, fresh->pdata[i]);
    }
}

/* Makes `mailbox_owner` a robust futex, which the kernel marks if this thread dies. A robust pthread mutex would put
 * pointers that glibc follows into the trace, where the program can overwrite them. */
static void own_mailbox(struct mailbox *mailbox)
{
    _Atomic uint32_t *owner = &mailbox->file->header->mailbox_owner;
    mailbox->robust_entry.next = &mailbox->robust_list.list;
    mailbox->robust_list.list.next = &mailbox->robust_entry;
    mailbox->robust_list.futex_offset = (long)((uintptr_t)owner - (uintptr_t)&mailbox->robust_entry);
    syscall(SYS_set_robust_list, &mailbox->robust_list, sizeof mailbox->robust_list);
    *owner = (uint32_t)gettid();
    mailbox->is_owned = 1;
    futex_wake_all(&mailbox->is_owned);
}

static gpointer serve(gpointer data)
{
    struct mailbox *mailbox = data;
    own_mailbox(mailbox);
    _Atomic uint32_t *doorbell = &mailbox->file->header->doorbell;
    for (uint32_t seen = *doorbell; !mailbox->stopping; seen = *doorbell) {
        pass_on_exec_requests(mailbox);
        collect(mailbox);
        answer(mailbox);
        answer_questions(mailbox);
        futex_wait(doorbell, seen);
    }
    return NULL;
}

struct mailbox *mailbox_start(const struct trace_file *file, struct planner *planner, struct exec_follower *follower,
                              GError **error)
{
    struct mailbox *mailbox = g_new0(struct mailbox, 1);
    mailbox->file = file;
    mailbox->planner = planner;
    mailbox->follower = follower;
    mailbox->unanswered = g_ptr_array_new();
    mailbox->thread = limits_start_thread("mailbox", serve, mailbox, error);
    if (mailbox->thread == NULL) {
        mailbox_stop(mailbox);
        return NULL;
    }
    /* Until the thread owns the mailbox, a program could not tell that the recorder has died, and would wait for it. */
    while (mailbox->is_owned == 0) {
        futex_wait(&mailbox->is_owned, 0);
    }
    return mailbox;
}

void mailbox_stop(struct mailbox *mailbox)
{
    if (mailbox == NULL) {
        return;
    }
    mailbox->stopping = true;
    mailbox->file->header->doorbell++;
    futex_wake_all(&mailbox->file->header->doorbell);
    g_clear_pointer(&mailbox->thread, g_thread_join);
    g_ptr_array_unref(mailbox->unanswered);
    g_free(mailbox);
}
