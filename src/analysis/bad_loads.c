#include "analysis/bad_loads.h"

#include "symbols/decoder.h"
#include "symbols/value_origins.h"
#include "trace/model/string_routines.h"
#include "trace/store/binaries.h"

#define WORD 8U
#define MOST_WALKS 48U
#define ALL_REGISTERS 0xffffU

struct search {
    struct trace *trace;
    const struct failure *failure;
    uint64_t value;
    GHashTable *files; /* by module */
    GArray *loads;
    GArray *trails; /* that are yet to be followed */
};

/* How far back the value has been followed. */
struct trail {
    struct bad_load load; /* sites[0] is the instruction before which `place` holds it */
    struct value_place place;
    bool is_at_return; /* sites[0] is instead the entry of a function that returns it */
    bool is_in_call;   /* sites[0] is instead a return address */
    uint64_t callee;   /* the entry of the function that this call is thought to have called; 0 to take it on trust */
    uint16_t changed;  /* the registers that may have been written since */
};

static uint32_t sites_of(const struct stack *stack, struct code_site sites[BAD_LOAD_FRAMES])
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < stack->depth && count < BAD_LOAD_FRAMES; i++) {
        if (!stack->frames[i]->inlined) {
            sites[count++] = (struct code_site){stack->frames[i]->module, stack->frames[i]->offset};
        }
    }
    return count;
}

bool bad_load_has_stack(const struct bad_load *load, const struct stack *stack)
{
    struct code_site sites[BAD_LOAD_FRAMES];
    const uint32_t count = MIN(sites_of(stack, sites), load->site_count);
    for (uint32_t i = 0; i < count; i++) {
        if (sites[i].offset != load->sites[i].offset || g_strcmp0(sites[i].module, load->sites[i].module) != 0) {
            return false;
        }
    }
    return count != 0;
}

static void close_file(void *file)
{
    module_file_close(file);
}

static struct function_code *code_at(struct search *search, const char *module, uint64_t offset)
{
    const GPtrArray *frames = trace_frames(search->trace);
    for (guint i = 0; module != NULL && !g_hash_table_contains(search->files, module) && i < frames->len; i++) {
        const struct frame *frame = frames->pdata[i];
        if (g_strcmp0(frame->module, module) == 0) {
            g_hash_table_insert(search->files, (void *)module, binary_open_for_frame(search->trace, frame));
        }
    }
    struct module_file *file = module != NULL ? g_hash_table_lookup(search->files, module) : NULL;
    struct code_range range;
    if (file == NULL || !machine_code_function_at(file, offset, &range)) {
        return NULL;
    }
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof range);
    g_array_append_val(ranges, range);
    return function_code_read(file, ranges, NULL);
}

static void find_address(const struct search *search, const struct function_code *code,
                         const struct code_instruction *instruction, struct trail *trail)
{
    const struct failure *failure = search->failure;
    struct bad_load *load = &trail->load;
    struct decoded_instruction decoded;
    if (!instruction_decode_at(code->file, instruction->address, &decoded)) {
        return;
    }
    const ZydisDecodedOperand *operand = &decoded.operands[decoded.operands[0].type != ZYDIS_OPERAND_TYPE_MEMORY];
    const unsigned used = (1U << instruction->base | 1U << instruction->index) & ALL_REGISTERS;
    load->is_fixed = used == 0;
    load->has_address = (used & trail->changed) == 0 && operand->mem.segment != ZYDIS_REGISTER_FS &&
                        operand->mem.segment != ZYDIS_REGISTER_GS;
    load->address = (uint64_t)instruction->displacement;
    if (instruction->base == LOCAL_BASE_MODULE) {
        load->has_address = failure->instruction != 0 && failure->frame != NULL &&
                            g_strcmp0(failure->frame->module, load->sites[0].module) == 0;
        load->address += failure->instruction - failure->offset;
    }
    load->address += instruction->base < CODE_REGISTERS ? failure->registers[instruction->base] : 0;
    load->address +=
        instruction->index < CODE_REGISTERS ? failure->registers[instruction->index] * operand->mem.scale : 0;
}

