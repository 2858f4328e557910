#include "symbols/derived_rules.h"

#include "format/description.h"
#include "kernel/processor.h"
#include "symbols/elf_file.h"
#include "symbols/frame_state.h"
#include "symbols/names.h"

#include <string.h>
#include <sys/syscall.h>

#define NO_STEP UINT32_MAX
#define SYSCALL_SIZE 2U
#define LONGEST_TRIAL 64U

enum passage {
    PASSES_ON,
    PASSES_AS_PADDING,
    PASSES_IF_CALL_RETURNS,
    PASSES_OR_BRANCHES,
    JUMPS,
    RETURNS,
    STOPS,
};

struct step {
    uint64_t address;
    uint64_t target; /* of a call, a jump or a branch; or an address that it takes; or 0 */
    struct frame_effect effect;
    struct frame_state state; /* before it runs */
    uint8_t length;
    uint8_t passage; /* enum passage */
    bool is_endbr;
    bool starts_function;
    bool is_reached;
    bool returns_from_signal; /* with the next one */
};

/* What follows a call that does not return belongs to another path, or to another function. So the surest edges are
 * followed first, and the first state that reaches a step stays. */
enum certainty { SURE, AFTER_CALL, CERTAINTIES };

struct edge {
    uint32_t to;
    struct frame_state state;
};

struct derivation {
    struct step *steps;
    uint32_t count;
    GArray *edges[CERTAINTIES];
    GHashTable *dead_ends; /* the functions of which some call is seen not to return */
};

static enum passage passage_of(const struct code_instruction *instruction, const uint8_t *bytes)
{
    enum { BREAKPOINT = 0xcc, ESCAPE = 0x0f };
    switch (instruction->operation) {
    case CODE_NOP:
        return PASSES_AS_PADDING;
    case CODE_CALL:
        return bytes[0] == ESCAPE ? PASSES_ON : PASSES_IF_CALL_RETURNS;
    case CODE_BRANCH:
        return PASSES_OR_BRANCHES;
    case CODE_JUMP:
        return JUMPS;
    case CODE_RETURN:
        return RETURNS;
    case CODE_TRAP:
        return STOPS;
    default:
        return bytes[0] == BREAKPOINT ? PASSES_AS_PADDING : PASSES_ON;
    }
}

/* Under -fstack-clash-protection, a loop takes a large frame a page at a time until rsp reaches r11. It is followed
 * only once, so the lea that sets r11 stands for its other turns. */
static struct frame_effect effect_of(const struct code_instruction *instruction, const uint8_t *next, size_t size)
{
    enum { R11 = 11, PAGE = 4096 };
    static const uint8_t take_page[] = {0x48, 0x81, 0xec, 0x00, 0x10, 0x00, 0x00};
    struct code_instruction taken = *instruction;
    if (instruction->operation == CODE_LEA && instruction->first == R11 && instruction->base == CODE_RSP &&
        size >= sizeof take_page && memcmp(next, take_page, sizeof take_page) == 0) {
        taken.first = CODE_RSP;
        taken.changed = 1U << CODE_RSP;
        taken.displacement += PAGE;
    }
    return frame_effect_of(&taken);
}

static void decode(const uint8_t *bytes, size_t size, uint64_t address, struct step *step)
{
    struct code_instruction instruction;
    /* Zeros between sections would decode out of step with what follows. */
    const bool is_filler = bytes[0] == 0 && (size == 1 || bytes[1] == 0 || (address + 1) % 16 == 0);
    if (is_filler || !code_instruction_decode(bytes, size, address, &instruction)) {
        *step = (struct step){.address = address, .length = 1, .passage = is_filler ? PASSES_AS_PADDING : STOPS};
        return;
    }
    const bool is_constant = instruction.operation == CODE_MOVE && instruction.second == LOCAL_BASE_NONE;
    *step = (struct step){.address = address,
                          .target = is_constant ? (uint64_t)instruction.immediate : instruction.target,
                          .effect = effect_of(&instruction, bytes + instruction.length, size - instruction.length),
                          .length = instruction.length,
                          .passage = passage_of(&instruction, bytes),
                          .is_endbr =
                              instruction.length == ENDBR64_SIZE && memcmp(bytes, ENDBR64, instruction.length) == 0};
    if (instruction.operation == CODE_LEA && instruction.base == LOCAL_BASE_MODULE) {
        step->target = (uint64_t)instruction.displacement;
    }
    step->returns_from_signal = is_constant && instruction.first == CODE_RAX && step->target == SYS_rt_sigreturn &&
                                size >= instruction.length + SYSCALL_SIZE &&
                                memcmp(bytes + instruction.length, "\x0f\x05", SYSCALL_SIZE) == 0;
}

