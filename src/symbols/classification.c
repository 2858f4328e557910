#include "symbols/classification.h"

#include "symbols/members.h"

#include <string.h>

#define EIGHTBYTE 8U
#define LARGEST_IN_REGISTERS 16U

struct classifier {
    struct module_file *file;
    struct classification result;
    unsigned scalars;
    unsigned steps_left;
    bool has_wide_vector;
    bool is_misaligned;
    bool is_unknown;
};

static enum abi_class merge(enum abi_class known, enum abi_class added)
{
    if (known == added || known == ABI_NO_CLASS) {
        return added;
    }
    if (known == ABI_MEMORY) {
        return ABI_MEMORY;
    }
    if (known == ABI_INTEGER || added == ABI_INTEGER) {
        return ABI_INTEGER;
    }
    return known >= ABI_X87 || added >= ABI_X87 ? ABI_MEMORY : ABI_SSE;
}

static void add_bytes(struct classifier *classifier, uint64_t offset, uint64_t size, enum abi_class first,
                      enum abi_class rest)
{
    classifier->scalars++;
    for (uint64_t word = offset / EIGHTBYTE; word < 2 && word * EIGHTBYTE < offset + size; word++) {
        classifier->result.classes[word] =
            merge(classifier->result.classes[word], word == offset / EIGHTBYTE ? first : rest);
    }
}

/* Each of these returns the alignment of what it adds. */

static uint64_t add_base(struct classifier *classifier, Dwarf_Die *type, uint64_t offset, uint64_t size)
{
    uint64_t encoding = 0;
    entry_number(type, DW_AT_encoding, &encoding);
    const char *name = dwarf_diename(type);
    const bool is_quadruple = encoding == DW_ATE_decimal_float || (name != NULL && strstr(name, "128") != NULL);
    if (encoding == DW_ATE_complex_float) {
        add_bytes(classifier, offset, size, ABI_SSE, ABI_SSE);
    } else if (encoding != DW_ATE_float && encoding != DW_ATE_decimal_float) {
        add_bytes(classifier, offset, size, ABI_INTEGER, ABI_INTEGER);
    } else if (size <= EIGHTBYTE || is_quadruple) {
        add_bytes(classifier, offset, size, ABI_SSE, ABI_SSEUP);
    } else {
        add_bytes(classifier, offset, size, ABI_X87, ABI_X87UP);
    }
    /* Compilers mark complex integers with DW_ATE_lo_user. */
    return encoding == DW_ATE_complex_float || encoding == DW_ATE_lo_user ? size / 2 : size;
}

static uint64_t add_vector(struct classifier *classifier, Dwarf_Die *type, uint64_t offset, uint64_t size)
{
    uint64_t length = 0;
    array_dimension(type, 0, &length);
    /* Compilers disagree about vectors that are under 8 bytes, or whose length is 1 or not a power of two. */
    classifier->is_unknown |= size < EIGHTBYTE || length < 2 || (length & (length - 1)) != 0;
    classifier->has_wide_vector |= size > LARGEST_IN_REGISTERS;
    add_bytes(classifier, offset, size, ABI_SSE, ABI_SSEUP);
    return size;
}

static uint64_t add_type(struct classifier *classifier, Dwarf_Die *type, uint64_t offset, int depth);

static uint64_t add_elements(struct classifier *classifier, Dwarf_Die *array, uint64_t offset, uint64_t size, int depth)
{
    Dwarf_Die element;
    if (!entry_type(array, &element)) {
        classifier->is_unknown = true;
        return 1;
    }
    const uint64_t stride = type_size(classifier->file, &element, 0);
    uint64_t alignment = 1;
    /* Compilers disagree about a small struct that ends in a flexible array. */
    classifier->is_unknown |= size == 0 && classifier->result.size <= LARGEST_IN_REGISTERS;
    for (uint64_t at = 0; stride != 0 && at < MIN(size, LARGEST_IN_REGISTERS); at += stride) {
        alignment = add_type(classifier, &element, offset + at, depth + 1);
    }
    return alignment;
}

static uint64_t add_members(struct classifier *classifier, Dwarf_Die *type, uint64_t offset, uint64_t size, int depth)
{
    uint64_t alignment = 1;
    bool is_packed = false;
    Dwarf_Die child;
    FOR_EACH_CHILD (child, type) {
        Dwarf_Die part;
        if (!entry_is_part(&child) || !entry_type(&child, &part)) {
            continue;
        }
        struct member member = {0};
        member_add_position(classifier->file, &child, &member);
        const uint64_t start = member.bit_position / 8;
        if (member.bit_size != 0) {
            add_bytes(classifier, offset + start, (member.bit_position % 8 + member.bit_size + 7) / 8, ABI_INTEGER,
                      ABI_INTEGER);
            continue;
        }
        uint64_t wanted = add_type(classifier, &part, offset + start, depth + 1);
        entry_number(&child, DW_AT_alignment, &wanted);
        is_packed |= wanted == 0 || start % wanted != 0 || size % wanted != 0;
        alignment = MAX(alignment, wanted);
    }
    alignment = is_packed ? 1 : alignment;
    entry_number(type, DW_AT_alignment, &alignment);
    return alignment;
}

