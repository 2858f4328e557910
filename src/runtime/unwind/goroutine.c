#include "runtime/unwind/goroutine.h"

#include "runtime/guard/program_memory.h"
#include "runtime/log/log.h"

struct go_runtime go_runtime;

void goroutines_follow(const struct module *module, const struct plan_item *item)
{
    const struct plan_go *go = plan_item_detail(item, DETAIL_GO);
    uint64_t offset = (uint64_t)go->g_offset;
    if (go_runtime.module != NULL || (offset == 0 && go->g_offset_slot == 0)) {
        return;
    }
    go_runtime.g_offset = (int64_t)offset;
    go_runtime.g_offset_slot = offset == 0 ? module->bias + go->g_offset_slot : 0;
    go_runtime.layout = go->layout;
    go_runtime.module = module;
}

void goroutines_forget(void)
{
    go_runtime.module = NULL;
}

uintptr_t goroutine_slot(void)
{
    const uintptr_t base = cpu_fs_base();
    uint64_t offset = (uint64_t)go_runtime.g_offset;
    /* A library is planned before it is relocated, and its slot holds 0 until then. */
    if (offset == 0) {
        program_load(go_runtime.g_offset_slot, &offset);
    }
    return base != 0 && offset != 0 ? base + offset : 0;
}

static uint64_t field_of(uintptr_t record, uint32_t offset)
{
    uint64_t value = 0;
    if (record != 0) {
        program_load(record + offset, &value);
    }
    return value;
}

/* On g0, on the signal stack and in C, the thread works for the goroutine that its `m` has. */
void goroutine_look_up(struct thread *thread)
{
    const struct go_layout *layout = &go_runtime.layout;
    const uintptr_t m = field_of(field_of(goroutine_slot(), 0), layout->g_m);
    log_set_goroutine(thread, field_of(field_of(m, layout->m_curg), layout->g_goid));
}
