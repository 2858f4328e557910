#include "trace/replay/raw_point.h"

#include "base/packing.h"
#include "symbols/abi.h"

/* The words that one record has of each area. */
struct logged_words {
    const uint64_t *integers; /* the record's own, which come before its extra ones */
    size_t integer_count;
    struct cursor extra[AREA_COUNT];
};

void raw_point_set_prototype(struct raw_point *raw, const struct prototype *prototype, struct type_loader *types)
{
    struct arena *arena = types->table.arena;
    const guint declared = prototype->parameters->len;
    struct parameter *parameters = ARENA_NEW(arena, struct parameter, declared);
    struct word_source sources[EVENT_MAX_ARGS];
    uint32_t words = 0;
    uint32_t count = 0;
    for (; count < declared; count++) {
        const struct placed_value *value = &g_array_index(prototype->parameters, struct placed_value, count);
        const struct type *type = type_loader_load_passed(types, prototype->file, value);
        if (words + type_word_count(type) > EVENT_MAX_ARGS) {
            break;
        }
        parameters[count] = (struct parameter){arena_string(arena, value->name), type};
        memcpy(sources + words, value->words, type_word_count(type) * sizeof *sources);
        words += type_word_count(type);
    }
    raw->sources = memcpy(ARENA_NEW(arena, struct word_source, words + 1), sources, words * sizeof *sources);
    raw->point.parameters = parameters;
    raw->point.parameter_count = count;
    raw->point.has_prototype = count == declared && !prototype->is_variadic;
    if (count == declared && words + prototype->spare_registers <= EVENT_MAX_ARGS) {
        raw->spare_registers = prototype->spare_registers;
    }
    if (prototype->result.type.cu != NULL) {
        raw->point.result = type_loader_load_passed(types, prototype->file, &prototype->result);
        memcpy(raw->result, prototype->result.words, sizeof raw->result);
    }
}

void raw_point_set_floats(struct raw_point *raw, const struct point_meta *meta, struct type_loader *types)
{
    const unsigned floats = (unsigned)meta->float_args | meta->double_args;
    if (floats == 0) {
        return;
    }
    const uint32_t count = g_bit_storage(floats);
    struct parameter *parameters = ARENA_NEW(types->table.arena, struct parameter, count);
    for (uint32_t i = 0; i < count; i++) {
        if (floats >> i & 1) {
            parameters[i].type = type_loader_float(types, meta->float_args >> i & 1 ? sizeof(float) : sizeof(double));
        }
    }
    raw->point.parameters = parameters;
    raw->point.parameter_count = count;
}

static struct logged_words find_words(const uint64_t *integers, size_t integer_count, struct cursor tail)
{
    struct logged_words logged = {.integers = integers, .integer_count = integer_count};
    const struct extra_words *extra = (const void *)cursor_bytes(&tail, sizeof *extra);
    for (size_t area = 0; area < AREA_COUNT; area++) {
        const size_t size = extra != NULL ? extra->counts[area] * sizeof(uint64_t) : 0;
        const uint8_t *bytes = cursor_bytes(&tail, size);
        logged.extra[area] = cursor_over(bytes, bytes != NULL ? size : 0);
    }
    return logged;
}

static bool read_word(const struct logged_words *logged, const struct word_source *source, uint64_t *word)
{
    *word = source->origin == WORD_CONSTANT ? source->number : 0;
    if (source->origin != WORD_IN_AREA) {
        return source->origin == WORD_CONSTANT;
    }
    const size_t own = source->area == AREA_INTEGER ? logged->integer_count : 0;
    const struct cursor *extra = &logged->extra[source->area];
    if (source->number < own) {
        *word = logged->integers[source->number];
    } else if (source->number - own < cursor_left(extra) / sizeof *word) {
        memcpy(word, extra->at + (source->number - own) * sizeof *word, sizeof *word);
    } else {
        return false;
    }
    return true;
}

/* The unused high bits of a value's last word are arbitrary, so the value is extended over them. */
static void append_value(struct event_detail *detail, const struct logged_words *logged, const struct type *type,
                         const struct word_source *sources)
{
    for (uint32_t i = 0; i < type_word_count(type); i++) {
        const bool known = read_word(logged, &sources[i], &detail->args[detail->arg_count]);
        detail->unreadable_args |= (uint32_t)!known << detail->arg_count++;
    }
    uint64_t *last = &detail->args[detail->arg_count - 1];
    if (type->size % sizeof *last != 0) {
        *last = extend_bits(*last, 8 * (type->size % sizeof *last), type->is_signed);
    }
}

void raw_point_read_arguments(const struct raw_point *raw, const struct call_record *record, struct cursor tail,
                              struct event_detail *detail)
{
    const struct logged_words logged = find_words(record->args, G_N_ELEMENTS(record->args), tail);
    for (uint32_t i = 0; raw->sources != NULL && i < raw->point.parameter_count; i++) {
        append_value(detail, &logged, raw->point.parameters[i].type, raw->sources + detail->arg_count);
    }
    const unsigned spare = raw->sources != NULL ? raw->spare_registers : ABI_INTEGER_REGISTERS;
    for (unsigned i = ABI_INTEGER_REGISTERS - spare; i < ABI_INTEGER_REGISTERS; i++) {
        detail->args[detail->arg_count++] = record->args[i];
    }
}

void raw_point_read_result(const struct raw_point *raw, const struct return_record *record, struct cursor tail,
                           struct event_detail *detail)
{
    const struct type *type = raw->point.result;
    detail->result = (int64_t)record->result;
    if (type == NULL) {
        return;
    }
    const struct logged_words logged = find_words(&record->result, 1, tail);
    append_value(detail, &logged, type, raw->result);
    if (!type_is_integer(type)) {
        detail->result = 0;
    } else if (detail->unreadable_args == 0) {
        detail->result = (int64_t)detail->args[0];
        detail->arg_count = 0;
    }
}
