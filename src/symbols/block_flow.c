#include "symbols/block_flow.h"

#include "base/id_map.h"
#include "symbols/call_site.h"
#include "symbols/linkage.h"
#include "symbols/members.h"
#include "symbols/names.h"
#include "symbols/pointer_types.h"
#include "symbols/rust_vec.h"

#include <string.h>

/* These bound the work for one call. What they cut off leaves a block without a type, never with a wrong one. */
#define MOST_INSTRUCTIONS 1500U
#define MOST_IN_CALLEE 120U
#define DEEPEST_CALLEE 3U

/* `new[]` may put a count of up to this many bytes before the elements. */
#define LARGEST_COOKIE 16

/* A way for the block to arrive, beside the values of an `out_argument`. */
#define IN_ALLOCATOR (ARGUMENT_REGISTERS + 1)

struct block_flows {
    struct module_file *file;
    struct code_map *code;
    struct pointer_types *types;
    GArray *imports;
    struct id_map known; /* struct block_flow, by the address and the way that the block arrives */
};

struct path {
    struct symbolic_state state;
    uint64_t pc;
    bool is_conditional;
    bool has_branched; /* in this function */
    bool tested_block; /* the flags say that the block is not NULL */
};

/* The run through one function. */
struct run {
    struct block_flows *flows;
    struct block_flow *flow;
    struct symbolic block;
    const struct call_site *site;
    uint64_t call; /* an address in the call that gave the block */
    bool has_cookie;
    bool is_owner;  /* the function belongs to a smart pointer to an array, which takes whole blocks only */
    unsigned depth; /* of calls below the function that got the block */
    const struct path *path;
    int64_t offset; /* in the block, of the pointer whose type is being sought */
    bool has_result;
    struct symbolic result;
};

static void explore(struct run *run, const struct path *start);

struct block_flows *block_flows_create(struct module_file *file, struct code_map *code)
{
    struct block_flows *flows = g_new0(struct block_flows, 1);
    flows->file = file;
    flows->code = code;
    flows->imports = linkage_imports(file);
    flows->types = pointer_types_create(file, code, flows->imports);
    return flows;
}

static void free_flow(void *flow)
{
    g_array_unref(((struct block_flow *)flow)->clues);
    g_free(flow);
}

void block_flows_destroy(struct block_flows *flows)
{
    if (flows != NULL) {
        id_map_deinit(&flows->known, free_flow);
        g_array_unref(flows->imports);
        pointer_types_destroy(flows->types);
        g_free(flows);
    }
}

/* Any other pointer into the block may lead to a member. */
static bool may_start_object(const struct run *run, int64_t offset)
{
    return offset == 0 || (run->has_cookie && offset > 0 && offset <= LARGEST_COOKIE);
}

static void append_clue(const struct run *run, struct type_clue clue, int64_t offset)
{
    GArray *clues = run->flow->clues;
    clue.offset = (uint32_t)offset;
    clue.is_conditional = run->path != NULL && run->path->is_conditional;
    bool is_new = may_start_object(run, offset);
    for (guint i = 0; is_new && i < clues->len; i++) {
        const struct type_clue *known = &g_array_index(clues, struct type_clue, i);
        is_new = known->type.addr != clue.type.addr || known->class_name != clue.class_name ||
                 known->kind < clue.kind || known->offset != clue.offset || known->is_conditional > clue.is_conditional;
    }
    if (is_new) {
        g_array_append_val(clues, clue);
    }
}

static void add_clue(const struct run *run, Dwarf_Die *type, enum clue_kind kind, int64_t offset)
{
    append_clue(run, (struct type_clue){.type = *type, .kind = kind}, offset);
}

static void add_variable_clue(Dwarf_Die *pointee, void *context)
{
    const struct run *run = context;
    /* A callee that takes any pointer may choose its type by another argument. */
    if (run->depth == 0 || !run->path->has_branched) {
        add_clue(run, pointee, run->depth == 0 || run->is_owner ? CLUE_RECEIVED : CLUE_PASSED, run->offset);
    }
}

static void add_result_clue(const struct run *run, uint64_t address, int64_t offset)
{
    Dwarf_Die type;
    if (address != 0 && code_map_function(run->flows->code, address, &type) &&
        pointer_types_of_result(run->flows->types, &type, &type)) {
        add_clue(run, &type, CLUE_RECEIVED, offset);
    }
}

