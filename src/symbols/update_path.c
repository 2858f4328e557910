#include "symbols/update_path.h"

#include "symbols/callees.h"
#include "symbols/function_code.h"
#include "symbols/linkage.h"
#include "symbols/value_flow.h"

enum { MOST_STEPS = 4000, DEEPEST_WRAPPER = 3, LONGEST_WRAPPER = 512, RETURN_ADDRESS_SIZE = 8 };

struct path_finder {
    struct module_file *file;
    struct code_map *symbols;
    GArray *imports;
};

/* A path goes down the load's calls, back up them, and down the store's. */
enum leg { TO_LOAD, FROM_LOAD, TO_STORE };

struct walker {
    struct value_flow flow;
    uint64_t pc;
    enum leg leg;
    unsigned level; /* in that leg's chain */
    enum crossing crossed;
    bool has_stored;
    struct flow_access load;
};

struct search {
    struct path_finder *finder;
    struct call_chain load;
    struct call_chain store;
    struct update_path path;
    GArray *waiting; /* struct walker */
    GHashTable *seen;
    unsigned steps;
};

struct path_finder *path_finder_create(struct module_file *file)
{
    struct path_finder *finder = g_new(struct path_finder, 1);
    *finder = (struct path_finder){file, code_map_create(file, false), linkage_imports(file)};
    return finder;
}

void path_finder_destroy(struct path_finder *finder)
{
    g_array_unref(finder->imports);
    code_map_destroy(finder->symbols);
    module_file_close(finder->file);
    g_free(finder);
}

static bool is_locked(const struct decoded_instruction *instruction)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    return info->attributes & ZYDIS_ATTRIB_HAS_LOCK || info->mnemonic == ZYDIS_MNEMONIC_MFENCE ||
           (info->mnemonic == ZYDIS_MNEMONIC_XCHG && (instruction->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ||
                                                      instruction->operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY));
}

static bool has_lock_name(const char *symbol)
{
    static const char *const words[] = {"mutex",    "mtx_",  "spin", "rwlock",    "_lock",      "unlock",
                                        "critical", "cond_", "cnd_", "flockfile", "GOMP_atomic"};
    bool found = false;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        found |= strcasestr(symbol, words[i]) != NULL;
    }
    return found;
}

/* Whether it takes or releases a lock within that many further calls of the module's own functions. Those are judged by
 * their code, whatever they are called. */
static bool reaches_lock(const struct path_finder *finder, struct callee callee, unsigned calls)
{
    struct code_range function;
    if (callee.address == 0 || calls == 0 || !machine_code_function_at(finder->file, callee.address, &function)) {
        return has_lock_name(callee.symbol);
    }
    const uint64_t end = MIN(function.start + function.size, callee.address + LONGEST_WRAPPER);
    struct decoded_instruction instruction;
    for (uint64_t at = callee.address; at < end && instruction_decode_at(finder->file, at, &instruction);
         at = instruction_end(&instruction)) {
        const ZydisInstructionCategory category = instruction.info.meta.category;
        if (is_locked(&instruction)) {
            return true;
        }
        if (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_UNCOND_BR) {
            const struct callee inner = callee_of(finder->file, finder->symbols, finder->imports, &instruction);
            const bool is_hidden = inner.address == 0 && inner.symbol[0] == '\0';
            if (is_hidden ? has_lock_name(callee.symbol)
                          : inner.address - function.start >= function.size && reaches_lock(finder, inner, calls - 1)) {
                return true;
            }
        }
    }
    return false;
}

static enum crossing crossing_of_call(const struct path_finder *finder, struct callee callee)
{
    static const char *const inert[] = {"usleep",      "nanosleep",  "clock_nanosleep", "sleep",        "thrd_sleep",
                                        "sched_yield", "thrd_yield", "malloc",          "calloc",       "rand",
                                        "rand_r",      "time",       "clock_gettime",   "gettimeofday", "getpid",
                                        "strlen",      NULL};
    if (g_strv_contains(inert, callee.symbol)) {
        return CROSSES_NOTHING;
    }
    return reaches_lock(finder, callee, 1)                 ? CROSSES_LOCK
           : reaches_lock(finder, callee, DEEPEST_WRAPPER) ? CROSSES_INNER_LOCK
                                                           : CROSSES_CALL;
}

