#include "symbols/variable_spans.h"

#include "symbols/local_location.h"
#include "symbols/locals.h"
#include "symbols/location_list.h"

#include <stdlib.h>

/* False unless the location is a register or the frame base, plus a number. */
static bool read_location(const Dwarf_Op *operations, size_t count, struct variable_span *span)
{
    const struct local_expression frame_base = {.base = SPAN_FRAME_BASE};
    const bool is_computed = count != 0 && operations[count - 1].atom == DW_OP_stack_value;
    struct local_expression expression;
    if (!local_expression_read(NULL, operations, count - is_computed, &frame_base, &expression) ||
        expression.loads != 0 || (expression.base >= CODE_REGISTERS && expression.base != SPAN_FRAME_BASE)) {
        return false;
    }
    span->in_memory = !is_computed && !operation_names_register(operations);
    span->offset = expression.offset;
    span->base = (uint8_t)expression.base;
    return true;
}

static void add_pieces(GArray *spans, struct variable_span span, const Dwarf_Op *operations, size_t count)
{
    for (size_t start = 0, end = 0; start < count; start = ++end) {
        while (end < count && operations[end].atom != DW_OP_piece) {
            end++;
        }
        span.piece_size = end < count ? operations[end].number : 0;
        if (read_location(operations + start, end - start, &span)) {
            g_array_append_val(spans, span);
        }
        span.piece_offset += span.piece_size;
    }
}

static void add_variable(GArray *spans, Dwarf_Die *variable, Dwarf_Die *scope)
{
    Dwarf_Attribute location;
    struct variable_span span = {0};
    if (dwarf_attr(variable, DW_AT_location, &location) == NULL || !entry_type(variable, &span.type)) {
        return;
    }
    for (struct location_entry listed = {0}; location_next(&location, &listed);) {
        if (listed.end != UINT64_MAX) {
            /* gcc gives an empty range to a variable that lives only between two instructions. */
            span.start = listed.start;
            span.end = listed.end + (listed.start == listed.end);
            add_pieces(spans, span, listed.operations, listed.count);
            continue;
        }
        Dwarf_Addr base = 0;
        for (ptrdiff_t range = 0; (range = dwarf_ranges(scope, range, &base, &span.start, &span.end)) > 0;) {
            add_pieces(spans, span, listed.operations, listed.count);
        }
    }
}

GArray *variable_spans_read(Dwarf_Die *function)
{
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(struct variable_span));
    g_autoptr(GArray) locals = locals_of(function);
    for (guint i = 0; i < locals->len; i++) {
        struct local *local = &g_array_index(locals, struct local, i);
        add_variable(spans, &local->variable, &local->scope);
    }
    return spans;
}

bool variable_spans_frame_base(Dwarf_Die *function, Dwarf_CFI *frames, uint64_t address, struct variable_span *base)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (dwarf_getlocation_addr(dwarf_attr(function, DW_AT_frame_base, &attribute), address, &operations, &count, 1) !=
        1) {
        return false;
    }
    Dwarf_Frame *frame = NULL;
    const bool is_known =
        (count != 1 || operations->atom != DW_OP_call_frame_cfa ||
         (dwarf_cfi_addrframe(frames, address, &frame) == 0 && dwarf_frame_cfa(frame, &operations, &count) == 0)) &&
        read_location(operations, count, base) && base->base != SPAN_FRAME_BASE;
    free(frame);
    return is_known;
}