static void add_class_clue(const struct run *run, const char *symbol, uint64_t code, int64_t offset)
{
    g_autofree char *name = symbol_class_name(symbol);
    g_autofree char *rooted = g_strconcat("::", name, NULL);
    Dwarf_Die class;
    Dwarf_Die function;
    if (name == NULL) {
        return;
    }
    const bool has_debug_info = code_map_function(run->flows->code, run->call, &function);
    if ((code != 0 && code_map_function(run->flows->code, code, &function) && function_constructs(&function, &class)) ||
        (has_debug_info && type_find_definition(run->flows->file, rooted, &class))) {
        add_clue(run, &class, CLUE_CONSTRUCTED, offset);
    } else if (has_debug_info) {
        append_clue(run, (struct type_clue){.class_name = g_intern_string(name), .kind = CLUE_CONSTRUCTED}, offset);
    }
}

/* The variable that a value points into. Position-independent code loads its address from a slot. */
static const char *variable_at(const struct run *run, struct symbolic value)
{
    const struct symbolic_state *state = &run->path->state;
    if (value.symbol == SYMBOL_CONSTANT) {
        const struct module_symbol *symbol = code_map_symbol(run->flows->code, (uint64_t)value.offset);
        return symbol != NULL && symbol->type == STT_OBJECT ? symbol->name : NULL;
    }
    for (uint32_t i = 0; i < state->word_count; i++) {
        if (state->words[i].value.symbol == value.symbol && state->words[i].address.symbol == SYMBOL_CONSTANT) {
            return import_at(run->flows->imports, (uint64_t)state->words[i].address.offset);
        }
    }
    return NULL;
}

/* The instruction stores into the block. If it belongs to a constructor that began after the allocation, the outermost
 * such is probably the block's own. */
static void add_inlined_constructor(const struct run *run, uint64_t pc)
{
    Dwarf_Die chain[CODE_MAP_MAX_INLINED];
    const size_t length = code_map_inlined(run->flows->code, pc, chain);
    for (size_t i = 1; i < length; i++) {
        Dwarf_Die class;
        if (dwarf_haspc(&chain[i], run->call) != 1 && function_constructs(&chain[i], &class)) {
            add_clue(run, &class, CLUE_PASSED, 0);
            return;
        }
    }
}

static void note_store(struct run *run, const struct decoded_instruction *instruction,
                       const struct symbolic_store *store)
{
    struct block_flows *flows = run->flows;
    if (store->count != 0 && store->address.symbol == run->block.symbol) {
        const char *table = store->address.offset == 0 && run->depth == 0 ? variable_at(run, store->values[0]) : NULL;
        if (table != NULL) {
            add_class_clue(run, table, 0, 0);
        }
        add_inlined_constructor(run, instruction->address);
        return;
    }
    for (uint32_t i = 0; i < store->count; i++) {
        const struct symbolic address = symbolic_plus(store->address, i * (int64_t)sizeof(void *));
        const struct symbolic_state *state = &run->path->state;
        Dwarf_Die pointee;
        run->offset = store->values[i].offset;
        for (unsigned j = 0; j < ARGUMENT_REGISTERS && run->depth == 0; j++) {
            if (symbolic_equal(store->values[i], run->block) && symbolic_equal(address, run->site->arguments[j])) {
                run->flow->out_argument = j + 1;
            }
        }
        /* A variable's location may begin after the store, and that of the pointer to it may end there. */
        if (store->values[i].symbol == run->block.symbol && may_start_object(run, run->offset) &&
            (pointer_types_in_memory(flows->types, state, instruction->address, address, &pointee) ||
             pointer_types_in_memory(flows->types, state, instruction_end(instruction), address, &pointee))) {
            add_variable_clue(&pointee, run);
        }
    }
}

