#include "symbols/live_stack.h"

#include <elfutils/libdwfl.h>

struct walk {
    struct live_frame *frames;
    size_t count;
    size_t most;
};

/* .eh_frame is enough, and nothing is ever fetched. */
static int no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, const char *file,
                         const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum, (void)found;
    return -1;
}

struct live_stacks *live_stacks_open(pid_t pid)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf, .find_debuginfo = no_debug_file};
    Dwfl *session = dwfl_begin(&callbacks);
    if (session == NULL || dwfl_linux_proc_report(session, pid) != 0 || dwfl_report_end(session, NULL, NULL) != 0 ||
        dwfl_linux_proc_attach(session, pid, true) != 0) {
        dwfl_end(session);
        return NULL;
    }
    return (struct live_stacks *)session;
}

void live_stacks_close(struct live_stacks *stacks)
{
    dwfl_end((Dwfl *)stacks);
}

static int add_frame(Dwfl_Frame *frame, void *context)
{
    struct walk *walk = context;
    Dwarf_Addr address = 0;
    bool interrupted = false;
    if (walk->count == walk->most || !dwfl_frame_pc(frame, &address, &interrupted)) {
        return DWARF_CB_ABORT;
    }
    walk->frames[walk->count++] = (struct live_frame){address, interrupted};
    return DWARF_CB_OK;
}

size_t live_stacks_walk(struct live_stacks *stacks, pid_t tid, struct live_frame *frames, size_t most)
{
    struct walk walk = {frames, 0, most};
    dwfl_getthread_frames((Dwfl *)stacks, tid, add_frame, &walk);
    return walk.count;
}
