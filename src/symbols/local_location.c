#include "symbols/local_location.h"

#include "symbols/location_list.h"

struct reading {
    const struct stack_frame *frame;
    Dwarf_Attribute attribute;
    struct local_expression frame_base;
    bool has_moving_rsp; /* a location that names rsp means its value at that very place, as gcc has it */
};

static struct local_expression read_base(Dwarf_Attribute *owner, const Dwarf_Op *operation,
                                         const struct local_expression *frame_base)
{
    const uint8_t atom = operation->atom;
    const int64_t number = (int64_t)operation->number;
    Dwarf_Attribute indexed;
    Dwarf_Addr address = operation->number;
    if (operation_names_register(operation)) {
        return (struct local_expression){.base = code_register_from_dwarf(operation_register(operation))};
    }
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
        return (struct local_expression){.base = code_register_from_dwarf(atom - DW_OP_breg0), .offset = number};
    }
    if (atom == DW_OP_bregx) {
        return (struct local_expression){.base = code_register_from_dwarf(operation->number),
                                         .offset = (int64_t)operation->number2};
    }
    if (atom == DW_OP_fbreg && frame_base != NULL) {
        return (struct local_expression){.base = frame_base->base, .offset = frame_base->offset + number};
    }
    if (atom == DW_OP_addr ||
        ((atom == DW_OP_addrx || atom == DW_OP_GNU_addr_index) && owner != NULL &&
         dwarf_getlocation_attr(owner, operation, &indexed) == 0 && dwarf_formaddr(&indexed, &address) == 0)) {
        return (struct local_expression){.base = LOCAL_BASE_MODULE, .offset = (int64_t)address};
    }
    return (struct local_expression){.base = atom == DW_OP_call_frame_cfa ? LOCAL_BASE_CFA : LOCAL_BASE_NONE};
}

static bool read_constant(const Dwarf_Op *operation, int64_t *constant)
{
    const bool is_literal = operation->atom >= DW_OP_lit0 && operation->atom <= DW_OP_lit31;
    *constant = is_literal ? operation->atom - DW_OP_lit0 : (int64_t)operation->number;
    return is_literal || (operation->atom >= DW_OP_const1u && operation->atom <= DW_OP_consts);
}

bool local_expression_read(Dwarf_Attribute *owner, const Dwarf_Op *operations, size_t count,
                           const struct local_expression *frame_base, struct local_expression *expression)
{
    *expression =
        count != 0 ? read_base(owner, operations, frame_base) : (struct local_expression){.base = LOCAL_BASE_NONE};
    for (size_t i = 1; i < count; i++) {
        int64_t *sum = expression->loads != 0 ? &expression->addend : &expression->offset;
        const uint8_t next = i + 1 < count ? operations[i + 1].atom : DW_OP_nop;
        int64_t constant = 0;
        if (operations[i].atom == DW_OP_deref && expression->loads == 0) {
            expression->loads = 1;
        } else if (operations[i].atom == DW_OP_plus_uconst) {
            *sum += (int64_t)operations[i].number;
        } else if (read_constant(&operations[i], &constant) && (next == DW_OP_plus || next == DW_OP_minus)) {
            *sum += next == DW_OP_plus ? constant : -constant;
            i++;
        } else {
            return false;
        }
    }
    return expression->base != LOCAL_BASE_NONE;
}

/* Narrows the operations to the piece that has all of the bytes, and makes `offset` count from its start. */
static bool choose_piece(Dwarf_Op **operations, size_t *count, uint64_t *offset, uint64_t size)
{
    size_t start = 0;
    for (size_t i = 0; i < *count; i++) {
        const Dwarf_Op *operation = &(*operations)[i];
        if (operation->atom == DW_OP_bit_piece) {
            return false;
        }
        if (operation->atom == DW_OP_piece && *offset < operation->number) {
            *operations += start;
            *count = i - start;
            return *count != 0 && *offset + size <= operation->number;
        }
        if (operation->atom == DW_OP_piece) {
            *offset -= operation->number;
            start = i + 1;
        }
    }
    return start == 0 && *count != 0;
}

static bool find_slot(const struct reading *reading, struct local_location *location)
{
    const struct local_expression *expression = &location->expression;
    const struct function_code *code = reading->frame->code;
    const uint32_t first = function_code_seek(code, location->start);
    if (expression->base == CODE_RSP && reading->has_moving_rsp && !location->is_single && first < code->count &&
        code->instructions[first].cfa.base == CODE_RSP) {
        location->slot = (struct frame_slot){LOCAL_BASE_CFA, expression->offset - code->instructions[first].cfa.offset};
        return true;
    }
    return stack_frame_slot(reading->frame, expression->base, expression->offset, &location->slot);
}

static void interpret(struct reading *reading, Dwarf_Op *operations, size_t count, uint64_t offset, uint64_t size,
                      struct local_location *location)
{
    struct local_expression *expression = &location->expression;
    if (!choose_piece(&operations, &count, &offset, size)) {
        return;
    }
    if (operations->atom == DW_OP_implicit_pointer || operations->atom == DW_OP_GNU_implicit_pointer) {
        location->storage = LOCAL_NO_TARGET;
        return;
    }
    const bool is_computed = operations[count - 1].atom == DW_OP_stack_value;
    if (!local_expression_read(&reading->attribute, operations, count - is_computed, &reading->frame_base,
                               expression)) {
        return;
    }
    location->has_slot = !operation_names_register(operations) && find_slot(reading, location);
    if (is_computed || operation_names_register(operations)) {
        location->storage = offset == 0 ? LOCAL_AS_VALUE : LOCAL_ELSEWHERE;
    } else if (location->has_slot && expression->loads == 0) {
        location->storage = LOCAL_IN_FRAME;
        location->slot.offset += (int64_t)offset;
    } else {
        location->storage = LOCAL_BEHIND;
        expression->addend += (int64_t)offset;
    }
}

static void read_frame_base(Dwarf_Die *function, struct reading *reading)
{
    Dwarf_Attribute attribute;
    struct local_expression *frame_base = &reading->frame_base;
    struct location_entry first = {0};
    if (!location_next(dwarf_attr(function, DW_AT_frame_base, &attribute), &first) ||
        !local_expression_read(&attribute, first.operations, first.count, NULL, frame_base) || frame_base->loads != 0) {
        *frame_base = (struct local_expression){.base = LOCAL_BASE_NONE};
    } else if (first.end != UINT64_MAX) {
        /* For DWARF 2, gcc spells the CFA out as a list. */
        *frame_base = (struct local_expression){.base = LOCAL_BASE_CFA};
    }
    reading->has_moving_rsp = frame_base->base == LOCAL_BASE_CFA && frame_base->offset == 0;
}

GArray *local_locations_read(const struct stack_frame *frame, Dwarf_Die *function, Dwarf_Die *variable, uint64_t offset,
                             uint64_t size)
{
    GArray *locations = g_array_new(FALSE, FALSE, sizeof(struct local_location));
    struct reading reading = {.frame = frame};
    if (!entry_location_attribute(variable, &reading.attribute)) {
        return locations;
    }
    read_frame_base(function, &reading);
    for (struct location_entry listed = {0}; location_next(&reading.attribute, &listed);) {
        struct local_location location = {
            .start = listed.start, .end = listed.end, .is_single = location_is_single(&listed)};
        interpret(&reading, listed.operations, listed.count, offset, size, &location);
        g_array_append_val(locations, location);
    }
    return locations;
}
