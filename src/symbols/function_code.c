#include "symbols/function_code.h"

#include "base/compare.h"
#include "base/error.h"
#include "symbols/elf_file.h"
#include "symbols/frame_rules.h"

#include <inttypes.h>
#include <string.h>

#define WORD 8

static bool is_in(const GArray *ranges, uint64_t address)
{
    for (guint i = 0; i < ranges->len; i++) {
        const struct code_range *range = &g_array_index(ranges, struct code_range, i);
        if (address - range->start < range->size) {
            return true;
        }
    }
    return false;
}

/* Whether nothing but the return address is on the stack. */
static bool is_frameless(const struct local_expression *cfa)
{
    return cfa->base == CODE_RSP && cfa->offset == WORD && cfa->loads == 0;
}

/* A jump that takes the frame along cannot be a tail call, so it leads to a cold part. */
static void add_cold_part(struct module_file *file, const struct code_instruction *instruction, GArray *ranges)
{
    struct code_range part;
    if (instruction->target != 0 && instruction->operation != CODE_CALL && !is_frameless(&instruction->cfa) &&
        !is_in(ranges, instruction->target) && machine_code_function_at(file, instruction->target, &part) &&
        !is_in(ranges, part.start)) {
        g_array_append_val(ranges, part);
    }
}

static bool decode_parts(struct frame_rules *rules, GArray *ranges, GArray *instructions, GError **error)
{
    for (guint i = 0; i < ranges->len; i++) {
        const struct code_range range = g_array_index(ranges, struct code_range, i);
        size_t available = 0;
        const uint8_t *bytes = elf_file_bytes_at(module_file_elf(rules->file), range.start, &available);
        struct code_instruction instruction;
        for (uint64_t at = 0; at < range.size; at += instruction.length) {
            if (bytes == NULL || at >= available ||
                !code_instruction_decode(bytes + at, available - at, range.start + at, &instruction)) {
                return fail_with(error, "its code at 0x%" PRIx64 " cannot be decoded", range.start + at);
            }
            const struct frame_rule *rule = frame_rules_at(rules, instruction.address);
            if (rule == NULL && instruction.operation != CODE_NOP) {
                return fail_with(error,
                                 "its code at 0x%" PRIx64 " has no unwind information that can be followed; build "
                                 "with -fasynchronous-unwind-tables",
                                 instruction.address);
            }
            instruction.cfa = rules->last.cfa;
            add_cold_part(rules->file, &instruction, ranges);
            g_array_append_val(instructions, instruction);
        }
    }
    return instructions->len != 0 || fail_with(error, "it has no code");
}

static gint by_address(gconstpointer left, gconstpointer right)
{
    return compare_numbers(((const struct code_instruction *)left)->address,
                           ((const struct code_instruction *)right)->address);
}

