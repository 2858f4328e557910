#include "symbols/prototype.h"

#include "symbols/abi.h"
#include "symbols/entry_location.h"
#include "symbols/members.h"

#include <stdlib.h>

#define FIRST_CLANG_TO_MARK_CHANGES 15
#define FIRST_CLANG_TO_PASS_INT128 18

/* The facts about a function and its compiler that decide how far it keeps to the ABI. */
struct function_traits {
    Dwarf_Die function;
    Dwarf_Die origin; /* the end of its chain of DW_AT_abstract_origin */
    int language;
    long clang_version;     /* or 0 */
    bool is_strict_dwarf_4; /* or older */
    bool is_optimised_by_gcc;
    bool is_local;
    bool is_weak; /* so that its callers can assume nothing */
    bool is_clone;
    bool may_lack_result;
    bool has_own_convention;
    bool is_changed; /* clang has marked its interface as changed, with DW_CC_nocall */
};

static Dwarf_Die origin_of(Dwarf_Die *entry)
{
    Dwarf_Die origin = *entry;
    Dwarf_Attribute link;
    for (int i = 0; i < ENTRY_MAX_DEPTH && dwarf_attr(&origin, DW_AT_abstract_origin, &link) != NULL; i++) {
        dwarf_formref_die(&link, &origin);
    }
    return origin;
}

static void read_unit(struct function_traits *traits)
{
    static const char clang[] = "clang version ";
    Dwarf_Die unit;
    Dwarf_Half version = 0;
    /* Prefers the origin's unit, since after LTO only that one describes the source file. After dwz it may lack a
     * language, and then the function's own unit is used. */
    if (dwarf_cu_die(traits->origin.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) == NULL ||
        dwarf_srclang(&unit) < 0) {
        dwarf_cu_die(traits->function.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL);
    }
    const char *producer = entry_string(&unit, DW_AT_producer);
    const char *number = producer != NULL ? strstr(producer, clang) : NULL;
    traits->language = dwarf_srclang(&unit);
    traits->clang_version = number != NULL ? strtol(number + strlen(clang), NULL, 10) : 0;
    const char *level = producer != NULL ? g_strrstr(producer, " -O") : NULL;
    traits->is_optimised_by_gcc = level != NULL && !g_str_has_prefix(level, " -O0");
    traits->is_strict_dwarf_4 = version < 5 && producer != NULL && strstr(producer, "-gstrict-dwarf") != NULL;
}

static struct function_traits read_traits(Dwarf_Die *function, const struct module_symbol *symbol)
{
    struct function_traits traits = {.function = *function, .origin = origin_of(function)};
    read_unit(&traits);
    const char *name = symbol != NULL ? symbol->name : "";
    uint64_t convention = DW_CC_normal;
    entry_number(function, DW_AT_calling_convention, &convention);
    traits.has_own_convention = convention != DW_CC_normal && convention != DW_CC_program;
    traits.is_changed = convention == DW_CC_nocall;
    traits.is_local = symbol == NULL || symbol->binding == STB_LOCAL;
    traits.is_weak = symbol != NULL && symbol->binding == STB_WEAK;
    traits.may_lack_result = strstr(name, ".isra") != NULL || strstr(name, ".part") != NULL ||
                             strstr(name, ".specialized") != NULL || strstr(name, ".argelim") != NULL;
    traits.is_clone = traits.may_lack_result || strstr(name, ".constprop") != NULL || strstr(name, ".argprom") != NULL;
    return traits;
}

/* Appends the parameters' entries. Returns whether the function is variadic. */
static bool list_parameters(Dwarf_Die *scope, GArray *entries, bool in_pack)
{
    bool is_variadic = false;
    Dwarf_Die child;
    FOR_EACH_CHILD (child, scope) {
        const int tag = dwarf_tag(&child);
        is_variadic |= tag == DW_TAG_unspecified_parameters;
        if (tag == DW_TAG_formal_parameter) {
            g_array_append_val(entries, child);
        } else if (tag == DW_TAG_GNU_formal_parameter_pack && !in_pack) {
            list_parameters(&child, entries, true);
        }
    }
    return is_variadic;
}

static Dwarf_Die *find_instance(GArray *instances, const Dwarf_Die *declared)
{
    for (guint i = 0; i < instances->len; i++) {
        Dwarf_Die *instance = &g_array_index(instances, Dwarf_Die, i);
        if (origin_of(instance).addr == declared->addr) {
            return instance;
        }
    }
    return NULL;
}

/* gcc declares these for all variants of a constructor or destructor, and each variant lists those that it takes. */
static bool is_for_some_variants(Dwarf_Die *parameter)
{
    const char *name = dwarf_diename(parameter);
    return g_strcmp0(name, "__in_chrg") == 0 || g_strcmp0(name, "__vtt_parm") == 0;
}

/* The parameters in the source's order. The function's own entries have the locations, but the optimiser may drop or
 * reorder them, so the order comes from the origin. */
