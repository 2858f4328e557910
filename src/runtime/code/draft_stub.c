#include "runtime/code/draft.h"

#include "runtime/arch/emit.h"
#include "runtime/arch/xstate.h"
#include "runtime/code/points.h"
#include "runtime/code/run_lengths.h"
#include "runtime/code/site.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/shortcuts.h"

struct writer {
    struct draft *draft;
    struct emitter code;
    uint8_t spilled_register;
    bool has_passed_point;
};

static void note_origin(struct writer *writer, uintptr_t original, bool rcx_is_spilled)
{
    struct draft *draft = writer->draft;
    if (draft->origin_count != 0 && draft->origins[draft->origin_count - 1].at == emit_here(&writer->code)) {
        draft->origin_count--;
    }
    draft->origins[draft->origin_count++] =
        (struct stub_origin){emit_here(&writer->code), original, rcx_is_spilled, writer->spilled_register};
}

static void enter_runtime(struct writer *writer, const struct site *site)
{
    emit_set_field(&writer->code, THREAD_SITE, site->index);
    emit_jump_by_field(&writer->code, THREAD_ENTER);
}

/* Whether the stub can tell from registers alone that the instruction is about to touch other memory. */
static bool can_filter(const struct instruction *instruction)
{
    bool can = guard_filter() != 0 && instruction->motion != MOVE_BY_RUNTIME && instruction->form != FORM_BIT &&
               instruction->form != FORM_INDEXED && instruction->operand_count != 0 && cpu_has_bmi2();
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        can = can && !instruction->operands[i].in_fs && !operand_is_fixed(&instruction->operands[i]);
    }
    return can;
}

/* With rcx spilled and intact: runs the instruction by the shortcut, and then jumps to the place that it returns.
 * Falls through, with rcx lost, if the operand is not clear of every object there. */
static uint8_t *take_shortcut(struct writer *writer, const struct site *site)
{
    const struct instruction *instruction = &site->instruction;
    const struct shortcut_region region = shortcut_region(site->shortcut);
    const struct run_lengths lengths = run_lengths_of(site->shortcut);
    const enum gpr spare = instruction_spare_register(instruction, RCX);
    struct emitter *code = &writer->code;

    emit_store_field(code, THREAD_SECOND_SPILL, spare);
    writer->spilled_register = spare;
    note_origin(writer, site_address(site), true);
    emit_offset_from(code, spare, &instruction->operands[0], region.start);
    emit_shift_into_rcx(code, spare, lengths.bits);
    uint8_t *inside = emit_skip_if_rcx_zero(code);
    uint8_t *outside = emit_skip(code);
    emit_land(code, inside);
    emit_byte_reaches(code, (uintptr_t)lengths.unwatched, spare, (uint8_t)instruction->operands[0].size);
    uint8_t *blocked = emit_skip_if_rcx_zero(code);
    emit_add_address(code, spare, view_address(region.view, region.start));
    emit_load_field(code, RCX, THREAD_SPILL);
    emit_through(code, instruction, spare);
    note_origin(writer, instruction_end(instruction), false);
    emit_load_field(code, spare, THREAD_SECOND_SPILL);
    uint8_t *done = emit_skip(code);

    emit_land(code, outside);
    emit_land(code, blocked);
    note_origin(writer, site_address(site), true);
    emit_load_field(code, spare, THREAD_SECOND_SPILL);
    writer->spilled_register = NO_GPR;
    note_origin(writer, site_address(site), true);
    return done;
}

static void test_page(struct writer *writer, const struct site *site, const struct operand *operand, int32_t beyond)
{
    emit_filter_lookup(&writer->code, operand, beyond, guard_filter());
    uint8_t *elsewhere = emit_skip_if_rcx_zero(&writer->code);
    emit_load_field(&writer->code, RCX, THREAD_SPILL);
    enter_runtime(writer, site);
    emit_land(&writer->code, elsewhere);
    emit_load_field(&writer->code, RCX, THREAD_SPILL);
}

/* As `filter` and the instruction after it, with the shortcut behind the test. */
static void filter_with_shortcut(struct writer *writer, const struct site *site)
{
    const struct instruction *instruction = &site->instruction;
    struct emitter *code = &writer->code;
    emit_store_field(code, THREAD_SPILL, RCX);
    note_origin(writer, site_address(site), true);
    emit_filter_lookup(code, &instruction->operands[0], 0, guard_filter());
    uint8_t *not_guarded = emit_skip_if_rcx_zero(code);
    uint8_t *guarded = emit_skip(code);
    emit_land(code, not_guarded);
    emit_load_field(code, RCX, THREAD_SPILL);
    emit_copy(code, instruction, 0);
    note_origin(writer, instruction_end(instruction), false);
    struct emitter over = *code;
    emit_jump(code, emit_here(code));

    emit_land(code, guarded);
    note_origin(writer, site_address(site), true);
    emit_load_field(code, RCX, THREAD_SPILL);
    uint8_t *done = take_shortcut(writer, site);
    emit_load_field(code, RCX, THREAD_SPILL);
    enter_runtime(writer, site);
    emit_land(code, done);
    emit_jump(&over, emit_here(code));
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

static bool stand_in(struct writer *writer, struct site *site)
{
    const struct instruction *instruction = &site->instruction;
    note_origin(writer, site_address(site), false);
    if (site->point != NULL) {
        pass_point(writer, site->point);
        writer->has_passed_point = true;
    }
    /* Running a point may cancel a redirect, yet it returns into this stub. So no redirect is used after a point. */
    const uintptr_t redirect = writer->has_passed_point ? 0 : site->redirect;
    if (((site->is_hot || site->redirect != 0) && redirect == 0) || instruction->motion == MOVE_BY_RUNTIME) {
        if (!site_make_runnable(site)) {
            return false;
        }
        if (!can_filter(instruction)) {
            enter_runtime(writer, site);
            return true;
        }
        if (site->shortcut != 0 && !site->crosses_page) {
            filter_with_shortcut(writer, site);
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

bool draft_stub(struct draft *draft)
{
    const struct patch *patch = &draft->patch;
    draft->stub = code_space_reserve(patch->start);
    draft->origin_count = 0;
    struct writer writer = {.draft = draft, .code = emitter_for(draft->code, draft->stub), .spilled_register = NO_GPR};
    for (unsigned i = 0; i < patch->site_count; i++) {
        enum { LARGEST_STAND_IN = 384, MOST_ORIGINS = 10 };
        draft->entries[i] = emit_here(&writer.code);
        if (draft->stub == 0 || writer.code.at + LARGEST_STAND_IN > draft->code + STUB_MAX ||
            draft->origin_count + MOST_ORIGINS > STUB_MAX_ORIGINS || !stand_in(&writer, patch->sites[i])) {
            return false;
        }
    }
    const uintptr_t next = instruction_end(&patch->sites[patch->site_count - 1]->instruction);
    draft->entries[patch->site_count] = next;
    note_origin(&writer, next, false);
    emit_jump(&writer.code, next);
    draft->stub_size = (size_t)(writer.code.at - draft->code);
    return !writer.code.out_of_reach;
}