/* Returns the callee's result. */
static struct symbolic follow_call(struct run *run, struct path *path, struct callee callee)
{
    const struct symbolic first = path->state.registers[CODE_RDI];
    if (callee_returns_first_argument(callee)) {
        return first;
    }
    if (first.symbol == run->block.symbol) {
        add_class_clue(run, callee.symbol, callee.address, first.offset);
    }
    struct run inner = *run;
    inner.depth++;
    inner.has_result = false;
    inner.is_owner = g_str_has_prefix(callee.symbol, "_ZNSt10unique_ptrIA_") ||
                     g_str_has_prefix(callee.symbol, "_ZNSt10shared_ptrIA_");
    g_autofree struct path *entry = NULL;
    for (size_t i = 0; i < ARGUMENT_REGISTERS && callee.address != 0 && inner.depth <= DEEPEST_CALLEE; i++) {
        const struct symbolic argument = path->state.registers[argument_registers[i]];
        if (argument.symbol == run->block.symbol && entry == NULL) {
            entry = g_new(struct path, 1);
            *entry = (struct path){.pc = callee.address, .is_conditional = path->is_conditional};
            symbolic_init(&entry->state, path->state.sources);
        }
        if (argument.symbol == run->block.symbol) {
            entry->state.registers[argument_registers[i]] = argument;
        }
    }
    if (entry != NULL) {
        explore(&inner, entry);
    }
    const struct symbolic address = {SYMBOL_CONSTANT, (int64_t)callee.address};
    return inner.has_result
               ? inner.result
               : symbolic_new(&path->state, (struct symbol_source){.kind = SOURCE_RESULT, .left = address});
}

static void note_result(struct run *run, struct symbolic result)
{
    if (result.symbol == run->block.symbol && !run->has_result) {
        run->has_result = true;
        run->result = result;
    }
}

static bool tests_block(struct run *run, struct path *path, const struct decoded_instruction *instruction)
{
    const bool is_test = instruction->info.mnemonic == ZYDIS_MNEMONIC_TEST;
    if (!is_test && instruction->info.mnemonic != ZYDIS_MNEMONIC_CMP) {
        return path->tested_block &&
               (instruction->info.cpu_flags == NULL || (instruction->info.cpu_flags->modified & ZYDIS_CPUFLAG_ZF) == 0);
    }
    const struct symbolic left = symbolic_operand(&path->state, instruction, 0);
    return left.symbol == run->block.symbol &&
           symbolic_equal(symbolic_operand(&path->state, instruction, 1), is_test ? left : (struct symbolic){0});
}

/* A few bits that tell apart the states in which a path may reach an instruction: 0 if the block is nowhere. A path
 * that is about to return NULL must not keep out the one that returns the block. */
static unsigned describe_copies(const struct run *run, const struct symbolic_state *state)
{
    bool in_register = false;
    unsigned in_memory = 0;
    for (unsigned i = 0; i < CODE_REGISTERS; i++) {
        in_register |= state->registers[i].symbol == run->block.symbol;
    }
    for (uint32_t i = 0; i < state->word_count; i++) {
        in_memory += state->words[i].value.symbol == run->block.symbol;
    }
    const bool in_result = state->registers[CODE_RAX].symbol == run->block.symbol;
    return in_register || in_memory != 0 ? 1U << (2 * MIN(in_memory, 3) + in_result) : 0;
}

/* False if the path has lost the block, or has nothing new for its instruction. */
static bool visit(const struct run *run, const struct path *path, GHashTable *visited)
{
    const unsigned copies = describe_copies(run, &path->state);
    const unsigned seen = GPOINTER_TO_UINT(g_hash_table_lookup(visited, GSIZE_TO_POINTER(path->pc)));
    g_hash_table_insert(visited, GSIZE_TO_POINTER(path->pc), GUINT_TO_POINTER(seen | copies));
    return (copies & ~seen) != 0;
}

/* A jump to another function's start is a call whose result is returned. A cold part is no other function. */
static bool is_tail_call(struct callee callee)
{
    return callee.address == 0 || (callee.symbol[0] != '\0' && !symbol_is_cold_part(callee.symbol));
}