static GArray *order_parameters(struct function_traits *traits, bool *is_variadic)
{
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    g_autoptr(GArray) declared = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    *is_variadic = list_parameters(&traits->function, own, false);
    *is_variadic |= list_parameters(&traits->origin, declared, false);
    g_autoptr(GArray) ordered = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    guint matched = 0;
    for (guint i = 0; i < declared->len; i++) {
        Dwarf_Die *declaration = &g_array_index(declared, Dwarf_Die, i);
        Dwarf_Die *instance = find_instance(own, declaration);
        matched += instance != NULL;
        if (instance != NULL || !is_for_some_variants(declaration)) {
            g_array_append_vals(ordered, instance != NULL ? instance : declaration, 1);
        }
    }
    return g_array_ref(matched == own->len ? ordered : own);
}

/* Under -g1, and for assembly, every function looks as if it took and returned nothing. */
static bool is_in_unit_with_types(Dwarf_Die *entry)
{
    Dwarf_Die unit;
    Dwarf_Die child;
    if (dwarf_diecu(entry, &unit, NULL, NULL) == NULL) {
        return false;
    }
    FOR_EACH_CHILD (child, &unit) {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_base_type || tag == DW_TAG_imported_unit || type_has_members(&child)) {
            return true;
        }
    }
    return false;
}

static bool is_described(struct function_traits *traits, const struct prototype *prototype, guint parameter_count)
{
    return traits->language != DW_LANG_Mips_Assembler &&
           (parameter_count != 0 || prototype->result.type.cu != NULL ||
            dwarf_hasattr_integrate(&traits->function, DW_AT_prototyped) || is_in_unit_with_types(&traits->origin));
}

/* A K&R-style definition receives each float as a double. */
static bool is_promoted(struct function_traits *traits, struct placed_value *parameter)
{
    Dwarf_Die type;
    uint64_t encoding = 0;
    return language_is_c(traits->language) && parameter->size == sizeof(float) &&
           !dwarf_hasattr_integrate(&traits->function, DW_AT_prototyped) && entry_peel(&parameter->type, &type) &&
           entry_number(&type, DW_AT_encoding, &encoding) && encoding == DW_ATE_float;
}

static bool disagree(const struct placed_value *placed, const struct entry_location *location)
{
    for (size_t i = 0; placed->by_reference == location->is_indirect && i < VALUE_MAX_WORDS; i++) {
        const struct word_source *by_abi = &placed->words[i];
        const struct word_source *by_debug_info = &location->words[i];
        if (by_abi->origin == WORD_IN_AREA && by_debug_info->origin == WORD_IN_AREA &&
            (by_abi->area != by_debug_info->area || by_abi->number != by_debug_info->number)) {
            return true;
        }
    }
    return false;
}

/* The ABI can be wrong without any mark in the debug info. Clang changes the interface of a local function and keeps
 * its name, gcc does not mark ms_abi, and neither marks a packed struct, which may be less aligned on the stack. */
static bool contradicts_abi(const struct function_traits *traits, const struct placed_value *placed,
                            const struct entry_location *location)
{
    if (traits->clang_version == 0 || !traits->is_local) {
        return (traits->clang_version == 0 || location->in_frame) && disagree(placed, location);
    }
    const bool takes_room = placed->words[0].origin != WORD_CONSTANT;
    return takes_room && (location->form <= LOCATION_CONSTANT || disagree(placed, location));
}

/* Under clang, callers do not fill the register of a parameter that the function does not use. Such a parameter has no
 * location. */
static bool may_be_left_out(const struct placed_value *placed, const struct entry_location *location)
{
    for (size_t i = 0; !location->is_indirect && i < 2; i++) {
        const struct word_source *word = &placed->words[i];
        if (word->origin == WORD_IN_AREA && word->area != AREA_MEMORY && (location->described >> i & 1) == 0) {
            return true;
        }
    }
    return false;
}

static void place_by_location(struct placed_value *value, const struct entry_location *location, bool trusts_single)
{
    const bool is_empty = value->words[0].origin == WORD_CONSTANT && value->size <= sizeof(uint64_t);
    if (is_empty) {
        return;
    }
    placed_value_forget(value);
    if ((location->form != LOCATION_SINGLE || trusts_single) && value->by_reference == location->is_indirect) {
        memcpy(value->words, location->words, sizeof value->words);
    }
}

static bool is_optimised(struct function_traits *traits, const GArray *locations)
{
    bool found = dwarf_hasattr(&traits->function, DW_AT_call_all_calls) ||
                 dwarf_hasattr(&traits->function, DW_AT_GNU_all_call_sites);
    for (guint i = 0; i < locations->len; i++) {
        const struct entry_location *location = &g_array_index(locations, struct entry_location, i);
        found = found || !(location->in_frame || location->is_indirect);
    }
    return found;
}

/* The optimiser drops a result that no caller uses, or that is always the same. */
static bool keeps_result(struct function_traits *traits, const GArray *locations)
{
    const bool is_old_clang = traits->clang_version != 0 && traits->clang_version < FIRST_CLANG_TO_MARK_CHANGES;
    return !traits->may_lack_result && !traits->is_changed &&
           !(is_old_clang && traits->is_local && is_optimised(traits, locations));
}

