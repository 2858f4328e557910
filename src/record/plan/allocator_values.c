#include "record/plan/allocator_values.h"

#include "symbols/members.h"
#include "symbols/prototype.h"

#include <inttypes.h>
#include <string.h>

/* Without debug info a larger number is far more likely a size than a position. */
#define LAST_LIKELY_POSITION 15U

struct placing {
    struct module_file *file;
    const char *symbol;
    const struct prototype *prototype; /* or NULL */
    bool uses_first;                   /* its first parameter has been given a meaning */
    GError **error;
};

static struct placed_value *parameter_at(const struct prototype *prototype, uint64_t index)
{
    return &g_array_index(prototype->parameters, struct placed_value, index);
}

/* The caller frees it. */
static char *parameter_list(const struct prototype *prototype)
{
    GString *list = g_string_new(prototype->parameters->len == 0 ? "it has no parameters" : "its parameters are ");
    for (guint i = 0; i < prototype->parameters->len; i++) {
        struct placed_value *parameter = parameter_at(prototype, i);
        g_autofree char *type = parameter->type.cu != NULL ? type_spelling(&parameter->type) : g_strdup("?");
        g_string_append_printf(list, "%s%u: %s (%s)", i != 0 ? ", " : "", i + 1,
                               parameter->name != NULL ? parameter->name : "unnamed", type);
    }
    return g_string_free(list, FALSE);
}

static bool is_clone(const char *symbol)
{
    return strstr(symbol, ".isra") != NULL || strstr(symbol, ".constprop") != NULL ||
           strstr(symbol, ".specialized") != NULL || strstr(symbol, ".arg") != NULL;
}

static bool is_float(Dwarf_Die *type)
{
    Dwarf_Die peeled;
    uint64_t encoding = 0;
    return entry_peel(type, &peeled) && entry_number(&peeled, DW_AT_encoding, &encoding) && encoding == DW_ATE_float;
}

static bool is_pointer(Dwarf_Die *type)
{
    Dwarf_Die peeled;
    return type->cu != NULL && entry_peel(type, &peeled) &&
           (dwarf_tag(&peeled) == DW_TAG_pointer_type || dwarf_tag(&peeled) == DW_TAG_reference_type);
}

/* False if the optimiser has left no trace of it. */
static bool locate(const struct placed_value *parameter, struct allocator_value *value)
{
    const struct word_source *word = &parameter->words[0];
    const bool is_placed = word->origin == WORD_IN_AREA && (word->area == AREA_INTEGER || word->area == AREA_MEMORY);
    if (!is_placed && word->origin != WORD_CONSTANT) {
        return false;
    }
    *value = (struct allocator_value){.source = is_placed ? SOURCE_ARGUMENT : SOURCE_CONSTANT,
                                      .number = word->number +
                                                (is_placed && word->area == AREA_MEMORY ? ALLOCATOR_REGISTER_WORDS : 0),
                                      .size = (uint32_t)parameter->size};
    return true;
}

static bool place_parameter(struct placing *placing, const char *key, uint64_t index, struct allocator_value *value)
{
    struct placed_value *parameter = parameter_at(placing->prototype, index);
    g_autofree char *list = parameter_list(placing->prototype);
    const bool is_word = parameter->size - 1 < sizeof(uint64_t) && !parameter->by_reference &&
                         parameter->type.cu != NULL && !is_float(&parameter->type);
    const bool is_size = strcmp(key, "size") == 0;
    const bool is_block = strcmp(key, "block") == 0;
    if (!is_word || (is_size && is_pointer(&parameter->type)) || (is_block && parameter->size != sizeof(uint64_t))) {
        return fail_with(placing->error, "parameter %" PRIu64 " cannot be a %s, which is %s; %s", index + 1, key,
                         is_size    ? "an integer"
                         : is_block ? "a pointer"
                                    : "a pointer or an integer",
                         list);
    }
    /* A clone that has lost its pool serves a single one, so its blocks need no telling apart. */
    return locate(parameter, value) || strcmp(key, "pool") == 0 ||
           fail_with(placing->error,
                     "the optimiser has removed parameter %" PRIu64 " from %s; %sgive the function "
                     "__attribute__((noipa)), or build it with -O0",
                     index + 1, placing->symbol, is_size ? "use a fixed size, as in size=64 bytes, " : "");
}

static bool place_by_position(struct placing *placing, const char *key, uint64_t position,
                              struct allocator_value *value)
{
    const struct prototype *prototype = placing->prototype;
    g_autofree char *hint = strcmp(key, "size") == 0
                                ? g_strdup_printf("; a fixed size is written size=%" PRIu64 " bytes", position)
                                : g_strdup("");
    placing->uses_first |= position == 1;
    if (prototype != NULL) {
        g_autofree char *list = parameter_list(prototype);
        return position <= prototype->parameters->len
                   ? place_parameter(placing, key, position - 1, value)
                   : fail_with(placing->error, "there is no parameter %" PRIu64 "; %s%s", position, list, hint);
    }
    if (position > LAST_LIKELY_POSITION) {
        return fail_with(placing->error,
                         "%s=%" PRIu64 " is read as a parameter's position, and the highest allowed is %u%s", key,
                         position, LAST_LIKELY_POSITION, hint);
    }
    if (is_clone(placing->symbol)) {
        return fail_with(placing->error,
                         "the optimiser has changed the parameters of %s, and no debug info says how; give the "
                         "function __attribute__((noipa)), or build it with -O0",
                         placing->symbol);
    }
    *value = (struct allocator_value){.source = SOURCE_ARGUMENT, .number = position - 1, .size = sizeof(uint64_t)};
    return true;
}

