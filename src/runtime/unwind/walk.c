#include "runtime/unwind/walk.h"

#include "format/plan.h"
#include "runtime/arch/context.h"
#include "runtime/arch/sys.h"
#include "runtime/base/memory.h"
#include "runtime/base/runtime.h"
#include "runtime/base/table.h"
#include "runtime/base/text.h"
#include "runtime/modules/cancellation.h"
#include "runtime/unwind/go_frames.h"

#define BIT(reg) (1U << (reg))
#define KEPT_ACROSS_CALLS (BIT(RBX) | BIT(RBP))
#define LARGEST_GUESSED_FRAME ((uintptr_t)1 << 20)

static struct table infos;

static const struct unwind_rule frame_pointer_rule = {.cfa = {PLACE_IN_REGISTER, RBP, 16},
                                                      .return_address = {PLACE_AT_CFA, 0, -8},
                                                      .rbp = {PLACE_AT_CFA, 0, -16},
                                                      .rbx = {PLACE_UNKNOWN, 0, 0}};

static void apply_plan(struct frame_info *info, const struct module *module, uintptr_t address)
{
    const struct plan_meta *plan = module->plan;
    for (uint32_t i = 0; plan != NULL && i < plan->count; i++) {
        const struct plan_item *item = &plan->items[i];
        if (address - module->bias - item->address < item->size) {
            info->is_ignored |= item->kind == PLAN_IGNORE;
            info->is_system |= item->kind == PLAN_SYSTEM_CODE;
            info->alloc_site = item->kind == PLAN_ALLOC && info->alloc_site == NULL ? item : info->alloc_site;
            if (item->kind == PLAN_GO) {
                go_frame_describe(info, module, item, address);
            }
        }
    }
}

/* This may count too many libraries as the system's, since the tool makes the final choice of what to show. */
static bool is_system_library(const struct module *module)
{
    const char *path = module->path;
    return !module->is_program &&
           (text_after(path, "/usr/lib") != NULL || text_after(path, "/lib") != NULL || text_equal(path, "[vdso]"));
}

static __attribute__((noinline)) const struct frame_info *learn(uintptr_t address)
{
    struct frame_info *info = memory_take(sizeof *info);
    if (info == NULL) {
        return NULL;
    }
    const struct module *module = module_at(address);
    info->frame = module_frame(address);
    info->is_hidden =
        runtime_owns(address) || (module != NULL && cancel_helpers_contain(&module->cancel_helpers, address));
    info->is_guess = module == NULL || !cfi_find_rule(&module->frame_index, address, &info->rule);
    if (info->is_guess) {
        info->rule = frame_pointer_rule;
    }
    if (module != NULL) {
        info->is_system = range_holds(module->libc_code, address) || is_system_library(module);
        apply_plan(info, module, address);
    }
    table_put(&infos, address, info);
    return info;
}

ALWAYS_INLINE bool arrive(struct walk *walk, uintptr_t pc, bool is_exact)
{
    if (pc < PAGE_BYTES || pc >= USER_ADDRESS_END) {
        return false;
    }
    const uintptr_t address = is_exact ? pc : pc - 1;
    walk->pc = pc;
    walk->is_exact = is_exact;
    walk->info = table_get(&infos, address);
    if (walk->info == NULL) {
        walk->info = learn(address);
    }
    return walk->info != NULL;
}

ALWAYS_INLINE void add_to_fingerprint(const struct walk *walk, uintptr_t address, const uint64_t *value)
{
    struct stack_fingerprint *fingerprint = walk->fingerprint;
    if (fingerprint != NULL && value != NULL && fingerprint->count < FINGERPRINT_WORDS) {
        fingerprint->words[fingerprint->count++] = (struct expected_word){address, *value};
    } else {
        fingerprint_spoil(fingerprint);
    }
}

ALWAYS_INLINE bool load(const struct walk *walk, uintptr_t address, uint64_t *value)
{
    const bool loaded = program_load_stacked(address, value);
    add_to_fingerprint(walk, address, loaded ? value : NULL);
    return loaded;
}

bool walk_load(const struct walk *walk, uintptr_t address, uint64_t *value)
{
    return load(walk, address, value);
}

/* Saved registers are loaded only when a rule needs them, which keeps changing data out of the fingerprint. */
bool walk_register(struct walk *walk, uint8_t reg, uint64_t *value)
{
    if (reg >= GPR_COUNT || (walk->known & BIT(reg)) == 0) {
        return false;
    }
    if ((walk->saved & BIT(reg)) != 0 && !load(walk, walk->values[reg], &walk->values[reg])) {
        return false;
    }
    if ((walk->original & BIT(reg)) != 0) {
        add_to_fingerprint(walk, (uintptr_t)&walk->regs->gpr[reg], &walk->values[reg]);
    }
    walk->saved &= ~BIT(reg);
    walk->original &= ~BIT(reg);
    *value = walk->values[reg];
    return true;
}

