#include "runtime/code/draft.h"

#include "runtime/arch/emit.h"
#include "runtime/arch/span.h"
#include "runtime/arch/xstate.h"
#include "runtime/code/diversions.h"
#include "runtime/code/points.h"
#include "runtime/code/site.h"
#include "runtime/guard/filter.h"
#include "runtime/guard/heap_map.h"
#include "runtime/guard/shortcuts.h"

/* The rare part of a look at the heap map. It follows the stub's end, so that the common part has fewer cache lines. */
struct detour {
    const struct site *site;
    enum gpr spare;
    uint8_t *jump;
    uintptr_t back;
};

struct writer {
    struct draft *draft;
    struct emitter code;
    uint8_t spilled_register;
    int8_t rsp_moved;
    bool has_passed_point;
    bool has_far_detours; /* a short jump cannot reach them */
    unsigned detour_count;
    struct detour detours[PATCH_MAX_SITES];
};

static void note_origin(struct writer *writer, uintptr_t original, bool rcx_is_spilled)
{
    struct draft *draft = writer->draft;
    if (draft->origin_count != 0 && draft->origins[draft->origin_count - 1].at == emit_here(&writer->code)) {
        draft->origin_count--;
    }
    draft->origins[draft->origin_count++] = (struct stub_origin){emit_here(&writer->code), original, rcx_is_spilled,
                                                                 writer->spilled_register, writer->rsp_moved};
}

static void enter_runtime(struct writer *writer, const struct site *site)
{
    emit_set_field(&writer->code, THREAD_SITE, site->index);
    emit_jump_by_field(&writer->code, THREAD_ENTER);
}

/* Whether the stub can tell from registers alone that the instruction is about to touch other memory. */
static bool can_filter(const struct instruction *instruction)
{
    bool can = guard_filter != NULL && instruction->motion != MOVE_BY_RUNTIME && instruction->form != FORM_BIT &&
               instruction->form != FORM_INDEXED && instruction->operand_count != 0 && cpu_has_bmi2();
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        can = can && !instruction->operands[i].in_fs && !operand_is_fixed(&instruction->operands[i]);
    }
    return can;
}

bool draft_can_take_shortcut(const struct instruction *instruction)
{
    const struct operand *operand = &instruction->operands[0];
    const bool is_simple =
        (instruction->form == FORM_PLAIN && (instruction->is_explicit || instruction->moves_register)) ||
        (instruction->form == FORM_RETURN && instruction->immediate == 0) || instruction->motion == MOVE_CALL;
    return is_simple && instruction->operand_count == 1 && !operand->narrow && operand->size - 1 < UINT8_MAX &&
           (instruction->is_explicit || operand->size == sizeof(uint64_t)) && guard_filter != NULL && cpu_has_bmi2();
}

/* A call or a jump to an address that a register or memory holds. */
static bool is_indirect(const struct instruction *instruction)
{
    return (instruction->form == FORM_CALL && instruction->motion == MOVE_BY_RUNTIME) ||
           (instruction->form == FORM_JUMP && instruction->is_explicit);
}

bool draft_consults_heap_map(const struct site *site)
{
    const struct instruction *instruction = &site->instruction;
    const struct operand *operand = &instruction->operands[0];
    if (heap_map == NULL || heap_map->is_full) {
        return false;
    }
    if (is_indirect(instruction)) {
        return !site->has_guarded_stack &&
               (instruction->is_explicit ? operand->size == sizeof(uint64_t) && !operand->narrow
                                         : instruction->extra_register != NO_GPR);
    }
    const bool is_masked = instruction->form == FORM_MASKED && instruction->is_explicit &&
                           instruction->operand_count == 1 && !operand->narrow;
    return (is_masked || draft_can_take_shortcut(instruction)) && operand->size <= HEAP_MAP_WIDEST;
}

static void restore_spare(struct writer *writer, uintptr_t original)
{
    emit_load_field(&writer->code, writer->spilled_register, THREAD_SECOND_SPILL);
    writer->spilled_register = NO_GPR;
    note_origin(writer, original, false);
}

/* With rcx spilled, and the operand's address in the spare register, does what the instruction does. Until rsp moves, a
 * push, pop, call or return can start again. */