static bool place_variable(const struct placing *placing, const char *name, struct allocator_value *value)
{
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(placing->file, &count);
    for (size_t i = 0; i < count; i++) {
        if (symbols[i].type == STT_OBJECT && symbols[i].size - 1 < sizeof(uint64_t) &&
            strcmp(symbols[i].name, name) == 0) {
            *value = (struct allocator_value){
                .source = SOURCE_VARIABLE, .number = symbols[i].address, .size = (uint32_t)symbols[i].size};
            return true;
        }
    }
    return false;
}

static bool place_by_name(struct placing *placing, const char *key, const char *name, struct allocator_value *value)
{
    const struct prototype *prototype = placing->prototype;
    for (guint i = 0; prototype != NULL && i < prototype->parameters->len; i++) {
        if (g_strcmp0(parameter_at(prototype, i)->name, name) == 0) {
            return place_by_position(placing, key, i + 1, value);
        }
    }
    if (strcmp(key, "block") != 0 && place_variable(placing, name, value)) {
        return true;
    }
    if (prototype == NULL) {
        return fail_with(placing->error,
                         "no debug info names the parameters of %s, so '%s' is not known; give its position from 1, "
                         "as in %s=2",
                         placing->symbol, name, key);
    }
    g_autofree char *list = parameter_list(prototype);
    return fail_with(placing->error, "there is no parameter '%s'; %s", name, list);
}

static bool place(struct placing *placing, const char *key, const struct typed_argument *argument,
                  struct allocator_value *value)
{
    switch (argument->form) {
    case ARGUMENT_NAME:
        return place_by_name(placing, key, argument->name, value);
    case ARGUMENT_POSITION:
        return place_by_position(placing, key, argument->number, value);
    case ARGUMENT_BYTES:
        *value =
            (struct allocator_value){.source = SOURCE_CONSTANT, .number = argument->number, .size = sizeof(uint64_t)};
        return true;
    default:
        return true;
    }
}

/* A struct of two words comes back in registers too, and a block with its length usually has the pointer first. */
static bool check_result(const struct placing *placing)
{
    if (placing->prototype == NULL) {
        return true;
    }
    struct placed_value result = placing->prototype->result;
    const bool fits = result.size == sizeof(uint64_t) || result.size == 2 * sizeof(uint64_t);
    if (result.type.cu != NULL && fits && !result.by_reference && !is_float(&result.type)) {
        return true;
    }
    g_autofree char *type = result.type.cu != NULL ? type_spelling(&result.type) : g_strdup("nothing");
    return fail_with(placing->error, "it returns %s, and not a block's address; name a function that returns the block",
                     type);
}

/* Most allocators take their pool first, which lets a reset be named without a change to the --allocator. */
static void assume_pool(const struct placing *placing, struct allocator_value *pool)
{
    const struct prototype *prototype = placing->prototype;
    if (placing->uses_first) {
        return;
    }
    if (prototype == NULL && !is_clone(placing->symbol)) {
        *pool = (struct allocator_value){.source = SOURCE_ARGUMENT, .size = sizeof(uint64_t)};
    } else if (prototype != NULL && prototype->parameters->len != 0 && is_pointer(&parameter_at(prototype, 0)->type)) {
        locate(parameter_at(prototype, 0), pool);
    }
}

static bool place_all(struct placing *placing, const struct allocator_arguments *arguments, struct plan_allocator *plan)
{
    const bool allocates = arguments->size[0].form != ARGUMENT_ABSENT;
    const bool resets = !allocates && arguments->block.form == ARGUMENT_ABSENT;
    const bool resets_all = resets && g_strcmp0(arguments->pool.name, "all") == 0;
    if (!place(placing, "size", &arguments->size[0], &plan->size[0]) ||
        !place(placing, "size", &arguments->size[1], &plan->size[1]) ||
        !place(placing, "block", &arguments->block, &plan->block) ||
        (!resets_all && !place(placing, "pool", &arguments->pool, &plan->pool))) {
        return false;
    }
    plan->flags = (resets ? ALLOCATOR_RESETS : 0) | (resets_all ? ALLOCATOR_ALL_POOLS : 0);
    if (allocates && arguments->pool.form == ARGUMENT_ABSENT) {
        assume_pool(placing, &plan->pool);
    }
    return !allocates || check_result(placing);
}

bool allocator_values_place(struct module_file *file, struct code_map *code, uint64_t entry,
                            const struct allocator_arguments *arguments, struct plan_allocator *plan, GError **error)
{
    struct prototype prototype;
    const bool is_described = prototype_read(file, code, entry, &prototype);
    const struct module_symbol *symbol = code_map_symbol(code, entry);
    struct placing placing = {.file = file,
                              .symbol = symbol != NULL ? symbol->name : "the function",
                              .prototype = is_described ? &prototype : NULL,
                              .error = error};
    const bool fine = place_all(&placing, arguments, plan);
    if (is_described) {
        prototype_deinit(&prototype);
    }
    return fine;
}
