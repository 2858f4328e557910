#include "runtime/unwind/go_frames.h"

#include "runtime/unwind/goroutine.h"

#define NO_FRAME_SIZE (-1)

static bool read_number(uintptr_t *at, uint32_t *number)
{
    *number = 0;
    uint8_t byte = 0x80;
    for (unsigned shift = 0; byte >= 0x80; shift += 7) {
        if (shift >= 32 || program_read(&byte, (*at)++, 1) != 1) {
            return false;
        }
        *number |= (uint32_t)(byte & 0x7fU) << shift;
    }
    return true;
}

/* A table is a row of pairs: how the value changes, with the sign in the lowest bit, and for how many bytes of code. */
static int32_t frame_size_at(uintptr_t table, uint32_t offset)
{
    uint32_t value = (uint32_t)-1;
    uint32_t change;
    uint32_t length;
    for (uint64_t end = 0; end <= offset; end += length) {
        if (!read_number(&table, &change) || (change == 0 && end != 0) || !read_number(&table, &length) ||
            length == 0) {
            return NO_FRAME_SIZE;
        }
        value += change >> 1 ^ -(change & 1);
    }
    return (int32_t)value;
}

static struct go_function_row find_row(const struct go_function_row *rows, uint32_t count, uint32_t offset)
{
    uint32_t low = 0;
    for (uint32_t high = count; high - low > 1;) {
        const uint32_t middle = low + (high - low) / 2;
        *(PROGRAM_VALUE(rows[middle].entry) <= offset ? &low : &high) = middle;
    }
    return PROGRAM_VALUE(rows[low]);
}

static enum go_role role_at(const struct plan_go *go, uint32_t entry)
{
    for (unsigned i = 0; i < GO_MAX_ROLES; i++) {
        if (go->roles[i].role != GO_NO_ROLE && go->roles[i].entry == entry) {
            return go->roles[i].role;
        }
    }
    return GO_NO_ROLE;
}

static bool changes_stacks(enum go_role role)
{
    return role >= GO_SYSTEM_STACK && role <= GO_CALL_TO_VDSO;
}

void go_frame_describe(struct frame_info *info, const struct module *module, const struct plan_item *item,
                       uintptr_t address)
{
    const struct plan_go *go = plan_item_detail(item, DETAIL_GO);
    const uint32_t offset = (uint32_t)(address - module->bias - item->address);
    const uintptr_t rows = module->bias + go->rows;
    const struct go_function_row row = find_row((const void *)rows, go->function_count, offset);
    enum go_role role = role_at(go, row.entry);
    /* A handler returns to the first byte of that function, and a return address is looked up by the byte before it. */
    if (role == GO_SIGNAL_RETURN || role_at(go, offset + 1) == GO_SIGNAL_RETURN) {
        info->rule.is_signal_frame = info->is_hidden = true;
        info->is_guess = false;
        return;
    }
    const struct go_function_header *header = (const void *)(rows + row.header);
    const uint32_t table = PROGRAM_VALUE(header->frame_size_table);
    const int32_t size =
        table != 0 ? frame_size_at(module->bias + go->tables + table, offset - row.entry) : NO_FRAME_SIZE;
    const uint8_t flags = PROGRAM_VALUE(((const uint8_t *)header)[go->flags_offset]);
    const bool strays = role == GO_NO_ROLE && (flags & GO_WRITES_RSP) != 0;
    if (size < 0 || (strays && size != 0)) {
        return; /* it is in C, or it aligns its stack for a call of C and has a frame pointer */
    }
    if (strays || (role == GO_NO_ROLE && (flags & GO_IS_OUTERMOST) != 0) ||
        (changes_stacks(role) && module != go_runtime.module)) {
        role = GO_OUTERMOST;
    }
    info->go_role = (uint8_t)role;
    info->is_hidden = role == GO_GOROUTINE_EXIT;
    info->is_guess = false;
    info->rule = (struct unwind_rule){.cfa = {PLACE_IN_REGISTER, RSP, size + 8},
                                      .return_address = {PLACE_AT_CFA, 0, -8},
                                      .rbp = {size != 0 ? PLACE_AT_CFA : PLACE_SAME, 0, -16},
                                      .rbx = {PLACE_UNKNOWN, 0, 0}};
}