static void run_through_spare(struct writer *writer, const struct instruction *instruction)
{
    struct emitter *code = &writer->code;
    const enum gpr spare = writer->spilled_register;
    const bool stores = instruction->operands[0].use == SPAN_WRITE;
    uintptr_t next = instruction_end(instruction);
    if (instruction->form == FORM_CALL) {
        emit_constant(code, RCX, next);
        emit_move_word(code, spare, RCX, true);
        next = instruction->immediate;
    } else if (instruction->form == FORM_RETURN) {
        emit_move_word(code, spare, RCX, false);
        emit_store_field(code, THREAD_RESUME, RCX);
        next = instruction->address;
    }
    emit_load_field(code, RCX, THREAD_SPILL);
    if (instruction->is_explicit) {
        emit_through(code, instruction, spare);
    } else {
        if (instruction->moves_register) {
            emit_move_word(code, spare, instruction->extra_register, stores);
        }
        emit_add_to_rsp(code, stores ? -(int32_t)sizeof(uint64_t) : (int32_t)sizeof(uint64_t));
    }
    writer->rsp_moved = instruction->form == FORM_RETURN ? sizeof(uint64_t) : 0;
    note_origin(writer, next, false);
    restore_spare(writer, next);
    if (instruction->form == FORM_CALL) {
        emit_jump(code, next);
    } else if (instruction->form == FORM_RETURN) {
        emit_jump_by_field(code, THREAD_RESUME);
    }
    writer->rsp_moved = 0;
}

/* Spills rcx and a spare register, and returns that with the operand's address in it. */
static enum gpr take_address(struct writer *writer, const struct site *site)
{
    const enum gpr spare = instruction_spare_register(&site->instruction, RCX);
    emit_store_field(&writer->code, THREAD_SPILL, RCX);
    emit_store_field(&writer->code, THREAD_SECOND_SPILL, spare);
    writer->spilled_register = spare;
    note_origin(writer, site_address(site), true);
    emit_address(&writer->code, spare, &site->instruction.operands[0]);
    return spare;
}

static void give_up_to_runtime(struct writer *writer, const struct site *site)
{
    emit_load_field(&writer->code, RCX, THREAD_SPILL);
    emit_load_field(&writer->code, writer->spilled_register, THREAD_SECOND_SPILL);
    enter_runtime(writer, site);
}

/* Puts in the spare register the operand's own address if the heap map lacks that, or its second address if the mark
 * lets the instruction pass. Otherwise it enters the runtime. */
static void look_up_operand(struct writer *writer, const struct site *site)
{
    const struct operand *operand = &site->instruction.operands[0];
    struct emitter *code = &writer->code;
    const enum gpr spare = take_address(writer, site);
    emit_region_lookup(code, spare, (uintptr_t)heap_map->to_view);
    uint8_t *other_region = emit_skip_if_rcx_zero(code);
    emit_add_rcx(code, spare);
    emit_granule_lookup(code, spare);
    uint8_t least = site->is_allocators ? MARK_MISUSE : MARK_OPEN;
    if ((operand->use & SPAN_WRITE) != 0 && !site->is_allocators) {
        emit_row_lookup(code, spare, (uintptr_t)heap_map->writable);
        least = (uint8_t)operand->size;
    }
    uint8_t *jump = NULL;
    if (writer->has_far_detours) {
        emit_falls_short(code, least);
        uint8_t *passes = emit_skip_if_rcx_zero(code);
        jump = emit_jump_ahead(code);
        emit_land(code, passes);
    } else {
        emit_reaches(code, least);
        jump = emit_skip_if_rcx_zero(code);
    }
    emit_land(code, other_region);
    writer->detours[writer->detour_count++] = (struct detour){site, spare, jump, emit_here(code)};
}

/* The mark has not let the instruction pass, which may be only because its page has none. */
static void take_detour(struct writer *writer, const struct detour *detour)
{
    struct emitter *code = &writer->code;
    (writer->has_far_detours ? emit_land_far : emit_land)(code, detour->jump);
    writer->spilled_register = detour->spare;
    note_origin(writer, site_address(detour->site), true);
    emit_granule_lookup(code, detour->spare);
    uint8_t *other_page = emit_skip_if_rcx_zero(code);
    give_up_to_runtime(writer, detour->site);
    emit_land(code, other_page);
    emit_load_field(code, RCX, THREAD_SPILL);
    emit_load_field(code, detour->spare, THREAD_SECOND_SPILL);
    emit_address(code, detour->spare, &detour->site->instruction.operands[0]);
    emit_jump(code, detour->back);
}

/* Until it has jumped, it can start again. */
static void branch_to_resume(struct writer *writer, const struct instruction *instruction)
{
    enum { PUSH_SIZE = 6, JUMP_BY_FIELD_SIZE = 8 };
    if (instruction->form == FORM_CALL) {
        emit_push_from(&writer->code, emit_here(&writer->code) + PUSH_SIZE + JUMP_BY_FIELD_SIZE);
        writer->rsp_moved = -(int8_t)sizeof(uint64_t);
        note_origin(writer, instruction->address, false);
        writer->rsp_moved = 0;
    }
    emit_jump_by_field(&writer->code, THREAD_RESUME);
    if (instruction->form == FORM_CALL) {
        emit_word(&writer->code, instruction_end(instruction));
    }
}