uint32_t function_code_seek(const struct function_code *code, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = code->count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (code->instructions[middle].address < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static uint32_t instruction_at(const struct function_code *code, uint64_t address)
{
    const uint32_t found = function_code_seek(code, address);
    return found < code->count && code->instructions[found].address == address ? found : NO_INSTRUCTION;
}

/* If a jump table is at the address, marks its cases. Entries of 4 bytes count from the table's start. */
static bool read_table(struct function_code *code, uint64_t table, size_t entry_size)
{
    size_t available = 0;
    const uint8_t *bytes = elf_file_bytes_at(module_file_elf(code->file), table, &available);
    size_t at = 0;
    for (; bytes != NULL && at + entry_size <= available; at += entry_size) {
        uint64_t entry = 0;
        memcpy(&entry, bytes + at, entry_size);
        const uint32_t target = instruction_at(code, entry_size == WORD ? entry : table + (uint64_t)(int32_t)entry);
        if (target == NO_INSTRUCTION || target == code->entry) {
            break;
        }
        code->instructions[target].is_case = true;
    }
    return at != 0;
}

/* Marks the cases of the tables that the function refers to, and says whether there are any. */
static bool read_tables(struct function_code *code)
{
    bool found = false;
    for (uint32_t i = 0; i < code->count; i++) {
        const struct code_instruction *instruction = &code->instructions[i];
        if (instruction->operation == CODE_LEA && instruction->base == LOCAL_BASE_MODULE) {
            found |= read_table(code, (uint64_t)instruction->displacement, sizeof(int32_t)) ||
                     read_table(code, (uint64_t)instruction->displacement, WORD);
        } else if (instruction->base == LOCAL_BASE_NONE && instruction->index != LOCAL_BASE_NONE) {
            found |= read_table(code, (uint64_t)instruction->displacement, WORD);
        }
    }
    return found;
}

/* With no frame, an indirect jump may be a tail call too. A switch indexes its table, or adds the table's address. */
static bool looks_like_switch(const struct function_code *code, uint32_t number)
{
    enum { LOOK_BACK = 8 };
    const struct code_instruction *jump = &code->instructions[number];
    for (uint32_t back = 1; !jump->has_memory && back <= MIN(number, LOOK_BACK); back++) {
        const struct code_instruction *earlier = jump - back;
        if ((earlier->changed >> jump->first & 1) != 0) {
            return earlier->operation == CODE_ADD || earlier->index != LOCAL_BASE_NONE;
        }
    }
    return jump->index != LOCAL_BASE_NONE;
}

static void link_instruction(struct function_code *code, uint32_t number, bool has_tables)
{
    struct code_instruction *instruction = &code->instructions[number];
    const enum code_operation operation = instruction->operation;
    const bool jumps = operation == CODE_JUMP || operation == CODE_BRANCH;
    const bool goes_on = operation != CODE_JUMP && operation != CODE_RETURN && operation != CODE_TRAP &&
                         number + 1 < code->count && number + 1 != code->entry &&
                         instruction[1].address == code_instruction_end(instruction);
    instruction->successors[0] = goes_on ? number + 1 : NO_INSTRUCTION;
    instruction->successors[1] = jumps ? instruction_at(code, instruction->target) : NO_INSTRUCTION;
    instruction->is_switch = operation == CODE_JUMP && instruction->target == 0 &&
                             (!is_frameless(&instruction->cfa) || (has_tables && looks_like_switch(code, number)));
    instruction->leaves =
        operation == CODE_RETURN || (jumps && instruction->successors[1] == NO_INSTRUCTION && !instruction->is_switch);
}

/* What nothing is seen to lead to is padding, or else is reached through a table or by an exception. */
static void mark_unreached(struct function_code *code)
{
    for (uint32_t i = 0; i < code->count; i++) {
        if (code->instructions[i].successors[1] != NO_INSTRUCTION) {
            code->instructions[code->instructions[i].successors[1]].is_target = true;
        }
    }
    for (uint32_t i = 0; i < code->count; i++) {
        struct code_instruction *instruction = &code->instructions[i];
        if (i != code->entry && !instruction->is_target && !instruction->is_case &&
            (i == 0 || instruction[-1].successors[0] != i)) {
            instruction->is_padding = instruction->operation == CODE_NOP;
            instruction->is_case = instruction->is_landing = !instruction->is_padding;
            instruction->successors[0] = instruction->is_padding ? NO_INSTRUCTION : instruction->successors[0];
        }
    }
}

struct function_code *function_code_read(struct module_file *file, const GArray *ranges, GError **error)
{
    g_autoptr(GArray) parts = g_array_copy((GArray *)ranges);
    g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(struct code_instruction));
    struct frame_rules rules;
    frame_rules_init(&rules, file);
    const bool decoded = decode_parts(&rules, parts, instructions, error);
    frame_rules_deinit(&rules);
    if (!decoded) {
        return NULL;
    }
    g_array_sort(instructions, by_address);
    struct function_code *code = g_new(struct function_code, 1);
    *code = (struct function_code){.file = file, .count = instructions->len};
    code->instructions = g_array_steal(instructions, NULL);
    code->entry = function_code_seek(code, g_array_index(parts, struct code_range, 0).start);
    const bool has_tables = read_tables(code);
    for (uint32_t i = 0; i < code->count; i++) {
        link_instruction(code, i, has_tables);
    }
    mark_unreached(code);
    return code;
}

void function_code_free(struct function_code *code)
{
    if (code != NULL) {
        g_free(code->instructions);
        g_free(code);
    }
}

bool *function_code_new_set(const struct function_code *code)
{
    return g_new0(bool, code->count);
}

void function_code_add_range(const struct function_code *code, bool *set, uint64_t start, uint64_t end)
{
    for (uint32_t i = function_code_seek(code, start); i < code->count && code->instructions[i].address < end; i++) {
        set[i] = !code->instructions[i].is_padding;
    }
}

static bool admit(bool *set, const bool *barred, uint32_t number)
{
    const bool is_new = number != NO_INSTRUCTION && !set[number] && (barred == NULL || !barred[number]);
    if (is_new) {
        set[number] = true;
    }
    return is_new;
}

/* Says whether `to` has grown. */
static bool step_forwards(const struct function_code *code, const bool *from, bool *to, const bool *barred)
{
    bool has_grown = false;
    bool switches = false;
    for (uint32_t i = 0; i < code->count; i++) {
        if (from[i]) {
            has_grown |= admit(to, barred, code->instructions[i].successors[0]);
            has_grown |= admit(to, barred, code->instructions[i].successors[1]);
            switches |= code->instructions[i].is_switch;
        }
    }
    for (uint32_t i = 0; switches && i < code->count; i++) {
        has_grown |= code->instructions[i].is_case && admit(to, barred, i);
    }
    return has_grown;
}

bool *function_code_successors(const struct function_code *code, const bool *set)
{
    bool *successors = function_code_new_set(code);
    step_forwards(code, set, successors, NULL);
    return successors;
}

static bool sets_argument(const struct code_instruction *instruction)
{
    enum { ARGUMENT_REGISTERS = 0x3c6 };
    return (instruction->changed & ARGUMENT_REGISTERS) != 0 && instruction->operation != CODE_CALL &&
           instruction->operation != CODE_POP;
}

static bool mark_shared_call(const struct function_code *code, uint32_t setter, bool *shared)
{
    enum { LONGEST = 16 };
    uint32_t tail[LONGEST];
    unsigned length = 0;
    const struct code_instruction *at = &code->instructions[setter];
    for (unsigned steps = 0; steps < LONGEST && at->operation != CODE_CALL; steps++) {
        const uint32_t next = at->successors[at->operation == CODE_JUMP];
        if (next == NO_INSTRUCTION || at->operation == CODE_BRANCH ||
            (code->instructions[next].operation != CODE_CALL &&
             (code->instructions[next].changed & code->instructions[setter].changed) != 0)) {
            return false;
        }
        at = &code->instructions[next];
        if (length != 0 || at->is_target) {
            tail[length++] = next;
        }
    }
    for (unsigned i = 0; at->operation == CODE_CALL && i < length; i++) {
        shared[tail[i]] = true;
    }
    return at->operation == CODE_CALL && length != 0;
}

bool *function_code_shared_calls(const struct function_code *code, bool *setters)
{
    bool *shared = function_code_new_set(code);
    for (uint32_t i = 0; i < code->count; i++) {
        setters[i] = setters[i] && sets_argument(&code->instructions[i]) && mark_shared_call(code, i, shared);
    }
    return shared;
}

void function_code_spread_forwards(const struct function_code *code, bool *set, const bool *barred)
{
    while (step_forwards(code, set, set, barred)) {
    }
}

void function_code_spread_backwards(const struct function_code *code, bool *set, const bool *barred)
{
    bool has_case = false;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (uint32_t i = code->count; i-- > 0;) {
            const struct code_instruction *instruction = &code->instructions[i];
            const uint32_t *next = instruction->successors;
            if ((next[0] != NO_INSTRUCTION && set[next[0]]) || (next[1] != NO_INSTRUCTION && set[next[1]]) ||
                (instruction->is_switch && has_case)) {
                has_grown |= admit(set, barred, i);
            }
            if (set[i] && instruction->is_case && !has_case) {
                has_case = has_grown = true;
            }
        }
    }
}