/* Debug info gives no size for a pointer to a member, nor for nullptr_t. */
static uint64_t size_of(struct module_file *file, Dwarf_Die *resolved)
{
    Dwarf_Die target;
    if (dwarf_tag(resolved) == DW_TAG_ptr_to_member_type) {
        const bool to_function = entry_type(resolved, &target) && entry_peel(&target, &target) &&
                                 dwarf_tag(&target) == DW_TAG_subroutine_type;
        return to_function ? 2 * EIGHTBYTE : EIGHTBYTE;
    }
    return dwarf_tag(resolved) == DW_TAG_unspecified_type ? EIGHTBYTE : type_size(file, resolved, 0);
}

static uint64_t add_type(struct classifier *classifier, Dwarf_Die *type, uint64_t offset, int depth)
{
    Dwarf_Die resolved;
    if (depth == ENTRY_MAX_DEPTH || classifier->steps_left == 0 || !type_resolve(classifier->file, type, &resolved) ||
        (type_has_members(&resolved) && dwarf_hasattr(&resolved, DW_AT_declaration))) {
        classifier->is_unknown = true;
        return 1;
    }
    classifier->steps_left--;
    const int tag = dwarf_tag(&resolved);
    const uint64_t size = size_of(classifier->file, &resolved);
    if (type_has_members(&resolved)) {
        return add_members(classifier, &resolved, offset, size, depth);
    }
    if (tag == DW_TAG_array_type && !dwarf_hasattr(&resolved, DW_AT_GNU_vector)) {
        return add_elements(classifier, &resolved, offset, size, depth);
    }
    uint64_t alignment = tag == DW_TAG_ptr_to_member_type ? EIGHTBYTE : size;
    if (tag == DW_TAG_base_type) {
        alignment = add_base(classifier, &resolved, offset, size);
    } else if (tag == DW_TAG_array_type) {
        alignment = add_vector(classifier, &resolved, offset, size);
    } else {
        add_bytes(classifier, offset, size, ABI_INTEGER, ABI_INTEGER);
    }
    classifier->is_unknown |= alignment == 0;
    alignment = MAX(alignment, 1);
    classifier->is_misaligned |= offset % alignment != 0;
    return alignment;
}

static enum passing decide_passing(struct classifier *classifier, Dwarf_Die *resolved)
{
    enum abi_class *classes = classifier->result.classes;
    const uint64_t size = classifier->result.size;
    /* gcc leaves out the members of a transparent union, which is passed as the pointer that it starts with. */
    if (dwarf_tag(resolved) == DW_TAG_union_type && classifier->scalars == 0 && size == EIGHTBYTE) {
        classes[0] = ABI_INTEGER;
        return PASS_BY_CLASSES;
    }
    if (classifier->is_unknown || (classifier->scalars == 0 && size > LARGEST_IN_REGISTERS)) {
        return PASS_UNKNOWN;
    }
    if (size > LARGEST_IN_REGISTERS && dwarf_tag(resolved) == DW_TAG_base_type) {
        const char *name = dwarf_diename(resolved);
        return name != NULL && strstr(name, "128") != NULL ? PASS_IN_MEMORY : PASS_COMPLEX_X87;
    }
    if (classifier->has_wide_vector && size == classifier->result.alignment) {
        return PASS_WIDE_VECTOR;
    }
    if (size > LARGEST_IN_REGISTERS || classifier->is_misaligned || classes[0] == ABI_MEMORY ||
        classes[1] == ABI_MEMORY || (classes[1] == ABI_X87UP && classes[0] != ABI_X87)) {
        return PASS_IN_MEMORY;
    }
    classes[1] = classes[1] == ABI_SSEUP && classes[0] != ABI_SSE ? ABI_SSE : classes[1];
    return PASS_BY_CLASSES;
}

struct classification type_classify(struct module_file *file, Dwarf_Die *type)
{
    enum { STEPS = 100000 };
    struct classifier classifier = {.file = file, .result.passing = PASS_UNKNOWN, .steps_left = STEPS};
    Dwarf_Die resolved;
    if (type_resolve(file, type, &resolved)) {
        classifier.result.size = size_of(file, &resolved);
        classifier.result.alignment = add_type(&classifier, &resolved, 0, 0);
        classifier.result.passing = decide_passing(&classifier, &resolved);
    }
    return classifier.result;
}