/* Runs one instruction, and may add a second path to `waiting`. False if this path ends. */
static bool advance(struct run *run, struct path *path, const struct decoded_instruction *instruction, GQueue *waiting)
{
    struct block_flows *flows = run->flows;
    const ZydisInstructionCategory category = instruction->info.meta.category;
    const ZydisMnemonic mnemonic = instruction->info.mnemonic;
    path->pc = instruction_end(instruction);
    if (category == ZYDIS_CATEGORY_RET) {
        note_result(run, path->state.registers[CODE_RAX]);
        return false;
    }
    if (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_UNCOND_BR) {
        const struct callee callee = callee_of(flows->file, flows->code, flows->imports, instruction);
        if (category == ZYDIS_CATEGORY_UNCOND_BR && !is_tail_call(callee)) {
            path->pc = callee.address;
            return true;
        }
        symbolic_call(&path->state, follow_call(run, path, callee));
        if (category == ZYDIS_CATEGORY_UNCOND_BR) {
            note_result(run, path->state.registers[CODE_RAX]);
        }
        return category == ZYDIS_CATEGORY_CALL && !callee_never_returns(flows->code, callee);
    }
    if (category == ZYDIS_CATEGORY_COND_BR) {
        const uint64_t target = (uint64_t)symbolic_operand(&path->state, instruction, 0).offset;
        if (path->tested_block && (mnemonic == ZYDIS_MNEMONIC_JZ || mnemonic == ZYDIS_MNEMONIC_JNZ)) {
            path->pc = mnemonic == ZYDIS_MNEMONIC_JNZ ? target : path->pc;
            return true;
        }
        path->is_conditional = path->has_branched = true;
        struct path *other = g_memdup2(path, sizeof *path);
        other->pc = target;
        g_queue_push_tail(waiting, other);
        return true;
    }
    if (category == ZYDIS_CATEGORY_CMOV && instruction->operands[0].size == 64) {
        /* This chooses between the block and NULL, or a block from elsewhere. */
        struct decoded_instruction move = *instruction;
        const bool takes_block = symbolic_operand(&path->state, instruction, 1).symbol == run->block.symbol;
        const bool keeps_block = symbolic_operand(&path->state, instruction, 0).symbol == run->block.symbol;
        move.info.mnemonic = takes_block ? ZYDIS_MNEMONIC_MOV : keeps_block ? ZYDIS_MNEMONIC_NOP : mnemonic;
        symbolic_step(&path->state, &move);
        return true;
    }
    path->tested_block = tests_block(run, path, instruction);
    const struct symbolic_store store = symbolic_step(&path->state, instruction);
    note_store(run, instruction, &store);
    return mnemonic != ZYDIS_MNEMONIC_UD2 && mnemonic != ZYDIS_MNEMONIC_INT3 && mnemonic != ZYDIS_MNEMONIC_HLT;
}

static void explore(struct run *run, const struct path *start)
{
    struct block_flows *flows = run->flows;
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    GQueue waiting = G_QUEUE_INIT;
    const unsigned most = run->depth == 0 ? MOST_INSTRUCTIONS : MOST_IN_CALLEE;
    g_queue_push_tail(&waiting, g_memdup2(start, sizeof *start));
    for (struct path *path; (path = g_queue_pop_head(&waiting)) != NULL; g_free(path)) {
        struct decoded_instruction instruction;
        run->path = path;
        for (bool goes_on = true; goes_on && g_hash_table_size(visited) < most && visit(run, path, visited) &&
                                  instruction_decode_at(flows->file, path->pc, &instruction);) {
            for (run->offset = 0; may_start_object(run, run->offset); run->offset += sizeof(size_t)) {
                pointer_types_of_variables(flows->types, &path->state, path->pc, symbolic_plus(run->block, run->offset),
                                           add_variable_clue, run);
            }
            goes_on = advance(run, path, &instruction, &waiting);
        }
    }
    run->path = NULL;
}

/* An inlined function has no return to follow. If it calls nothing but the allocator, the block is its result. */
static void read_inlined_callers(struct run *run)
{
    Dwarf_Die chain[CODE_MAP_MAX_INLINED];
    size_t length = code_map_inlined(run->flows->code, run->call, chain);
    const char *innermost = length != 0 ? dwarf_diename(&chain[length - 1]) : NULL;
    run->flow->is_single = g_str_has_prefix(run->site->callee.symbol, "_Znwm") && run->site->size.factor == 0 &&
                           innermost != NULL && strstr(innermost, "alloc") == NULL;
    for (; length > 1 && function_returns_void_pointer(&chain[length - 1]); length--) {
        run->flow->inlined_wrappers++;
    }
    Dwarf_Die type;
    if (length > 1 && pointer_types_of_result(run->flows->types, &chain[length - 1], &type) &&
        function_makes_one_call(run->flows->file, &chain[length - 1])) {
        add_clue(run, &type, CLUE_RECEIVED, 0);
    }
}

