#include "hunt/holder.h"

#include "format/plan.h"
#include "hunt/ask.h"
#include "print/short_names.h"
#include "trace/model/fields.h"

#include <inttypes.h>

static void keep_name(const struct code_place *place, void *context)
{
    g_string_truncate(context, 0);
    name_append_short(context, place->plain_name != NULL ? place->plain_name : "");
}

static const char *function_name(struct inquiry *inquiry, const struct code_site *site)
{
    g_autoptr(GString) name = g_string_new(NULL);
    code_map_visit(site->module->map, site->operation.address, keep_name, name);
    return name->len != 0 ? arena_string(&inquiry->arena, name->str) : NULL;
}

static void describe_slot(struct inquiry *inquiry, const struct code_site *site, struct frame_slot slot,
                          uint64_t address, struct holder *holder)
{
    const struct frame_variables *function = site != NULL ? code_function_of(site) : NULL;
    const bool is_return_address =
        slot.base == LOCAL_BASE_CFA && slot.offset < 0 && slot.offset >= -(int64_t)WORD_BYTES;
    struct frame_variable variable;
    holder->kind = HOLDER_FRAME;
    holder->name = site != NULL ? function_name(inquiry, site) : NULL;
    holder->start = address & ~(uint64_t)(WORD_BYTES - 1);
    holder->size = WORD_BYTES;
    if (is_return_address || (function != NULL && frame_variables_is_canary(function, slot))) {
        holder->kind = is_return_address ? HOLDER_RETURN_ADDRESS : HOLDER_CANARY;
    } else if (function != NULL && frame_variable_at(function, site->operation.address, slot, &variable)) {
        holder->kind = HOLDER_LOCAL;
        holder->name = variable.local->name;
        holder->type = type_loader_load(&inquiry->types, site->module->file, &variable.type);
        holder->start = address - variable.offset;
        holder->size = variable.size;
        holder->is_argument = variable.local->is_argument;
    }
}

struct holder holder_at(struct inquiry *inquiry, struct moment moment, uint64_t address, struct frame_hint hint)
{
    const struct object *object = history_object_at(inquiry->history, moment, address);
    const bool has_ended = object != NULL && object->unwatch_seq != 0 && object->unwatch_seq < moment.seq;
    struct holder holder = {.object = object};
    struct frame_place place;
    if (object != NULL && object->class->origin != ORIGIN_ADDRESS) {
        holder.kind = object->class->origin == ORIGIN_ALLOC ? HOLDER_BLOCK : HOLDER_VARIABLE;
        holder.name = holder.kind == HOLDER_VARIABLE ? object->name : NULL;
        holder.type = object->class->type;
        holder.start = object->address;
        holder.size = object->size;
        holder.is_freed = has_ended && object->freed_by != NULL;
        return holder;
    }
    if (frame_place_find(inquiry, moment, address, object, hint, &place)) {
        holder.activation = place.activation;
        describe_slot(inquiry, place.site, place.slot, address, &holder);
    } else if (object != NULL) {
        holder.kind = HOLDER_UNNAMED;
    }
    return holder;
}

struct frame_hint hint_of_load(const struct inquiry *inquiry, const struct origin *load)
{
    return (struct frame_hint){load->site, load->left->bits, load->is_recorded ? load->seq : inquiry->failure_seq};
}

struct pointer {
    const char *name;
    const struct type *target; /* or NULL */
    uint64_t value;
};

static void name_local(struct inquiry *inquiry, const struct code_site *site, struct frame_variable *variable,
                       struct pointer *pointer)
{
    Dwarf_Die type;
    pointer->name = variable->local->name;
    if (entry_peel(&variable->type, &type) &&
        (dwarf_tag(&type) == DW_TAG_pointer_type || dwarf_tag(&type) == DW_TAG_reference_type) &&
        entry_type(&type, &type)) {
        pointer->target = type_loader_load(&inquiry->types, site->module->file, &type);
    }
}

static struct holder holder_within(struct inquiry *inquiry, struct moment moment, struct origin *load, uint64_t address,
                                   unsigned depth);

