#include "print/progression.h"

#include "base/packing.h"
#include "format/fnv.h"
#include "print/value.h"

#include <float.h>
#include <math.h>

struct sampling {
    struct event_samples *samples;
    const struct event *access;
};

static bool counts_in_steps(enum type_kind kind)
{
    return kind == TYPE_SIGNED || kind == TYPE_UNSIGNED || kind == TYPE_CHAR || kind == TYPE_POINTER ||
           kind == TYPE_OPAQUE;
}

bool leaf_is_integer(const struct leaf *leaf, bool *is_signed)
{
    *is_signed = leaf->type != NULL && (leaf->type->kind == TYPE_SIGNED || leaf->type->is_signed);
    const bool is_one_byte = leaf->size == 1 && leaf->type != NULL && type_is_byte_array(leaf->type);
    return (counts_in_steps(leaf_kind(leaf)) || is_one_byte) && leaf->bit_size == 0 && leaf->size != 0 &&
           leaf->size <= sizeof(uint64_t);
}

/* FNV-1a, since the 32 bits of GLib's hashes would collide in a long trace. */
static uint64_t digest_of(const uint8_t *bytes, size_t size)
{
    uint64_t digest = FNV_START;
    for (size_t i = 0; i < size; i++) {
        digest = fnv_add_byte(digest, bytes[i]);
    }
    return digest;
}

static struct sample sample_of_bytes(const uint8_t *before, const uint8_t *after, size_t size)
{
    return (struct sample){digest_of(before, size), digest_of(after, size), SAMPLE_DIGEST};
}

static long double integer_at(const uint8_t *bytes, uint32_t size, bool is_signed)
{
    const uint64_t value = extend_bits(load_small(bytes, size), 8 * size, is_signed);
    return is_signed ? (long double)(int64_t)value : (long double)value;
}

struct sample sample_of(const struct leaf_values *values)
{
    const struct leaf *leaf = &values->part;
    bool is_signed = false;
    if (leaf_is_integer(leaf, &is_signed)) {
        return (struct sample){integer_at(values->before, leaf->size, is_signed),
                               integer_at(values->after, leaf->size, is_signed), SAMPLE_INTEGER};
    }
    double before = 0;
    double after = 0;
    const bool is_float = leaf_kind(leaf) == TYPE_FLOAT;
    if ((!is_float && leaf->bit_size == 0) || !value_as_number(leaf, values->before, &before) ||
        !value_as_number(leaf, values->after, &after) || !isfinite(before) || !isfinite(after)) {
        return sample_of_bytes(values->before, values->after, leaf->size);
    }
    if (is_float) {
        return (struct sample){before, after, leaf->size == sizeof(float) ? SAMPLE_FLOAT : SAMPLE_DOUBLE};
    }
    return (struct sample){before, after, counts_in_steps(leaf_kind(leaf)) ? SAMPLE_INTEGER : SAMPLE_DIGEST};
}

static bool add_sample(const struct leaf *leaf, void *context)
{
    const struct sampling *sampling = context;
    struct event_samples *samples = sampling->samples;
    struct leaf_values values;
    if (samples->count == EVENT_MAX_SAMPLES || !leaf_values_init(&values, leaf, sampling->access)) {
        return false;
    }
    samples->of[samples->count++] = sample_of(&values);
    return true;
}

void event_samples_init(struct event_samples *samples, const struct event *access)
{
    struct sampling sampling = {samples, access};
    samples->count = 0;
    if (access->kept != 0 && (!event_visit_leaves(access, VIEW_PLAIN, add_sample, &sampling) || samples->count == 0)) {
        samples->count = 1;
        samples->of[0] = sample_of_bytes(access->before, access->after, access->kept);
    }
}

static bool number_follows(enum sample_kind kind, long double first, long double second, long double third)
{
    enum { ROUNDINGS = 4, LEAST_STEP_TO_ERROR = 100 };
    if (kind == SAMPLE_DIGEST) {
        return first == second && second == third;
    }
    const long double step = second - first;
    const long double error = fabsl(third - second - step);
    const long double epsilon = kind == SAMPLE_FLOAT ? FLT_EPSILON : kind == SAMPLE_DOUBLE ? DBL_EPSILON : 0;
    /* Rounding errors are allowed, but only while they are small beside the step. */
    return error <= ROUNDINGS * epsilon * MAX(fabsl(first), fabsl(third)) && error * LEAST_STEP_TO_ERROR <= fabsl(step);
}

bool sample_follows(const struct sample *first, const struct sample *second, const struct sample *third)
{
    return first->kind == third->kind && second->kind == third->kind &&
           number_follows(third->kind, first->before, second->before, third->before) &&
           number_follows(third->kind, first->after, second->after, third->after);
}

bool event_samples_follow(const struct event_samples *first, const struct event_samples *second,
                          const struct event_samples *third)
{
    bool follows = first->count == third->count && second->count == third->count;
    for (unsigned i = 0; follows && i < third->count; i++) {
        follows = sample_follows(&first->of[i], &second->of[i], &third->of[i]);
    }
    return follows;
}