/* A wrapper for all types may take the block for one of them on a branch that this call did not take. */
static void drop_conditional_clues(GArray *clues)
{
    for (guint i = clues->len; i-- > 0;) {
        if (g_array_index(clues, struct type_clue, i).is_conditional) {
            g_array_remove_index(clues, i);
        }
    }
}

static void note_return(struct run *run)
{
    Dwarf_Die function;
    const bool is_described = code_map_function(run->flows->code, run->call, &function);
    if (run->has_result && is_described && function_returns_void_pointer(&function)) {
        drop_conditional_clues(run->flow->clues);
    }
    /* A function that knows the block's type is no wrapper, wherever it stores the block. */
    if (run->flow->clues->len != 0) {
        run->flow->out_argument = 0;
    }
    /* A function that returns nothing, or a status, may leave the block in rax too. */
    if (run->has_result && (!is_described || (entry_type(&function, &function) &&
                                              type_size(run->flows->file, &function, 0) >= sizeof(void *)))) {
        run->flow->is_returned = true;
        run->flow->out_argument = 0;
        run->flow->returned_offset = run->result.offset;
        add_result_clue(run, run->call, run->result.offset);
    }
}

static void follow_from_call(struct run run, uint64_t return_address, unsigned out_argument)
{
    struct block_flows *flows = run.flows;
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(struct symbol_source));
    g_autofree struct path *path = g_new0(struct path, 1);
    struct call_site site;
    path->pc = return_address;
    symbolic_init(&path->state, sources);
    if (!call_site_read(flows->file, flows->code, flows->imports, return_address, &path->state, &site)) {
        return;
    }
    run.site = &site;
    run.block = symbolic_new(&path->state, (struct symbol_source){.kind = SOURCE_UNKNOWN});
    run.has_cookie = g_str_has_prefix(site.callee.symbol, "_Znam");
    run.flow->function = site.function;
    run.flow->callee = site.callee.address;
    run.flow->size = site.size;
    out_argument = strcmp(site.callee.symbol, "posix_memalign") == 0 ? 1 : out_argument;
    if (out_argument != 0) {
        const struct symbolic place = path->state.registers[argument_registers[out_argument - 1]];
        symbolic_call(&path->state, symbolic_new(&path->state, (struct symbol_source){.kind = SOURCE_UNKNOWN}));
        symbolic_poke(&path->state, place, run.block);
        run.path = path;
        note_store(&run, &site.call, &(struct symbolic_store){.count = 1, .address = place, .values = {run.block}});
    } else {
        symbolic_call(&path->state, run.block);
        /* The callee is not on the stack if it ended in a jump to the allocator. */
        add_result_clue(&run, site.callee.address, 0);
    }
    read_inlined_callers(&run);
    explore(&run, path);
    note_return(&run);
}

static const struct block_flow *find_flow(struct block_flows *flows, uint64_t address, unsigned way)
{
    const uint64_t key = address * (IN_ALLOCATOR + 1) + way;
    struct block_flow *flow = id_map_get(&flows->known, key);
    if (flow != NULL) {
        return flow;
    }
    flow = g_new(struct block_flow, 1);
    *flow = (struct block_flow){g_array_new(FALSE, FALSE, sizeof(struct type_clue)), .is_returned = way == IN_ALLOCATOR,
                                .size = SIZE_FORM_UNKNOWN};
    id_map_put(&flows->known, key, flow);
    struct run run = {.flows = flows, .flow = flow, .call = address - 1};
    const struct module_symbol *function = code_map_symbol(flows->code, run.call);
    if (function != NULL && symbol_copies_string(function->name)) {
        flow->is_returned = flow->is_string = true;
    } else if (function != NULL && symbol_grows_vec(function->name)) {
        flow->is_returned = flow->is_vec = true;
    } else if (way == IN_ALLOCATOR) {
        add_result_clue(&run, address, 0);
    } else {
        follow_from_call(run, address, way);
    }
    return flow;
}

const struct block_flow *block_flow_after_call(struct block_flows *flows, uint64_t return_address,
                                               unsigned out_argument)
{
    return find_flow(flows, return_address, out_argument);
}

const struct block_flow *block_flow_of_allocator(struct block_flows *flows, uint64_t address)
{
    return find_flow(flows, address, IN_ALLOCATOR);
}
