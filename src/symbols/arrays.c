#include "symbols/arrays.h"

#define STACK_DEPTH 8U
#define LARGEST_BOUND (INT64_C(1) << 47)

/* What a DWARF expression has computed so far. */
struct operand {
    struct extent_term term;
    bool is_address; /* the object's address is to be added */
};

struct machine {
    struct operand stack[STACK_DEPTH];
    unsigned depth;
};

bool type_is_array(Dwarf_Die *resolved)
{
    return dwarf_tag(resolved) == DW_TAG_array_type || dwarf_tag(resolved) == DW_TAG_string_type;
}

bool entry_uses_parentheses(Dwarf_Die *entry)
{
    return entry_is_fortran(entry) || entry_language(entry) == DW_LANG_Ada83 || entry_language(entry) == DW_LANG_Ada95;
}

static bool push(struct machine *machine, struct operand operand)
{
    if (machine->depth == STACK_DEPTH) {
        return false;
    }
    machine->stack[machine->depth++] = operand;
    return true;
}

static bool is_number(const struct operand *operand)
{
    return !operand->is_address && operand->term.word.size == 0;
}

/* One word, plus a constant. */
static bool has_one_word(const struct extent_term *term)
{
    return term->word.size != 0 && term->factor.size == 0 && term->subtrahend.size == 0;
}

static bool is_bare_word(const struct operand *operand)
{
    return has_one_word(&operand->term) && operand->term.constant == 0;
}

static bool dereference(struct operand *top, uint64_t size)
{
    const struct extent_term *term = &top->term;
    const bool is_pointer = term->word.size == sizeof(void *) && !term->word.is_indirect && has_one_word(term);
    if ((!top->is_address && !is_pointer) || term->constant != (int32_t)term->constant || size - 1 >= sizeof(void *)) {
        return false;
    }
    *top = (struct operand){.term.word = {.offset = (int32_t)term->constant,
                                          .pointer_offset = term->word.offset,
                                          .size = (uint16_t)size,
                                          .is_indirect = is_pointer}};
    return true;
}

static void add(struct operand *operand, uint64_t number)
{
    operand->term.constant = (int64_t)((uint64_t)operand->term.constant + number);
}

static bool combine(struct machine *machine, uint8_t atom)
{
    if (machine->depth < 2) {
        return false;
    }
    const struct operand *right = &machine->stack[--machine->depth];
    struct operand *left = &machine->stack[machine->depth - 1];
    if (atom != DW_OP_plus && is_bare_word(left) && is_bare_word(right)) {
        *(atom == DW_OP_mul ? &left->term.factor : &left->term.subtrahend) = right->term.word;
        return true;
    }
    if (atom == DW_OP_plus && is_number(left)) {
        const int64_t number = left->term.constant;
        *left = *right;
        add(left, (uint64_t)number);
        return true;
    }
    add(left, atom == DW_OP_plus ? (uint64_t)right->term.constant : -(uint64_t)right->term.constant);
    return atom != DW_OP_mul && is_number(right);
}

static bool operate(struct machine *machine, const Dwarf_Op *operation)
{
    const uint8_t atom = operation->atom;
    struct operand *top = machine->depth > 0 ? &machine->stack[machine->depth - 1] : NULL;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
        return push(machine, (struct operand){.term.constant = atom - DW_OP_lit0});
    }
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
        return push(machine, (struct operand){.term.constant = (int64_t)operation->number});
    }
    if (atom == DW_OP_push_object_address || top == NULL) {
        return atom == DW_OP_push_object_address && push(machine, (struct operand){.is_address = true});
    }
    switch (atom) {
    case DW_OP_dup:
        return push(machine, *top);
    case DW_OP_plus_uconst:
        add(top, operation->number);
        return true;
    case DW_OP_deref:
    case DW_OP_deref_size:
        return dereference(top, atom == DW_OP_deref ? sizeof(void *) : operation->number);
    case DW_OP_plus:
    case DW_OP_minus:
    case DW_OP_mul:
        return combine(machine, atom);
    default:
        return false;
    }
}

static bool is_data_pointer(const struct extent_term *term)
{
    return term->constant == 0 && term->word.size == sizeof(void *) && term->word.offset == 0 &&
           !term->word.is_indirect && has_one_word(term);
}

static bool translate(const Dwarf_Op *operations, size_t count, struct extent_term *term)
{
    enum { BRANCH_SIZE = 3 };
    struct machine machine = {0};
    uint64_t resume_at = 0;
    for (const Dwarf_Op *operation = operations; operation != operations + count; operation++) {
        if (operation->offset < resume_at) {
            continue;
        }
        /* Free Pascal tests the pointer first. Bounds are only read when that is not null, so the branch is taken. */
        if (operation->atom == DW_OP_bra && (int16_t)operation->number > 0 && machine.depth > 0 &&
            is_data_pointer(&machine.stack[machine.depth - 1].term)) {
            machine.depth--;
            resume_at = operation->offset + BRANCH_SIZE + (uint16_t)operation->number;
        } else if (!operate(&machine, operation)) {
            return false;
        }
    }
    if (machine.depth == 0 || machine.stack[machine.depth - 1].is_address) {
        return false;
    }
    *term = machine.stack[machine.depth - 1].term;
    return true;
}

/* Leaves `term` alone if the entry has no such attribute. False if it is neither fixed nor in the object. */
static bool read_term(Dwarf_Die *entry, unsigned name, struct extent_term *term)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    uint64_t number = 0;
    if (dwarf_attr_integrate(entry, name, &attribute) == NULL) {
        return true;
    }
    if (entry_number(entry, name, &number)) {
        *term = (struct extent_term){.constant = (int64_t)number};
    } else if (dwarf_getlocation(&attribute, &operations, &count) != 0 || !translate(operations, count, term)) {
        return false;
    }
    return term->constant >= -LARGEST_BOUND && term->constant <= LARGEST_BOUND;
}

