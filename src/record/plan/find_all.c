#include "record/plan/finders.h"

#include "base/compare.h"
#include "record/plan/variable_candidates.h"
#include "symbols/elf_file.h"

#include <inttypes.h>

static gint by_address(gconstpointer left, gconstpointer right)
{
    return compare_numbers((*(const struct variable *const *)left)->address,
                           (*(const struct variable *const *)right)->address);
}

static void add_untyped(const struct lookup *lookup, struct plan_item item, const char *name)
{
    struct label *label = label_create(name);
    label->origin = ORIGIN_ADDRESS;
    candidate_add(lookup->candidates, lookup->request, RANK_EXACT, item, label);
}

static void add_gap(const struct lookup *lookup, uint64_t start, uint64_t end)
{
    if (start < end) {
        g_autofree char *file = module_file_real_name(lookup->module->file);
        g_autofree char *name = g_strdup_printf("%s" REGION_OFFSET "%" PRIx64, file, start);
        add_untyped(lookup, (struct plan_item){.kind = PLAN_OBJECT, .address = start, .size = end - start}, name);
    }
}

static bool add_variable(const struct lookup *lookup, struct variable *variable)
{
    return variable->size != 0 && candidate_add_variable(lookup, lookup->request->spec.steps, variable, NULL);
}

static void add_segment(const struct lookup *lookup, const GElf_Phdr *segment, const GPtrArray *variables)
{
    const uint64_t end = segment->p_vaddr + segment->p_memsz;
    uint64_t next = segment->p_vaddr;
    for (guint i = 0; i < variables->len; i++) {
        struct variable *variable = variables->pdata[i];
        if (!variable->thread_local && variable->address >= next && variable->address < end &&
            add_variable(lookup, variable)) {
            add_gap(lookup, next, variable->address);
            next = variable->address + variable->size;
        }
    }
    add_gap(lookup, next, end);
}

bool find_all(const struct lookup *lookup, GError **error)
{
    (void)error;
    const bool only_holders = lookup->request->kind == REQUEST_HOLDERS;
    if (lookup->module->is_system_library && only_holders) {
        return true;
    }
    /* Reading the debug info of the system's libraries would take longer than most recordings. */
    g_autoptr(GPtrArray) variables = lookup->module->is_system_library
                                         ? g_ptr_array_new()
                                         : variables_find(lookup->module->variables, &lookup->request->pattern, NULL);
    g_ptr_array_sort(variables, by_address);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(module_file_elf(lookup->module->file), i, &segment) != NULL; i++) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0) {
            add_segment(lookup, &segment, variables);
        }
    }
    for (guint i = 0; !only_holders && i < variables->len; i++) {
        if (((struct variable *)variables->pdata[i])->thread_local) {
            add_variable(lookup, variables->pdata[i]);
        }
    }
    if (lookup->module->is_program) {
        add_untyped(lookup, (struct plan_item){.kind = PLAN_STACK}, REGION_STACK);
        add_untyped(lookup, (struct plan_item){.kind = PLAN_MAPPINGS}, REGION_MAPPING);
    }
    for (guint i = 0; only_holders && i < lookup->candidates->len; i++) {
        ((struct candidate *)lookup->candidates->pdata[i])->item.flags |= PLAN_IF_HOLDER;
    }
    return true;
}