/* Places the values as the ABI says. Returns whether the debug info agrees. */
static bool place_by_abi(struct abi *abi, struct function_traits *traits, uint64_t entry, GArray *entries,
                         struct prototype *prototype, GArray *locations)
{
    bool agrees = true;
    if (prototype->result.type.cu != NULL) {
        abi_place_result(abi, &prototype->result);
    }
    for (guint i = 0; i < entries->len; i++) {
        Dwarf_Die *parameter = &g_array_index(entries, Dwarf_Die, i);
        struct placed_value value = {.name = dwarf_diename(parameter)};
        const uint64_t size = entry_type(parameter, &value.type) ? type_size(abi->file, &value.type, 0) : 0;
        struct entry_location location = parameter_entry_location(&traits->function, parameter, entry, size);
        abi_place_argument(abi, &value, location.is_indirect);
        agrees = agrees && !contradicts_abi(traits, &value, &location);
        if (is_promoted(traits, &value)) {
            placed_value_forget(&value);
            memset(location.words, 0, sizeof location.words);
        }
        g_array_append_val(prototype->parameters, value);
        g_array_append_val(locations, location);
    }
    return agrees;
}

static void place_values(struct module_file *file, struct function_traits *traits, uint64_t entry, GArray *entries,
                         struct prototype *prototype)
{
    const bool is_rust = traits->language == DW_LANG_Rust;
    const bool knows_abi = language_is_c(traits->language) || language_is_cplusplus(traits->language) || is_rust;
    struct abi abi = {
        .file = file,
        .marks_defaulted = !traits->is_strict_dwarf_4,
        .splits_int128 = traits->clang_version != 0 && traits->clang_version < FIRST_CLANG_TO_PASS_INT128,
        .places_only_scalars = is_rust,
    };
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(struct entry_location));
    const bool keeps_to_abi = place_by_abi(&abi, traits, entry, entries, prototype, locations) && knows_abi &&
                              !traits->is_clone && !traits->has_own_convention;
    /* Without optimisation, gcc's single location is where the prologue stores the parameter, so it is wrong at the
     * entry. */
    const bool trusts_single = traits->is_clone || traits->is_optimised_by_gcc || traits->clang_version != 0;
    const bool may_skip = traits->clang_version != 0 && !traits->is_weak && is_optimised(traits, locations);
    for (guint i = 0; i < locations->len; i++) {
        struct placed_value *value = &g_array_index(prototype->parameters, struct placed_value, i);
        const struct entry_location *location = &g_array_index(locations, struct entry_location, i);
        if (!keeps_to_abi || value->words[0].origin == WORD_UNKNOWN || (may_skip && may_be_left_out(value, location))) {
            place_by_location(value, location, trusts_single);
        }
    }
    /* Every convention for C and its like returns a scalar in the same register. */
    const bool is_scalar = type_is_scalar(&prototype->result.type) && prototype->result.size <= sizeof(uint64_t);
    if (!keeps_result(traits, locations) || !knows_abi || !(keeps_to_abi || traits->is_clone || is_scalar)) {
        placed_value_forget(&prototype->result);
    }
    if (prototype->is_variadic && keeps_to_abi && !abi.unknown[AREA_INTEGER]) {
        prototype->spare_registers = ABI_INTEGER_REGISTERS - (unsigned)abi.used[AREA_INTEGER];
    }
}

bool prototype_read(struct module_file *file, struct code_map *code, uint64_t entry, struct prototype *prototype)
{
    Dwarf_Die function;
    *prototype = (struct prototype){.file = file};
    if (!code_map_function(code, entry, &function)) {
        return false;
    }
    struct function_traits traits = read_traits(&function, code_map_symbol(code, entry));
    g_autoptr(GArray) entries = order_parameters(&traits, &prototype->is_variadic);
    entry_type(&function, &prototype->result.type);
    if (!is_described(&traits, prototype, entries->len)) {
        return false;
    }
    prototype->parameters = g_array_new(FALSE, FALSE, sizeof(struct placed_value));
    place_values(file, &traits, entry, entries, prototype);
    return true;
}

void prototype_deinit(struct prototype *prototype)
{
    g_array_unref(prototype->parameters);
}

static void count_words(const struct placed_value *value, unsigned integers_always_logged, uint16_t *counts)
{
    for (size_t i = 0; i < VALUE_MAX_WORDS; i++) {
        const struct word_source *word = &value->words[i];
        const uint64_t always_logged = word->area == AREA_INTEGER ? integers_always_logged : 0;
        if (word->origin == WORD_IN_AREA && word->number >= always_logged && word->number < AREA_MAX_WORDS) {
            counts[word->area] = (uint16_t)MAX(counts[word->area], word->number - always_logged + 1);
        }
    }
}

void prototype_count_extra_words(const struct prototype *prototype, uint16_t *at_entry, uint16_t *at_return)
{
    for (guint i = 0; i < prototype->parameters->len; i++) {
        count_words(&g_array_index(prototype->parameters, struct placed_value, i), ABI_INTEGER_REGISTERS, at_entry);
    }
    count_words(&prototype->result, 1, at_return);
}