static void add_load(struct search *search, const struct function_code *code, uint32_t number, struct trail trail)
{
    const struct code_instruction *instruction = &code->instructions[number];
    trail.load.sites[0].offset = instruction->address;
    struct trail loaded = trail;
    loaded.load.size = MIN(instruction->size, WORD);
    loaded.load.value = search->value - (uint64_t)trail.place.addend;
    if (loaded.load.size < WORD && search->failure->kind != FAILURE_DIVISION) {
        return;
    }
    find_address(search, code, instruction, &loaded);
    g_array_append_val(search->loads, loaded.load);
    if (value_slot_of(instruction, &trail.place.slot)) {
        trail.place.base = LOCAL_BASE_CFA;
        g_array_append_val(search->trails, trail);
    }
}

static void go_to_caller(struct search *search, const struct function_code *code, struct trail trail)
{
    struct bad_load *load = &trail.load;
    const struct stack *stack = search->failure->stack;
    /* Any other function may have been reached by a tail call that changed the arguments. */
    const bool is_routine =
        stack_string_routine(stack) != NULL && load->site_count > 1 &&
        g_strcmp0(load->sites[0].module, stack->frames[0]->module) == 0 &&
        (g_strcmp0(load->sites[0].module, load->sites[1].module) != 0 ||
         (stack->depth > 1 && load->sites[0].offset == stack->frames[0]->offset && !stack->frames[1]->in_libc));
    if (load->site_count > 1) {
        const bool is_same_module = g_strcmp0(load->sites[0].module, load->sites[1].module) == 0;
        trail.callee = is_routine ? 0 : is_same_module ? code->instructions[code->entry].address : UINT64_MAX;
        trail.is_in_call = true;
        trail.changed |= 1U << CODE_RSP;
        memmove(load->sites, load->sites + 1, --load->site_count * sizeof *load->sites);
        g_array_append_val(search->trails, trail);
    }
}

static void go_to_callee(struct search *search, const struct code_instruction *call, struct trail trail)
{
    struct bad_load *load = &trail.load;
    if (call->target != 0) {
        load->sites[0].offset = code_instruction_end(call);
        load->site_count = MIN(load->site_count + 1, BAD_LOAD_FRAMES);
        memmove(load->sites + 1, load->sites, (load->site_count - 1) * sizeof *load->sites);
        load->sites[0].offset = call->target;
        trail.is_at_return = true;
        g_array_append_val(search->trails, trail);
    }
}

/* Finds the instruction that the trail has reached, or NO_INSTRUCTION for the returns. False if there is none. */
static bool locate(const struct function_code *code, struct trail *trail, uint32_t *number)
{
    const uint64_t offset = trail->load.sites[0].offset;
    *number = trail->is_at_return ? NO_INSTRUCTION : function_code_seek(code, offset) - trail->is_in_call;
    if (trail->is_at_return) {
        return code->instructions[code->entry].address == offset;
    }
    if (*number >= code->count) {
        return false;
    }
    const struct code_instruction *instruction = &code->instructions[*number];
    if (trail->is_in_call && trail->callee != 0 && instruction->target != trail->callee) {
        trail->load.is_only = trail->load.is_certain = false;
    }
    return trail->is_in_call ? instruction->operation == CODE_CALL : instruction->address == offset;
}

static void follow(struct search *search, struct trail trail)
{
    const struct code_site site = trail.load.sites[0];
    struct function_code *code = code_at(search, site.module, site.offset - trail.is_in_call);
    g_autoptr(GArray) origins = g_array_new(FALSE, FALSE, sizeof(struct value_origin));
    struct value_origins found = {.origins = origins};
    uint32_t number = 0;
    if (code != NULL && locate(code, &trail, &number)) {
        value_origins_find(code, number, trail.place, &found);
    }
    trail.is_at_return = trail.is_in_call = false;
    trail.changed |= found.changed;
    trail.load.is_only &= origins->len == 1;
    trail.load.is_certain &= !found.has_branch;
    for (guint i = 0; code != NULL && i < origins->len; i++) {
        const struct value_origin *origin = &g_array_index(origins, struct value_origin, i);
        trail.place = origin->place;
        if (origin->kind == VALUE_LOADED) {
            add_load(search, code, origin->instruction, trail);
        } else if (origin->kind == VALUE_PASSED) {
            go_to_caller(search, code, trail);
        } else if (origin->kind == VALUE_RETURNED) {
            go_to_callee(search, &code->instructions[origin->instruction], trail);
        }
    }
    function_code_free(code);
}