/* The variable or member that the load took its pointer from. */
static struct pointer find_pointer(struct inquiry *inquiry, struct moment moment, struct origin *load, unsigned depth)
{
    const struct operation *operation = &load->site->operation;
    const struct frame_variables *function = code_function_of(load->site);
    struct pointer pointer = {0};
    struct frame_variable variable;
    struct frame_slot slot;
    struct sum sum;
    if (function != NULL && operation->has_memory && operation->memory.index == OPERATION_NO_REGISTER &&
        origin_is_known(load->left) &&
        frame_variable_in_register(function, operation->address, operation->memory.base, &variable)) {
        pointer.value = load->left->bits - (uint64_t)operation->memory.displacement;
        name_local(inquiry, load->site, &variable, &pointer);
        return pointer;
    }
    origin_to_sum(ask_address(inquiry, load), SPILLS_ARE_TERMS, &sum);
    struct origin *source = sum_pointer(&sum);
    if (source == NULL || source->kind != FROM_LOAD || !origin_is_known(source->left) || depth == 0) {
        return pointer;
    }
    const uint64_t address = source->left->bits + source->shift;
    pointer.value = source->bits;
    function = code_function_of(source->site);
    if (function != NULL && frame_variables_operand(function, source->site->operation.address, &slot) &&
        frame_variable_at(function, source->site->operation.address, slot, &variable) && variable.size == WORD_BYTES &&
        !source->site->in_libc) {
        name_local(inquiry, source->site, &variable, &pointer);
        return pointer;
    }
    const struct holder holder =
        holder_within(inquiry, (struct moment){moment.space, source->seq}, source, address, depth - 1);
    if (holder.name != NULL && holder.kind != HOLDER_FRAME && (holder.type != NULL || holder.size == WORD_BYTES)) {
        const char *name = holder_name_part(inquiry, &holder, address, WORD_BYTES);
        pointer.name = name[0] == '*'              ? arena_printf(&inquiry->arena, "(%s)", name)
                       : strchr(name, ' ') == NULL ? name
                                                   : NULL;
    } else if (source->site->operation.memory.is_in_module) {
        const struct module_symbol *symbol =
            code_map_symbol(source->site->module->map, (uint64_t)source->site->operation.memory.displacement);
        pointer.name = symbol != NULL && symbol->size == WORD_BYTES
                           ? arena_adopt(&inquiry->arena, name_of_variable(symbol->name))
                           : NULL;
    }
    return pointer;
}

static struct holder holder_within(struct inquiry *inquiry, struct moment moment, struct origin *load, uint64_t address,
                                   unsigned depth)
{
    struct holder holder = holder_at(inquiry, moment, address, hint_of_load(inquiry, load));
    if ((holder.kind != HOLDER_BLOCK && holder.kind != HOLDER_UNNAMED) || load->site == NULL) {
        return holder;
    }
    /* A name is not worth another run. */
    const guint probes = inquiry->wanted.probes->len;
    const unsigned refusals = inquiry->refusals;
    const struct pointer pointer = find_pointer(inquiry, moment, load, depth);
    if (depth == 0) {
        g_ptr_array_set_size(inquiry->wanted.probes, (gint)probes);
    }
    inquiry->refusals = refusals;
    const bool has_type = holder.type != NULL && !type_is_byte(holder.type);
    const bool has_target = pointer.target != NULL && pointer.target->size != 0 && !type_is_byte(pointer.target);
    if (pointer.name != NULL && pointer.value == holder.start) {
        holder.type = has_type || !has_target ? holder.type : pointer.target;
    } else if (pointer.name != NULL && has_target && address - pointer.value < pointer.target->size &&
               (!has_type || pointer.target->kind == TYPE_STRUCT) &&
               (holder.kind != HOLDER_BLOCK || pointer.value > holder.start)) {
        holder.type = pointer.target;
        holder.start = pointer.value;
        holder.size = pointer.target->size;
    } else if (pointer.name != NULL && has_target && !has_type && holder.kind == HOLDER_UNNAMED &&
               address - pointer.value < UINT16_MAX) {
        holder.type = pointer.target;
        holder.start = pointer.value;
        holder.size = ((address - pointer.value) / pointer.target->size + 1) * pointer.target->size;
    } else {
        return holder;
    }
    holder.name = pointer.name;
    holder.is_named_by_pointer = true;
    return holder;
}