/* The value of a place that is in a register, or the address of one that is in memory. */
ALWAYS_INLINE bool locate(struct walk *walk, const struct place *place, uintptr_t cfa, uint64_t *result)
{
    *result = cfa;
    if (place->kind == PLACE_IN_REGISTER && place->reg == RSP) {
        *result = walk->values[RSP];
    } else if (place->kind != PLACE_AT_CFA &&
               (place->kind < PLACE_AT_CFA || !walk_register(walk, place->reg, result))) {
        return false;
    }
    *result += (uint64_t)(int64_t)place->offset;
    return true;
}

ALWAYS_INLINE bool evaluate(struct walk *walk, const struct place *place, uintptr_t cfa, uint64_t *result,
                            uintptr_t *slot)
{
    if (!locate(walk, place, cfa, result)) {
        return false;
    }
    *slot = place->kind == PLACE_IN_REGISTER ? 0 : *result;
    return place->kind == PLACE_IN_REGISTER || load(walk, *slot, result);
}

ALWAYS_INLINE void restore(struct walk *walk, uint8_t reg, const struct place *place, bool found, uint64_t where)
{
    if (place->kind == PLACE_SAME) {
        return;
    }
    walk->values[reg] = where;
    walk->original &= ~BIT(reg);
    walk->known = found ? walk->known | BIT(reg) : walk->known & ~BIT(reg);
    walk->saved = place->kind != PLACE_IN_REGISTER ? walk->saved | BIT(reg) : walk->saved & ~BIT(reg);
}

static __attribute__((noinline)) bool leave_signal_frame(struct walk *walk)
{
    const uintptr_t context = walk->values[RSP];
    for (unsigned reg = 0; reg < GPR_COUNT; reg++) {
        walk->values[reg] = context + context_gpr_offset(reg);
    }
    walk->known = walk->saved = BIT(GPR_COUNT) - 1;
    walk->original = 0;
    walk->return_slot = 0;
    uint64_t pc;
    uint64_t rsp;
    return walk_register(walk, RSP, &rsp) && load(walk, context + offsetof(struct kernel_context, rip), &pc) &&
           arrive(walk, pc, true);
}

bool walk_start(struct walk *walk, const struct registers *regs, uintptr_t pc, struct stack_fingerprint *fingerprint)
{
    for (unsigned reg = 0; reg < GPR_COUNT; reg++) {
        walk->values[reg] = regs->gpr[reg];
    }
    walk->regs = regs;
    walk->return_slot = 0;
    walk->known = BIT(GPR_COUNT) - 1;
    walk->original = walk->known & ~BIT(RSP);
    walk->saved = 0;
    walk->fingerprint = fingerprint;
    walk->go_callback = 0;
    walk->go_has_left_vdso = false;
    return arrive(walk, pc, true);
}

bool walk_to_caller(struct walk *walk)
{
    const struct unwind_rule *rule = &walk->info->rule;
    if (rule->is_signal_frame) {
        return leave_signal_frame(walk);
    }
    uint64_t cfa;
    uint64_t pc = 0;
    if (unlikely(walk->info->go_role != GO_NO_ROLE) && !go_frame_change_stack(walk, &pc)) {
        return false;
    }
    if (unlikely(pc != 0)) {
        walk->known = BIT(RSP);
        walk->return_slot = 0;
        return arrive(walk, pc, false);
    }
    if (!evaluate(walk, &rule->cfa, 0, &cfa, &walk->return_slot)) {
        return false;
    }
    cfa += (uint64_t)(int64_t)rule->cfa_addend;
    if (walk->info->is_guess && (cfa % 8 != 0 || cfa - walk->values[RSP] - 1 >= LARGEST_GUESSED_FRAME)) {
        return false;
    }
    if (!evaluate(walk, &rule->return_address, cfa, &pc, &walk->return_slot)) {
        return false;
    }
    uint64_t rbp = 0;
    uint64_t rbx = 0;
    const bool has_rbp = locate(walk, &rule->rbp, cfa, &rbp);
    const bool has_rbx = locate(walk, &rule->rbx, cfa, &rbx);
    restore(walk, RBP, &rule->rbp, has_rbp, rbp);
    restore(walk, RBX, &rule->rbx, has_rbx, rbx);
    walk->known &= KEPT_ACROSS_CALLS | BIT(RSP);
    walk->values[RSP] = cfa;
    return arrive(walk, pc, walk->info->go_role == GO_INJECTED);
}

void walk_forget_code(uintptr_t start, uintptr_t end)
{
    cfi_forget_code();
    table_remove_range(&infos, start, end);
}