/* 0 if there is no such record. */
static uint64_t field_of(const struct walk *walk, uintptr_t record, uint32_t offset)
{
    uint64_t value = 0;
    return record != 0 && walk_load(walk, record + offset, &value) ? value : 0;
}

static bool is_on_stack_of(const struct walk *walk, uintptr_t g)
{
    const uintptr_t rsp = walk->values[RSP];
    return rsp >= field_of(walk, g, GO_STACK_LOW) && rsp < field_of(walk, g, GO_STACK_HIGH);
}

/* The goroutine's stack may have moved during a callback, so the call has kept only its depth. A call that was on g0
 * already has no goroutine, and has kept rsp. */
static uintptr_t rsp_before_c(const struct walk *walk)
{
    const uintptr_t slot = walk->values[RSP] + go_runtime.layout.c_call_slot;
    const uint64_t depth = field_of(walk, slot, 0);
    const uintptr_t g = field_of(walk, slot, sizeof depth);
    return g != 0 ? field_of(walk, g, GO_STACK_HIGH) - depth : depth;
}

/* g0's saved rsp is the frame of the latest callback, whose first word leads to that of the one before. */
static uintptr_t rsp_before_callback(struct walk *walk, uintptr_t m)
{
    const struct go_layout *layout = &go_runtime.layout;
    walk->go_callback = walk->go_callback != 0
                            ? field_of(walk, walk->go_callback, 0)
                            : field_of(walk, field_of(walk, m, layout->m_g0), layout->g_sched + GO_SAVED_RSP);
    return walk->go_callback;
}

static bool move_to(struct walk *walk, uintptr_t rsp)
{
    walk->values[RSP] = rsp;
    return rsp != 0;
}

bool go_frame_change_stack(struct walk *walk, uintptr_t *caller)
{
    const enum go_role role = walk->info->go_role;
    if (!changes_stacks(role)) {
        return role != GO_OUTERMOST && role != GO_GOROUTINE_EXIT;
    }
    const struct go_layout *layout = &go_runtime.layout;
    const uintptr_t slot = goroutine_slot();
    if (slot == 0) {
        fingerprint_spoil(walk->fingerprint);
    }
    const uintptr_t m = field_of(walk, field_of(walk, slot, 0), layout->g_m);
    const uintptr_t g = field_of(walk, m, layout->m_curg);
    const bool has_switched = is_on_stack_of(walk, g) == (role == GO_CALL_FROM_C);
    if (!has_switched) {
        return true;
    }
    if (role == GO_CALL_TO_VDSO && !walk->go_has_left_vdso) {
        /* The thread knows only of its latest such call. */
        walk->go_has_left_vdso = true;
        *caller = field_of(walk, m, layout->m_vdso_pc);
        return move_to(walk, field_of(walk, m, layout->m_vdso_sp));
    }
    if (walk->is_exact) {
        return false; /* it may be half way through the switch */
    }
    switch (role) {
    case GO_SCHEDULER:
        *caller = field_of(walk, g, layout->g_sched + GO_SAVED_PC);
        return *caller != 0 && move_to(walk, field_of(walk, g, layout->g_sched + GO_SAVED_RSP));
    case GO_SYSTEM_STACK:
        return move_to(walk, field_of(walk, g, layout->g_sched + GO_SAVED_RSP));
    case GO_CALL_TO_C:
        return move_to(walk, rsp_before_c(walk));
    case GO_CALL_FROM_C:
        return move_to(walk, rsp_before_callback(walk, m));
    default:
        return false;
    }
}