struct holder holder_of_load(struct inquiry *inquiry, struct moment moment, struct origin *load, uint64_t address)
{
    return holder_within(inquiry, moment, load, address, 2);
}

/* An object to which the model's fields apply. */
struct typed_bytes {
    struct object_class class;
    struct object object;
};

static const struct object *as_object(const struct holder *holder, struct typed_bytes *bytes)
{
    *bytes = (struct typed_bytes){
        {.name = "", .type = holder->type},
        {.name = "", .class = &bytes->class, .address = holder->start, .size = (uint32_t)holder->size}};
    return &bytes->object;
}

static const char *name_in_frame(struct inquiry *inquiry, const struct holder *holder)
{
    const char *word = holder->kind == HOLDER_CANARY           ? "the stack canary"
                       : holder->kind == HOLDER_RETURN_ADDRESS ? "the return address"
                                                               : "a stack slot";
    return holder->name != NULL ? arena_printf(&inquiry->arena, "%s of %s", word, holder->name) : word;
}

const char *holder_name_part(struct inquiry *inquiry, const struct holder *holder, uint64_t address, uint64_t size)
{
    struct arena *arena = &inquiry->arena;
    const uint64_t offset = address - holder->start;
    g_autoptr(GString) path = g_string_new(NULL);
    struct typed_bytes bytes;
    if (holder_is_on_stack(holder) && holder->kind != HOLDER_LOCAL) {
        return name_in_frame(inquiry, holder);
    }
    if (holder->name == NULL && holder->kind != HOLDER_BLOCK) {
        return holder->object != NULL && strstr(holder->object->name, REGION_OFFSET) != NULL
                   ? arena_printf(arena, "the data at 0x%" PRIx64, address)
                   : arena_printf(arena, "the memory at 0x%" PRIx64, address);
    }
    const bool has_field =
        holder->type != NULL && size < holder->size + (holder->type->kind == TYPE_STRUCT) &&
        object_append_field(path, as_object(holder, &bytes), (uint32_t)offset, (uint32_t)size, VIEW_PLAIN);
    if (holder->name == NULL && !has_field) {
        return offset == 0 && size == holder->size
                   ? arena_printf(arena, "the block at 0x%" PRIx64, holder->start)
                   : arena_printf(arena, "offset %" PRIu64 " of the block at 0x%" PRIx64, offset, holder->start);
    }
    const char *name = holder->name != NULL
                           ? holder->name
                           : arena_printf(arena, "((%s *)0x%" PRIx64 ")", holder->type->name, holder->start);
    const bool is_pointer = holder->name == NULL || holder->is_named_by_pointer;
    if (has_field) {
        const char *separator = path_separator(path->str);
        return arena_printf(arena, "%s%s%s", name, is_pointer && separator[0] == '.' ? "->" : separator, path->str);
    }
    return offset == 0 ? arena_printf(arena, "%s%s", is_pointer ? "*" : "", name)
                       : arena_printf(arena, "offset %" PRIu64 " of %s%s", offset, is_pointer ? "*" : "", name);
}

struct scalar_search {
    uint32_t offset;
    uint32_t size;
    const struct type *found;
};

static bool match_scalar(const struct leaf *leaf, void *context)
{
    struct scalar_search *search = context;
    if (leaf->offset == search->offset && leaf->size == search->size && leaf->type != NULL &&
        leaf->type->kind != TYPE_OPAQUE && leaf->type->kind < TYPE_ARRAY) {
        search->found = leaf->type;
    }
    return search->found == NULL || search->found->kind != TYPE_POINTER;
}

const struct type *holder_scalar_at(const struct holder *holder, uint64_t address, uint32_t size)
{
    struct typed_bytes bytes;
    struct scalar_search search = {(uint32_t)(address - holder->start), size, NULL};
    if (holder->type != NULL && address - holder->start < holder->size) {
        leaves_visit(&(struct leaf_query){as_object(holder, &bytes), search.offset, size, .choice = LEAVES_ALL},
                     match_scalar, &search);
    }
    return search.found;
}