static void cross(struct walker *walker, enum crossing crossing)
{
    walker->crossed = walker->leg != TO_LOAD ? MAX(walker->crossed, crossing) : CROSSES_NOTHING;
}

/* False if a walker in much the same state has been there. */
static bool is_new_place(struct search *search, const struct walker *walker)
{
    const uint64_t state[] = {walker->pc,
                              walker->leg,
                              walker->level,
                              walker->crossed,
                              walker->has_stored,
                              walker->flow.dependent,
                              (uint64_t)__builtin_popcount(walker->flow.dependent_cells) % 4};
    return g_hash_table_add(search->seen, g_bytes_new(state, sizeof state));
}

static uint64_t goal_of(const struct search *search, const struct walker *walker)
{
    return (walker->leg == TO_STORE ? search->store : search->load).addresses[walker->level];
}

static void leave_load(const struct search *search, struct walker *walker, unsigned level)
{
    const bool is_outermost = level + 1 == search->load.count;
    walker->leg = is_outermost ? TO_STORE : FROM_LOAD;
    walker->level = is_outermost ? search->store.count - 1 : level;
}

/* Each of these returns whether the walker goes on. */
static bool take_call(struct search *search, struct walker *walker, const struct decoded_instruction *call)
{
    const struct path_finder *finder = search->finder;
    const struct callee callee = callee_of(finder->file, finder->symbols, finder->imports, call);
    if (walker->leg != FROM_LOAD && walker->level != 0 && walker->pc == goal_of(search, walker)) {
        struct code_range function = {.start = callee.address};
        walker->level--;
        if (function.start == 0 && !machine_code_function_at(finder->file, goal_of(search, walker), &function)) {
            search->path.is_complete = false;
            return false;
        }
        walker->pc = function.start;
        walker->flow.registers[CODE_RSP] -= RETURN_ADDRESS_SIZE;
        return true;
    }
    if (walker->leg != TO_LOAD) {
        if (walker->pc == search->load.addresses[search->load.count - 1] && search->load.count > 1) {
            return false;
        }
        cross(walker, crossing_of_call(finder, callee));
    }
    value_flow_pass_call(&walker->flow, call->address);
    return !callee_never_returns(finder->symbols, callee);
}

static bool take_return(const struct search *search, struct walker *walker)
{
    if (walker->leg != FROM_LOAD) {
        return false;
    }
    walker->pc = search->load.addresses[walker->level + 1];
    walker->flow.registers[CODE_RSP] += RETURN_ADDRESS_SIZE;
    leave_load(search, walker, walker->level + 1);
    return true;
}

static bool take_branch(struct search *search, struct walker *walker, const struct decoded_instruction *branch)
{
    const struct path_finder *finder = search->finder;
    const struct callee target = callee_of(finder->file, finder->symbols, finder->imports, branch);
    const bool is_conditional = branch->info.meta.category == ZYDIS_CATEGORY_COND_BR;
    /* The search starts where only falling through leads to the load. */
    if (walker->leg == TO_LOAD && walker->level + 1 == search->load.count) {
        return is_conditional;
    }
    cross(walker, is_conditional && walker->has_stored ? CROSSES_CALL : CROSSES_NOTHING);
    if (target.address != 0) {
        struct walker taken = *walker;
        taken.pc = target.address;
        if (is_new_place(search, &taken)) {
            g_array_append_val(search->waiting, taken);
        }
    } else if (target.symbol[0] == '\0' || walker->leg != TO_STORE) {
        search->path.is_complete = false;
    }
    return is_conditional && is_new_place(search, walker);
}

static void arrive(struct update_path *path, const struct walker *walker, struct flow_access store)
{
    path->is_tied &= walker->load.is_fixed || walker->load.address == store.address;
    path->least = MIN(path->least, walker->crossed);
    path->most = MAX(path->most, walker->crossed);
    path->with_value = store.is_dependent ? MIN(path->with_value, walker->crossed) : path->with_value;
}