/* The value is the first operand of a branch or a division. */
static void start_at_operand(struct search *search, const struct function_code *code, uint32_t number,
                             struct trail trail)
{
    const struct code_instruction *instruction = &code->instructions[number];
    trail.load.sites[0].offset = instruction->address;
    trail.place.base = instruction->first;
    if (instruction->has_memory) {
        add_load(search, code, number, trail);
    } else if (instruction->first != LOCAL_BASE_NONE) {
        g_array_append_val(search->trails, trail);
    }
}

/* Any indirect jump of the function that read the value may be the one, so only certain loads count. */
static void start_at_jumps(struct search *search, const struct stack *last_read, struct trail trail)
{
    trail.load.site_count = sites_of(last_read, trail.load.sites);
    trail.load.is_only = false;
    trail.changed = ALL_REGISTERS;
    struct function_code *code = code_at(search, trail.load.sites[0].module, trail.load.sites[0].offset);
    for (uint32_t i = 0; code != NULL && i < code->count; i++) {
        if (code->instructions[i].operation == CODE_JUMP && code->instructions[i].target == 0) {
            start_at_operand(search, code, i, trail);
        }
    }
    function_code_free(code);
}

static void start_at_memory(struct search *search, struct trail trail)
{
    const struct failure *failure = search->failure;
    const struct code_site site = trail.load.sites[0];
    struct function_code *code = failure->kind != FAILURE_RETURN ? code_at(search, site.module, site.offset) : NULL;
    uint32_t number = 0;
    if (code != NULL && locate(code, &trail, &number)) {
        start_at_operand(search, code, number, trail);
    } else {
        trail.load.site_count = 0;
        trail.load.value = failure->value;
        trail.load.size = failure->size;
        trail.load.has_address = true;
        trail.load.address = failure->value_address;
        g_array_append_val(search->loads, trail.load);
    }
    function_code_free(code);
}

/* Of a base and an index, the base is to blame only if the index is small or the base is no address at all. */
static bool is_base_bad(const struct failure *failure)
{
    if (failure->other_register == FAILURE_NO_REGISTER) {
        return true;
    }
    const uint64_t index = failure->registers[failure->other_register];
    return failure->value == 0 ? index < UINT32_MAX
                               : failure->value >= FAILURE_NULL_PAGES && index < FAILURE_NULL_PAGES;
}

GArray *bad_loads_find(struct trace *trace, const struct failure *failure, const struct stack *last_read)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, close_file);
    g_autoptr(GArray) trails = g_array_new(FALSE, FALSE, sizeof(struct trail));
    struct search search = {trace, failure, failure->value, files, g_array_new(FALSE, FALSE, sizeof(struct bad_load)),
                            trails};
    struct trail trail = {.load = {.is_only = true, .is_certain = true}, .place = {.base = failure->value_register}};
    trail.load.site_count = sites_of(failure->stack, trail.load.sites);
    if (failure->holder == HELD_IN_MEMORY) {
        start_at_memory(&search, trail);
    } else if (failure->holder == HELD_IN_REGISTER && is_base_bad(failure)) {
        g_array_append_val(trails, trail);
    } else if (failure->kind == FAILURE_JUMP && last_read != NULL) {
        start_at_jumps(&search, last_read, trail);
    }
    for (guint i = 0; i < MIN(trails->len, MOST_WALKS); i++) {
        follow(&search, g_array_index(trails, struct trail, i));
    }
    return search.loads;
}
