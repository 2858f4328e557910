#include "runtime/main/wiring.h"

#include "runtime/access/access.h"
#include "runtime/calls/probes.h"
#include "runtime/calls/returns.h"
#include "runtime/code/hooks.h"
#include "runtime/code/neighbours.h"
#include "runtime/code/run_lengths.h"
#include "runtime/guard/shortcuts.h"
#include "runtime/main/dispatch.h"
#include "runtime/main/handler.h"
#include "runtime/objects/observers.h"
#include "runtime/process/api.h"
#include "runtime/sync/words.h"
#include "runtime/unwind/memo.h"
#include "runtime/watch/blocks.h"
#include "runtime/watch/frames.h"
#include "runtime/watch/pointers.h"
#include "runtime/watch/thread_locals.h"

static site_action *choose_action(const struct instruction *instruction)
{
    return instruction->form == FORM_SYSCALL ? NULL : access_action(instruction);
}

static void leave_mirror(uintptr_t page)
{
    neighbours_leave_page(page);
    memo_generation++;
}

void wiring_connect(void)
{
    thread_entry_point = runtime_enter;
    shortcut_hooks = (struct shortcut_hooks){.measure = run_lengths_measure, .leaving = leave_mirror};
    object_hooks = (struct object_hooks){
        .observers = {[OBSERVER_POINTER] = {.touched = pointers_watch_touched, .ending = pointers_watch_ending},
                      [OBSERVER_RETURN_ADDRESS] = {.touched = frames_return_address_touched},
                      [OBSERVER_LINKER] = {.touched = thread_locals_watch_touched},
                      [OBSERVER_SYNC_WORD] = {.accessed = words_accessed, .touched = words_touched}},
        .adding = neighbours_before_object,
        .touching_frames = frames_check_range,
        .touching_locals = returns_settle};
    code_hooks = (struct code_hooks){
        .choose_action = choose_action, .run_point = dispatch_point, .withdrawing_point = probes_withdraw};
    actions_own_handler = signal_handler;
}

bool wiring_add_sites(void)
{
    if (!sites_start()) {
        return false;
    }
    site_by_index(SITE_INDEX_API)->action = api_run;
    site_by_index(SITE_INDEX_API)->instruction.address = (uintptr_t)api_enter;
    site_by_index(SITE_INDEX_HEAP)->action = heap_run;
    site_by_index(SITE_INDEX_HEAP)->instruction.address = (uintptr_t)heap_enter;
    return true;
}