static void consult_heap_map(struct writer *writer, const struct site *site)
{
    const struct instruction *instruction = &site->instruction;
    if (!is_indirect(instruction)) {
        look_up_operand(writer, site);
        run_through_spare(writer, instruction);
        return;
    }
    if (instruction->is_explicit) {
        look_up_operand(writer, site);
        emit_move_word(&writer->code, writer->spilled_register, RCX, false);
        emit_store_field(&writer->code, THREAD_RESUME, RCX);
        emit_load_field(&writer->code, RCX, THREAD_SPILL);
        restore_spare(writer, instruction->address);
    } else {
        emit_store_field(&writer->code, THREAD_RESUME, instruction->extra_register);
    }
    branch_to_resume(writer, instruction);
}

/* Runs the instruction at its operand's own address if that is not guarded, or by a shortcut if the operand is clear of
 * every object. Otherwise it enters the runtime. */
static void take_shortcut(struct writer *writer, const struct site *site)
{
    enum { SLOT_BITS = 28 };
    const struct instruction *instruction = &site->instruction;
    const uintptr_t lengths = (uintptr_t)guard_filter->lengths;
    struct emitter *code = &writer->code;

    const enum gpr spare = take_address(writer, site);
    emit_page_lookup(code, spare, (uintptr_t)guard_filter->marks);
    uint8_t *not_guarded = emit_skip_if_rcx_zero(code);
    emit_add_entry(code, spare, (uintptr_t)guard_filter->to_length);
    emit_offset_bits(code, spare, lengths, SLOT_BITS);
    uint8_t *same_page = emit_skip_if_rcx_zero(code);

    const uint8_t *blocked = code->at;
    give_up_to_runtime(writer, site);

    emit_land(code, same_page);
    emit_byte_reaches(code, spare, (uint8_t)instruction->operands[0].size);
    emit_back_if_rcx_zero(code, blocked);
    emit_offset_bits(code, spare, lengths, PAGE_SHIFT);
    emit_add_entry(code, spare, (uintptr_t)guard_filter->to_view);
    emit_land(code, not_guarded);
    run_through_spare(writer, instruction);
}

/* The same in a quarter of the instructions, for an operand whose address never changes. If its shortcut ends, it
 * faults and gets another stub. False if it has none. */
static bool take_fixed_shortcut(struct writer *writer, const struct site *site)
{
    const struct instruction *instruction = &site->instruction;
    const struct operand *operand = &instruction->operands[0];
    const bool is_fixed = instruction->form == FORM_PLAIN && instruction->is_explicit && operand_is_fixed(operand);
    const uintptr_t word = is_fixed ? shortcut_fixed((uintptr_t)operand->displacement, operand->size) : 0;
    if (word == 0) {
        return false;
    }
    const enum gpr spare = instruction_spare_register(instruction, RCX);
    emit_store_field(&writer->code, THREAD_SECOND_SPILL, spare);
    writer->spilled_register = spare;
    note_origin(writer, site_address(site), false);
    emit_load_word(&writer->code, spare, word);
    emit_through(&writer->code, instruction, spare);
    note_origin(writer, instruction_end(instruction), false);
    restore_spare(writer, instruction_end(instruction));
    return true;
}

static void test_page(struct writer *writer, const struct site *site, const struct operand *operand, int32_t beyond)
{
    emit_filter_lookup(&writer->code, operand, beyond, (uintptr_t)guard_filter->marks);
    uint8_t *elsewhere = emit_skip_if_rcx_zero(&writer->code);
    emit_load_field(&writer->code, RCX, THREAD_SPILL);
    enter_runtime(writer, site);
    emit_land(&writer->code, elsewhere);
    emit_load_field(&writer->code, RCX, THREAD_SPILL);
}

/* Emits a test that enters the runtime if an operand's page may be guarded. If it misses one, the instruction that
 * follows faults as usual. */
static void filter(struct writer *writer, const struct site *site)
{
    const struct instruction *instruction = &site->instruction;
    emit_store_field(&writer->code, THREAD_SPILL, RCX);
    note_origin(writer, site_address(site), true);
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        const struct operand *operand = &instruction->operands[i];
        test_page(writer, site, operand, 0);
        if (site->crosses_page && instruction->operand_count == 1) {
            test_page(writer, site, operand, (int32_t)operand->size - 1);
        }
    }
    note_origin(writer, site_address(site), false);
}