static void read_stride(Dwarf_Die *entry, struct array_description *array, struct extent_term *stride)
{
    uint64_t bits = 0;
    /* An allocatable array is always packed, and gfortran stores a factor of its stride only after the pointer. */
    if (!array->is_allocatable && !read_term(entry, DW_AT_byte_stride, stride)) {
        array->problem = "has a stride that the debug info does not give in a known form";
    }
    if (dwarf_hasattr(entry, DW_AT_bit_stride)) {
        if (!entry_number(entry, DW_AT_bit_stride, &bits) || bits % 8 != 0) {
            array->problem = "is packed into bits";
        }
        stride->constant = (int64_t)(bits / 8);
    }
}

/* The units that dwz makes have no language, and only the index's type then tells that an array counts from 1. */
static int language_of_bounds(Dwarf_Die *subrange)
{
    Dwarf_Die index;
    const int language = entry_language(subrange);
    const char *name = language == -1 && entry_type(subrange, &index) ? dwarf_diename(&index) : NULL;
    return name != NULL && g_str_has_prefix(name, "integer(kind=") ? DW_LANG_Fortran90 : language;
}

static void read_dimension(Dwarf_Die *subrange, struct array_description *array, struct array_dimension *dimension)
{
    Dwarf_Sword usual_lower = 0;
    *dimension = (struct array_dimension){0};
    if (dwarf_default_lower_bound(language_of_bounds(subrange), &usual_lower) == 0) {
        dimension->lower.constant = usual_lower;
    }
    if (!read_term(subrange, DW_AT_lower_bound, &dimension->lower)) {
        array->problem =
            "has a lower bound that is known only while the program runs, and is not stored in a descriptor";
    }
    const bool has_count = dwarf_hasattr(subrange, DW_AT_count);
    const unsigned limit = has_count ? DW_AT_count : DW_AT_upper_bound;
    dimension->has_limit = dwarf_hasattr(subrange, limit);
    dimension->is_open = !dimension->has_limit || !read_term(subrange, limit, &dimension->upper) ||
                         (has_count && dimension->lower.word.size != 0);
    if (has_count && !dimension->is_open) {
        dimension->upper.constant += dimension->lower.constant - 1;
    }
    read_stride(subrange, array, &dimension->stride);
}

static void check_words(struct array_description *array)
{
    for (unsigned i = 0; i < array->rank; i++) {
        const struct array_dimension *dimension = &array->dimensions[i];
        const bool has_words =
            dimension->lower.word.size != 0 || dimension->upper.word.size != 0 || dimension->stride.word.size != 0;
        if (array->has_descriptor ? dimension->is_open || array->rank > EXTENT_MAX_RANK : has_words) {
            array->problem = "has a descriptor of a form that is not known";
        }
    }
}

static void describe_string(Dwarf_Die *type, struct array_description *array)
{
    uint64_t length = 0;
    const bool is_fixed = !dwarf_hasattr(type, DW_AT_string_length) && entry_number(type, DW_AT_byte_size, &length);
    array->rank = 1;
    array->dimensions[0] =
        (struct array_dimension){.lower.constant = 1, .upper.constant = (uint32_t)length, .is_open = !is_fixed};
}

void array_describe(Dwarf_Die *type, struct array_description *array)
{
    uint64_t order = entry_is_fortran(type) ? DW_ORD_col_major : DW_ORD_row_major;
    entry_number(type, DW_AT_ordering, &order);
    /* GNAT describes the elements behind a fat pointer with bounds that count from that pointer. */
    const char *name = dwarf_diename(type);
    const bool is_unconstrained = name != NULL && g_str_has_suffix(name, "___XUA");
    array->element = (Dwarf_Die){0};
    array->rank = 0;
    array->column_major = order == DW_ORD_col_major;
    array->has_descriptor = is_unconstrained || dwarf_hasattr(type, DW_AT_data_location);
    array->is_allocatable = dwarf_hasattr(type, DW_AT_allocated);
    array->problem = NULL;
    struct extent_term data = {.word.size = sizeof(void *)};
    if (!read_term(type, DW_AT_data_location, &data) || !is_data_pointer(&data)) {
        array->problem = "has a descriptor of a form that is not known";
    }
    if (dwarf_tag(type) == DW_TAG_string_type) {
        describe_string(type, array);
        return;
    }
    Dwarf_Die child;
    FOR_EACH_CHILD (child, type) {
        if (dwarf_tag(&child) == DW_TAG_subrange_type && array->rank < ARRAY_MAX_RANK) {
            read_dimension(&child, array, &array->dimensions[array->rank++]);
        } else {
            array->problem = "has a dimension of a form that is not known";
        }
    }
    if (array->rank == 0 || !entry_type(type, &array->element)) {
        array->problem = "has no known dimensions";
        return;
    }
    read_stride(type, array, &array->dimensions[array_by_speed(array, 0)].stride);
    check_words(array);
}

uint64_t array_length(const struct array_description *array, unsigned dimension)
{
    const struct array_dimension *bounds = &array->dimensions[dimension];
    const bool is_fixed = !bounds->is_open && bounds->lower.word.size == 0 && bounds->upper.word.size == 0;
    return is_fixed && bounds->upper.constant >= bounds->lower.constant
               ? (uint64_t)(bounds->upper.constant - bounds->lower.constant) + 1
               : 0;
}

unsigned array_by_speed(const struct array_description *array, unsigned position)
{
    return array->column_major ? position : array->rank - 1 - position;
}