static bool take_plain(struct search *search, struct walker *walker, const struct decoded_instruction *instruction)
{
    const bool is_load = instruction->address == search->load.addresses[0];
    const bool is_goal = walker->level == 0 && instruction->address == goal_of(search, walker);
    const struct flow_access access = value_flow_step(&walker->flow, instruction, is_goal && walker->leg == TO_LOAD);
    if (is_goal && walker->leg == TO_LOAD) {
        walker->load = access;
        leave_load(search, walker, 0);
        return true;
    }
    if (is_goal && walker->leg == TO_STORE) {
        arrive(&search->path, walker, access);
        return false;
    }
    walker->has_stored |= walker->leg != TO_LOAD && access.stores && !access.is_on_stack;
    cross(walker, is_locked(instruction)                                 ? CROSSES_LOCK
                  : instruction->info.mnemonic == ZYDIS_MNEMONIC_SYSCALL ? CROSSES_CALL
                                                                         : CROSSES_NOTHING);
    return !is_load && instruction->info.mnemonic != ZYDIS_MNEMONIC_UD2 &&
           instruction->info.mnemonic != ZYDIS_MNEMONIC_INT3;
}

static bool take_step(struct search *search, struct walker *walker)
{
    struct decoded_instruction instruction;
    if (++search->steps > MOST_STEPS || !instruction_decode_at(search->finder->file, walker->pc, &instruction)) {
        search->path.is_complete = false;
        return false;
    }
    walker->pc = instruction_end(&instruction);
    switch (instruction.info.meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return take_call(search, walker, &instruction);
    case ZYDIS_CATEGORY_RET:
        return take_return(search, walker);
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_UNCOND_BR:
        return take_branch(search, walker, &instruction);
    default:
        return take_plain(search, walker, &instruction);
    }
}

/* The chain's instruction in the outermost function, or NO_INSTRUCTION. */
static uint32_t outer_instruction(const struct function_code *code, struct call_chain chain)
{
    const uint64_t address = chain.addresses[chain.count - 1] - (chain.count > 1);
    const uint32_t after = function_code_seek(code, address + 1);
    return after != 0 && address < code_instruction_end(&code->instructions[after - 1]) ? after - 1 : NO_INSTRUCTION;
}

static bool always_precedes(const struct function_code *code, uint32_t first, uint32_t second)
{
    g_autofree bool *reached = function_code_new_set(code);
    g_autofree bool *barred = function_code_new_set(code);
    barred[first] = true;
    reached[code->entry] = code->entry != first;
    function_code_spread_forwards(code, reached, barred);
    return !reached[second];
}

/* Where the straight run of code that leads to an instruction starts. */
static uint64_t start_of_run(const struct function_code *code, uint32_t last)
{
    uint32_t first = last;
    while (first != 0 && last - first < MOST_STEPS / 4 && !code->instructions[first].is_target &&
           !code->instructions[first].is_case && code->instructions[first - 1].successors[0] == first &&
           code->instructions[first - 1].operation != CODE_JUMP) {
        first--;
    }
    return code->instructions[first].address;
}

bool path_finder_search(struct path_finder *finder, struct call_chain load, struct call_chain store,
                        struct update_path *path)
{
    struct code_range function;
    if (!machine_code_function_at(finder->file, load.addresses[load.count - 1] - (load.count > 1), &function)) {
        return false;
    }
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof function);
    struct function_code *code = function_code_read(finder->file, g_array_append_val(ranges, function), NULL);
    const uint32_t first = code != NULL ? outer_instruction(code, load) : NO_INSTRUCTION;
    const uint32_t second = code != NULL ? outer_instruction(code, store) : NO_INSTRUCTION;
    const bool is_found = first != NO_INSTRUCTION && second != NO_INSTRUCTION;
    if (is_found) {
        g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(struct walker));
        g_autoptr(GHashTable) seen =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
        const struct update_path start = {NO_PATH, NO_PATH, CROSSES_NOTHING, true,
                                          always_precedes(code, first, second)};
        struct search search = {finder, load, store, start, waiting, seen, 0};
        struct walker walker = {.pc = start_of_run(code, first), .leg = TO_LOAD, .level = load.count - 1};
        value_flow_init(&walker.flow);
        g_array_append_val(waiting, walker);
        for (guint next = 0; next < waiting->len; next++) {
            walker = g_array_index(waiting, struct walker, next);
            while (take_step(&search, &walker)) {
            }
        }
        *path = search.path;
    }
    if (code != NULL) {
        function_code_free(code);
    }
    return is_found;
}