static void move_call(struct writer *writer, const struct instruction *instruction)
{
    enum { PUSH_SIZE = 6 };
    emit_push_from(&writer->code, emit_here(&writer->code) + PUSH_SIZE + JUMP_SIZE);
    note_origin(writer, instruction->immediate, false);
    emit_jump(&writer->code, instruction->immediate);
    emit_word(&writer->code, instruction_end(instruction));
}

/* Emits an entry to the runtime for the point. The runtime returns to the code emitted next. */
static void pass_point(struct writer *writer, const struct point *point)
{
    enum { SET_SIZE = 12, JUMP_BY_FIELD_SIZE = 8 };
    const uintptr_t next = emit_here(&writer->code) + 3 * SET_SIZE + JUMP_BY_FIELD_SIZE;
    emit_set_field(&writer->code, THREAD_SPILL, (uint32_t)next);
    emit_set_field(&writer->code, THREAD_SPILL + sizeof(uint32_t), (uint32_t)(next >> 32));
    enter_runtime(writer, site_by_index(point->entry_site));
}

/* The point sees the call that the program makes, and not the one that the wrapper makes for it. */
static void divert(struct writer *writer, const struct site *site)
{
    uint8_t *is_undiverted = emit_skip_if_r10_is(&writer->code, UNDIVERTED_MARK);
    if (site->point != NULL && !site->point->only_diverts) {
        pass_point(writer, site->point);
    }
    emit_far_jump(&writer->code, site->diversion);
    emit_land(&writer->code, is_undiverted);
    /* The mark must not outlive the call. */
    emit_move(&writer->code, R10, RSP);
}

static bool stand_in(struct writer *writer, struct site *site)
{
    const struct instruction *instruction = &site->instruction;
    note_origin(writer, site_address(site), false);
    if (site->diversion != 0) {
        divert(writer, site);
    } else if (site->point != NULL) {
        pass_point(writer, site->point);
        writer->has_passed_point = true;
    }
    /* Running a point may cancel a redirect, yet it returns into this stub. So no redirect is used after a point. */
    const uintptr_t redirect = writer->has_passed_point ? 0 : site->redirect;
    if (((site->is_hot || site->redirect != 0) && redirect == 0) || instruction->motion == MOVE_BY_RUNTIME) {
        if (!site_make_runnable(site)) {
            return false;
        }
        if (draft_consults_heap_map(site)) {
            consult_heap_map(writer, site);
            return true;
        }
        if (site->has_shortcut && !site->crosses_page) {
            if (!take_fixed_shortcut(writer, site)) {
                take_shortcut(writer, site);
            }
            return true;
        }
        if (!can_filter(instruction)) {
            enter_runtime(writer, site);
            return true;
        }
        filter(writer, site);
    }
    switch (instruction->motion) {
    case MOVE_JUMP:
        emit_jump(&writer->code, instruction->immediate);
        break;
    case MOVE_BRANCH:
        emit_branch(&writer->code, instruction->condition, instruction->immediate);
        break;
    case MOVE_CALL:
        move_call(writer, instruction);
        break;
    default:
        emit_copy(&writer->code, instruction, redirect != 0 ? redirect : instruction_rip_target(instruction));
    }
    return true;
}

static bool write_stub(struct draft *draft, bool has_far_detours)
{
    const struct patch *patch = &draft->patch;
    draft->stub = code_space_reserve(patch->start);
    draft->origin_count = 0;
    struct writer writer = {.draft = draft,
                            .code = emitter_for(draft->code, draft->stub),
                            .spilled_register = NO_GPR,
                            .has_far_detours = has_far_detours};
    for (unsigned i = 0; i < patch->site_count; i++) {
        enum { LARGEST_STAND_IN = 416, LARGEST_DETOUR = 96, MOST_ORIGINS = 10 };
        const size_t room = LARGEST_STAND_IN + writer.detour_count * LARGEST_DETOUR;
        draft->entries[i] = emit_here(&writer.code);
        if (draft->stub == 0 || writer.code.at + room > draft->code + STUB_MAX ||
            draft->origin_count + writer.detour_count + MOST_ORIGINS > STUB_MAX_ORIGINS ||
            !stand_in(&writer, patch->sites[i])) {
            return false;
        }
    }
    const uintptr_t next = instruction_end(&patch->sites[patch->site_count - 1]->instruction);
    draft->entries[patch->site_count] = next;
    note_origin(&writer, next, false);
    emit_jump(&writer.code, next);
    for (unsigned i = 0; i < writer.detour_count; i++) {
        take_detour(&writer, &writer.detours[i]);
    }
    draft->stub_size = (size_t)(writer.code.at - draft->code);
    return !writer.code.out_of_reach;
}

bool draft_stub(struct draft *draft)
{
    return write_stub(draft, false) || (heap_map != NULL && write_stub(draft, true));
}
