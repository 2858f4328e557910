#include "record/plan/local_candidates.h"

#include "record/plan/variable_candidates.h"
#include "symbols/functions.h"
#include "symbols/local_lifetime.h"
#include "symbols/members.h"
#include "symbols/type_name.h"

#include <string.h>

void candidate_set_points(struct candidate *candidate, const GArray *points, uint32_t flags)
{
    const struct plan_local head = {.flags = flags, .count = points->len};
    g_autoptr(GByteArray) detail = g_byte_array_new();
    g_byte_array_append(detail, (const uint8_t *)&head, sizeof head);
    g_byte_array_append(detail, (const uint8_t *)points->data, points->len * (guint)sizeof(struct local_point));
    candidate_add_detail(candidate, DETAIL_LOCAL, detail->data, detail->len);
    candidate->item.kind = PLAN_LOCAL;
    candidate->item.address = g_array_index(points, struct local_point, 0).address;
}

void local_add_unwinder(const struct lookup *lookup)
{
    const struct module_symbol *symbol =
        lookup->candidates->len != 0 ? function_symbol_named(lookup->module->file, "_Unwind_SetIP") : NULL;
    if (symbol != NULL) {
        const struct plan_item item = {.kind = PLAN_LOCAL, .address = symbol->address};
        candidate_add(lookup->candidates, lookup->request, RANK_NONE, item, NULL);
    }
}

void candidate_mark_partial(struct candidate *candidate)
{
    struct plan_detail *detail = (void *)candidate->details->data;
    while (detail->kind != DETAIL_LOCAL) {
        detail = (void *)((uint8_t *)detail->data + detail->size);
    }
    ((struct plan_local *)detail->data)->flags |= LOCAL_IS_PARTIAL;
}

/* Whether the first pointer is the argument's own value, so that no more of the argument is needed. */
static bool is_passed_pointer(const struct local_part *part, Dwarf_Die *type, const struct place *place)
{
    return part->local->is_argument && place->hop_count > 0 && !place->has_extent[0] &&
           !local_is_fortran(part->local) &&
           (type_is_scalar(type) || type_size(part->frame->code->file, type, 0) <= 2 * sizeof(void *));
}

static bool has_action(const GArray *points, enum local_action action)
{
    return points->len != 0 && g_array_index(points, struct local_point, 0).action == action;
}

static GArray *find_points(const struct local_part *part, bool is_passed, struct code_map *map, uint32_t *flags)
{
    g_autoptr(GArray) passed = is_passed ? local_argument_points(part, map) : NULL;
    if (passed != NULL && !has_action(passed, LOCAL_UNKNOWN)) {
        return g_steal_pointer(&passed);
    }
    g_autoptr(GArray) in_memory = local_lifetime_points(part, flags);
    return passed != NULL && in_memory->len == 0 ? g_steal_pointer(&passed) : g_steal_pointer(&in_memory);
}

/* Others can use a coroutine's variable while that is suspended. So it is watched as an argument's target is, until its
 * block is freed. */
static void outlast_calls(struct plan_item *item, GArray *points)
{
    memmove(item->hops + 1, item->hops, item->count++ * sizeof item->hops[0]);
    item->hops[0] = 0;
    for (guint i = points->len; i-- > 0;) {
        struct local_point *point = &g_array_index(points, struct local_point, i);
        if (point->action == LOCAL_ENTER) {
            point->action = LOCAL_FOLLOW;
        } else {
            g_array_remove_index(points, i);
        }
    }
}

/* The copies of a function may be passed the same target. The runtime makes that one object if they have one class. */
static void share_label(struct local_tally *tally, struct candidate *candidate, const struct place *place)
{
    Dwarf_Die type = place->type;
    g_autofree char *spelling = type.cu != NULL ? type_spelling(&type) : g_strdup(place->type_name);
    char *key = g_strdup_printf("%s %s %" G_GUINT64_FORMAT, candidate->label->name, spelling, candidate->item.size);
    const struct candidate *first = g_hash_table_lookup(tally->followed, key);
    if (first == NULL) {
        g_hash_table_insert(tally->followed, key, candidate);
    } else {
        candidate_take_label(candidate, first->label);
        g_free(key);
    }
}

bool local_add_candidates(const struct lookup *lookup, struct local_part part, struct code_map *map,
                          struct local_tally *tally, GError **error)
{
    const struct request *request = lookup->request;
    const guint before = lookup->candidates->len;
    Dwarf_Die variable = part.local->variable;
    Dwarf_Die type = variable;
    struct place place;
    if (!entry_type(&type, &type)) {
        return fail_with(error, "the debug info gives %s no type", part.local->name);
    }
    if (!place_resolve_in_type(lookup->module->variables, &type, request->spec.steps, request->spec.size, &place,
                               error)) {
        return false;
    }
    if (place.in_static_member) {
        return fail_with(error, "that member is static; name it by its class");
    }
    if (candidate_add_place(lookup, lookup->module, &place, request->text, error) == NULL) {
        return false;
    }
    for (guint i = before; i < lookup->candidates->len;) {
        struct candidate *candidate = lookup->candidates->pdata[i];
        part.offset = candidate->item.address;
        part.size = place.hop_count > 0 ? sizeof(void *) : candidate->item.size;
        uint32_t flags = 0;
        g_autoptr(GArray) points = find_points(&part, is_passed_pointer(&part, &type, &place), map, &flags);
        if (points->len == 0) {
            /* A copy that has dropped an array or a struct altogether is most often a stub before a `.part`. */
            tally->not_in_memory++;
            tally->in_registers += type_is_scalar(&type) || dwarf_hasattr(&variable, DW_AT_location);
            g_ptr_array_remove_index(lookup->candidates, i);
            continue;
        }
        if ((flags & LOCAL_IS_IN_COROUTINE) != 0 && candidate->item.count < PLAN_MAX_HOPS) {
            outlast_calls(&candidate->item, points);
        }
        *(has_action(points, LOCAL_UNKNOWN) ? &tally->lost_arguments : &tally->watched) += 1;
        candidate_set_points(candidate, points, flags);
        candidate->label->origin = candidate->item.count > 0 ? ORIGIN_POINTER : ORIGIN_FRAME_VARIABLE;
        if (has_action(points, LOCAL_FOLLOW)) {
            share_label(tally, candidate, &place);
        }
        g_autofree char *name = local_qualified_name(part.local);
        candidate->qualified_name = g_strconcat(lookup->module->name, ":", name, NULL);
        i++;
    }
    return true;
}