static void decode_range(Elf *elf, struct described_range range, GArray *steps)
{
    size_t available = 0;
    const uint8_t *bytes = elf_file_bytes_at(elf, range.start, &available);
    const size_t size = bytes != NULL ? MIN(available, range.size) : 0;
    for (size_t offset = 0; offset < size;) {
        struct step step;
        decode(bytes + offset, size - offset, range.start + offset, &step);
        if (offset != 0 || step.passage != PASSES_AS_PADDING) {
            g_array_append_val(steps, step);
        }
        offset += step.length;
    }
}

static uint32_t step_at(const struct derivation *derivation, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = address != 0 ? derivation->count : 0; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (derivation->steps[middle].address < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < derivation->count && derivation->steps[low].address == address ? low : NO_STEP;
}

static bool follows_previous(const struct derivation *derivation, uint32_t index)
{
    const struct step *step = &derivation->steps[index];
    return index != 0 && index < derivation->count && step[-1].address + step[-1].length == step->address;
}

static void add_edge(struct derivation *derivation, enum certainty certainty, uint32_t to, struct frame_state state)
{
    if (to != NO_STEP && !derivation->steps[to].is_reached) {
        g_array_append_vals(derivation->edges[certainty], &(struct edge){to, state}, 1);
    }
}

static void start_function(struct derivation *derivation, uint32_t index, struct frame_state state)
{
    if (index != NO_STEP && !derivation->steps[index].starts_function) {
        derivation->steps[index].starts_function = true;
        derivation->steps[index].state = state;
        add_edge(derivation, SURE, index, state);
    }
}

static uint32_t skip_padding(const struct derivation *derivation, uint32_t index)
{
    while (index < derivation->count && derivation->steps[index].passage == PASSES_AS_PADDING) {
        index++;
    }
    return index;
}

/* Whether another function seems to start after the call. */
static bool ends_function(const struct derivation *derivation, uint32_t call)
{
    const uint32_t next = skip_padding(derivation, call + 1);
    if (next == derivation->count || derivation->steps[next].starts_function) {
        return true;
    }
    /* An endbr64 may also follow a call of setjmp, or start a landing pad, but then the stack does not grow. */
    const bool is_endbr = derivation->steps[next].is_endbr && next + 1 < derivation->count;
    return (is_endbr && next != call + 1) ||
           ((is_endbr || next != call + 1) && frame_effect_grows_stack(derivation->steps[next + is_endbr].effect));
}

static void find_dead_ends(struct derivation *derivation)
{
    for (uint32_t index = 0; index < derivation->count; index++) {
        const struct step *step = &derivation->steps[index];
        const uint32_t next = step->passage == PASSES_IF_CALL_RETURNS ? skip_padding(derivation, index + 1) : NO_STEP;
        if (step->target != 0 && next < derivation->count && derivation->steps[next].starts_function) {
            g_hash_table_add(derivation->dead_ends, GSIZE_TO_POINTER(step->target));
        }
    }
}

static void follow(struct derivation *derivation, struct edge edge)
{
    for (uint32_t index = edge.to; !derivation->steps[index].is_reached; index++) {
        struct step *step = &derivation->steps[index];
        step->is_reached = true;
        step->state = step->starts_function ? step->state : edge.state;
        edge.state = frame_state_after(step->state, step->effect);
        if (step->passage == JUMPS || step->passage == PASSES_OR_BRANCHES) {
            add_edge(derivation, SURE, step_at(derivation, step->target), edge.state);
        }
        if (step->passage >= JUMPS || !follows_previous(derivation, index + 1)) {
            return;
        }
        if (step->passage == PASSES_IF_CALL_RETURNS) {
            if (!ends_function(derivation, index) &&
                !g_hash_table_contains(derivation->dead_ends, GSIZE_TO_POINTER(step->target))) {
                add_edge(derivation, AFTER_CALL, index + 1, edge.state);
            }
            return;
        }
    }
}

/* Calls are gone past in the order in which they were met, so a path with fewer of them comes first. */
static void follow_all(struct derivation *derivation)
{
    GArray *sure = derivation->edges[SURE];
    GArray *after_call = derivation->edges[AFTER_CALL];
    for (guint next = 0; sure->len != 0 || next < after_call->len;) {
        const bool is_sure = sure->len != 0;
        const struct edge edge =
            is_sure ? g_array_index(sure, struct edge, sure->len - 1) : g_array_index(after_call, struct edge, next++);
        g_array_set_size(sure, sure->len - is_sure);
        follow(derivation, edge);
    }
    g_array_set_size(after_call, 0);
}

static void start_known_functions(struct derivation *derivation, struct module_file *file)
{
    GElf_Ehdr header;
    if (gelf_getehdr(module_file_elf(file), &header) != NULL) {
        start_function(derivation, step_at(derivation, header.e_entry), FRAME_OUTERMOST);
    }
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(file, &count);
    for (size_t i = 0; i < count; i++) {
        if (symbols[i].type == STT_FUNC && !symbol_is_cold_part(symbols[i].name)) {
            start_function(derivation, step_at(derivation, symbols[i].address), FRAME_AT_ENTRY);
        }
    }
    for (const struct step *step = derivation->steps; step < derivation->steps + derivation->count; step++) {
        if (step->passage == PASSES_IF_CALL_RETURNS) {
            start_function(derivation, step_at(derivation, step->target), FRAME_AT_ENTRY);
        }
    }
}

/* Whether straight code from there could run with that state, as a case of a switch does with that of its jump. */
static bool may_run_with(const struct derivation *derivation, uint32_t index, struct frame_state state)
{
    index += derivation->steps[index].is_endbr && index + 1 < derivation->count;
    if (state.rsp != FRAME_AT_ENTRY.rsp && frame_effect_grows_stack(derivation->steps[index].effect)) {
        return false;
    }
    const uint32_t end = MIN(index + LONGEST_TRIAL, derivation->count);
    for (; index < end && derivation->steps[index].passage < JUMPS; index++) {
        state = frame_state_after(state, derivation->steps[index].effect);
    }
    return index == end || derivation->steps[index].passage != RETURNS || state.rsp == FRAME_AT_ENTRY.rsp;
}

/* Only pointers lead to what is left: functions that are called through them, and the cases of switches. */
static void reach_the_rest(struct derivation *derivation)
{
    const struct step *dispatch = NULL;
    for (uint32_t index = 0; index < derivation->count; index++) {
        const struct step *step = &derivation->steps[index];
        dispatch = step->starts_function || !follows_previous(derivation, index) ? NULL : dispatch;
        if (!step->is_reached && step->passage != PASSES_AS_PADDING) {
            /* A function such as error(3) returns from some of its calls only. */
            const bool follows_call = follows_previous(derivation, index) && step[-1].passage == PASSES_IF_CALL_RETURNS;
            if (follows_call && may_run_with(derivation, index, step[-1].state)) {
                add_edge(derivation, SURE, index, step[-1].state);
            } else if (dispatch != NULL && may_run_with(derivation, index, dispatch->state)) {
                add_edge(derivation, SURE, index, dispatch->state);
            } else {
                dispatch = NULL;
                start_function(derivation, index, FRAME_AT_ENTRY);
            }
            follow_all(derivation);
        }
        /* A tail call through a pointer has left the frame, and a switch has not. */
        if (step->passage == JUMPS && step->target == 0 &&
            (dispatch == NULL || step->state.rsp != FRAME_AT_ENTRY.rsp)) {
            dispatch = step;
        }
    }
}

static void start_addressed_functions(struct derivation *derivation)
{
    for (const struct step *step = derivation->steps; step < derivation->steps + derivation->count; step++) {
        const uint32_t index = step->passage == PASSES_ON ? step_at(derivation, step->target) : NO_STEP;
        if (index != NO_STEP && !derivation->steps[index].is_reached) {
            start_function(derivation, index, FRAME_AT_ENTRY);
        }
    }
}

/* A stripped file has no other sign of a function that is reached only by tail calls. */
static void split_at_tail_calls(struct derivation *derivation)
{
    for (uint32_t first = 0, end = 1; first < derivation->count; first = end++) {
        while (end < derivation->count && !derivation->steps[end].starts_function) {
            end++;
        }
        for (const struct step *step = &derivation->steps[first]; step < &derivation->steps[end]; step++) {
            const bool may_leave = step->passage == JUMPS && step->state.rsp == FRAME_AT_ENTRY.rsp;
            const uint32_t target = may_leave ? step_at(derivation, step->target) : NO_STEP;
            if (target != NO_STEP && (target < first || target >= end)) {
                derivation->steps[target].starts_function = true;
            }
        }
    }
}

/* Returns the index after the function's last step. */
static uint32_t write_function(const struct derivation *derivation, uint32_t first, GArray *functions,
                               GByteArray *programs)
{
    struct described_function function = {
        .start = derivation->steps[first].address, .rules = programs->len, .kind = RULES_DERIVED};
    const struct step *ruled = NULL;
    uint32_t index = first;
    do {
        const struct step *step = &derivation->steps[index];
        if (step->is_reached && (ruled == NULL || !frame_states_have_same_rule(ruled->state, step->state))) {
            frame_state_write_rule(
                step->state, (uint32_t)(step->address - (ruled != NULL ? ruled->address : function.start)), programs);
            ruled = step;
        }
        if (step->passage != PASSES_AS_PADDING) {
            function.size = (uint32_t)(step->address + step->length - function.start);
        }
        index++;
    } while (follows_previous(derivation, index) && !derivation->steps[index].starts_function &&
             !derivation->steps[index].returns_from_signal);
    function.rules_size = programs->len - function.rules;
    if (derivation->steps[first].returns_from_signal) {
        /* A return address is looked up by the byte before it. */
        function = (struct described_function){
            .start = function.start - 1, .size = function.size + 1, .kind = RULES_SIGNAL_RETURN};
    }
    if (function.size != 0) {
        g_array_append_val(functions, function);
    }
    return index;
}

void derived_rules_add(struct module_file *file, const GArray *code, GArray *functions, GByteArray *programs)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct step));
    for (guint i = 0; i < code->len; i++) {
        decode_range(module_file_elf(file), g_array_index(code, struct described_range, i), steps);
    }
    g_autoptr(GArray) sure = g_array_new(FALSE, FALSE, sizeof(struct edge));
    g_autoptr(GArray) after_call = g_array_new(FALSE, FALSE, sizeof(struct edge));
    g_autoptr(GHashTable) dead_ends = g_hash_table_new(NULL, NULL);
    struct derivation derivation = {(struct step *)(void *)steps->data, steps->len, {sure, after_call}, dead_ends};
    start_known_functions(&derivation, file);
    find_dead_ends(&derivation);
    follow_all(&derivation);
    start_addressed_functions(&derivation);
    follow_all(&derivation);
    reach_the_rest(&derivation);
    split_at_tail_calls(&derivation);
    for (uint32_t index = 0; index < derivation.count;) {
        index = write_function(&derivation, index, functions, programs);
    }
}
