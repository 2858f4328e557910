#include "hunt/origin.h"

#define LOWEST_POINTER (UINT64_C(1) << 22)
#define USER_SPACE_END (UINT64_C(1) << 47)
#define MOST_VISITS (1U << 23)

bool could_be_pointer(uint64_t bits)
{
    return bits >= LOWEST_POINTER && bits < USER_SPACE_END;
}

static bool may_be(const struct origin *origin, uint64_t bits, unsigned size)
{
    return ((origin->bits ^ bits) & bytes_mask(MIN(size, origin->known))) == 0;
}

/* The part whose value follows from the whole's, which becomes that value. NULL if there is none. */
static struct origin *part_to_learn(struct origin *origin, uint64_t *bits, unsigned size)
{
    struct origin *left = origin->left;
    struct origin *right = origin->right;
    switch (origin->kind) {
    case FROM_CHOICE:
        if (may_be(left, *bits, size) == may_be(right, *bits, size)) {
            return NULL;
        }
        origin->kind = FROM_PART;
        origin->left = may_be(left, *bits, size) ? left : right;
        origin->right = NULL;
        return origin->left;
    case FROM_FRAME:
    case FROM_PART:
        return origin->shift == 0 ? left : NULL;
    case FROM_LOAD:
        return right;
    case FROM_SUM:
    case FROM_DIFFERENCE:
        if (right->known >= size) {
            *bits = origin->kind == FROM_SUM ? *bits - right->bits : *bits + right->bits;
            return left;
        }
        *bits = origin->kind == FROM_SUM ? *bits - left->bits : left->bits - *bits;
        return left->known >= size ? right : NULL;
    default:
        return NULL;
    }
}

bool origin_learn(struct origin *origin, uint64_t bits, unsigned size)
{
    if (!may_be(origin, bits, size)) {
        return false;
    }
    while (origin != NULL && origin->known < size && may_be(origin, bits, size)) {
        origin->bits = bits & bytes_mask(size);
        origin->known = (uint8_t)size;
        size = MIN(size, origin->size);
        origin = part_to_learn(origin, &bits, size);
    }
    return true;
}

static bool equal_within(const struct origin *first, const struct origin *second, unsigned depth)
{
    if (first == second || first == NULL || second == NULL || depth == 0) {
        return first == second;
    }
    return first->kind == second->kind && first->site == second->site && first->known == second->known &&
           first->bits == second->bits && first->shift == second->shift &&
           equal_within(first->left, second->left, depth - 1) && equal_within(first->right, second->right, depth - 1);
}

bool origin_equal(const struct origin *first, const struct origin *second)
{
    enum { DEEPEST = 8 };
    return equal_within(first, second, DEEPEST);
}

struct origin *origin_past_copies(struct origin *origin)
{
    while (origin != NULL && (origin->kind == FROM_PART || (origin->kind == FROM_LOAD && origin->right != NULL))) {
        origin = origin->kind == FROM_PART ? origin->left : origin->right;
    }
    return origin;
}

struct offset {
    int64_t amount;
    bool is_repeated;
};

struct expansion {
    struct sum *sum;
    enum spills spills;
    const struct code_site *site; /* that made the whole */
    GArray *pending;              /* struct term */
    GHashTable *offsets;          /* from the site that adds one to a struct offset */
};

/* Where there are too many terms, those that may be the pointer are kept. */
static void add_term(struct sum *sum, struct term term)
{
    for (unsigned i = 0; i < sum->count; i++) {
        if (sum->terms[i].origin == term.origin) {
            sum->terms[i].factor = (int64_t)((uint64_t)sum->terms[i].factor + (uint64_t)term.factor);
            sum->terms[i] = sum->terms[i].factor != 0 ? sum->terms[i] : sum->terms[--sum->count];
            return;
        }
    }
    const bool is_small = term.origin->kind != FROM_UNKNOWN && !could_be_pointer(term.origin->bits);
    if (sum->count < (is_small ? SUM_TERMS / 2 : SUM_TERMS)) {
        sum->terms[sum->count++] = term;
    } else {
        sum->is_stepped = true;
    }
}

static void add_offset(const struct expansion *expansion, struct term term)
{
    struct offset *known = g_hash_table_lookup(expansion->offsets, term.origin->site);
    const struct offset offset = {(int64_t)(term.origin->bits * (uint64_t)term.factor), false};
    if (known != NULL) {
        known->is_repeated = true;
    } else {
        g_hash_table_insert(expansion->offsets, (void *)term.origin->site, g_memdup2(&offset, sizeof offset));
    }
}

static void postpone(const struct expansion *expansion, struct origin *origin, int64_t factor, uint64_t multiple)
{
    const struct term term = {origin, (int64_t)((uint64_t)factor * multiple)};
    g_array_append_val(expansion->pending, term);
}

/* A constant that is added to a number just before an access may be a member's offset. Elsewhere it is not. */
static bool is_part_of_index(const struct expansion *expansion, const struct origin *sum)
{
    enum { NEAR_CODE = 40 };
    const struct code_site *access = expansion->site;
    return expansion->spills == SPILLS_ARE_PASSED && sum->right->is_operand && origin_is_known(sum) &&
           !could_be_pointer(sum->bits) && access != NULL &&
           (sum->site->module != access->module ||
            access->operation.address - sum->site->operation.address > NEAR_CODE || sum->size < WORD_BYTES);
}

static void expand(const struct expansion *expansion, struct term term)
{
    struct origin *origin = term.origin;
    struct sum *sum = expansion->sum;
    const enum origin_kind kind = origin->kind;
    if (kind == FROM_CONSTANT && origin->is_operand) {
        add_offset(expansion, term);
    } else if (kind == FROM_SUM || kind == FROM_DIFFERENCE) {
        if (is_part_of_index(expansion, origin)) {
            add_term(sum, (struct term){origin->right, kind == FROM_SUM ? term.factor : -term.factor});
        } else {
            postpone(expansion, origin->right, term.factor, kind == FROM_SUM ? 1 : UINT64_MAX);
        }
        postpone(expansion, origin->left, term.factor, 1);
    } else if (kind == FROM_PRODUCT && origin->right->kind == FROM_CONSTANT && origin_is_known(origin->right)) {
        postpone(expansion, origin->left, term.factor, origin->right->bits);
    } else if (kind == FROM_ROUNDING) {
        sum->is_stepped = true;
        postpone(expansion, origin->left, term.factor, 1);
    } else if (kind == FROM_PART && origin->shift == 0) {
        postpone(expansion, origin->left, term.factor, 1);
    } else if (kind == FROM_LOAD && origin->right != NULL && expansion->spills == SPILLS_ARE_PASSED) {
        postpone(expansion, origin->right, term.factor, 1);
    } else {
        add_term(sum, term);
    }
}

void origin_to_sum(struct origin *origin, enum spills spills, struct sum *sum)
{
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(struct term));
    g_autoptr(GHashTable) offsets = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const struct expansion expansion = {sum, spills, origin->site, pending, offsets};
    *sum = (struct sum){0};
    postpone(&expansion, origin, 1, 1);
    for (unsigned visits = 0; pending->len != 0; visits++) {
        const struct term term = g_array_index(pending, struct term, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        if (visits == MOST_VISITS) {
            *sum = (struct sum){.terms = {{origin, 1}}, .count = 1, .is_stepped = true};
            return;
        }
        expand(&expansion, term);
    }
    GHashTableIter iterator;
    void *value = NULL;
    for (g_hash_table_iter_init(&iterator, offsets); g_hash_table_iter_next(&iterator, NULL, &value);) {
        const struct offset *offset = value;
        sum->is_stepped |= offset->is_repeated;
        sum->offset = (int64_t)((uint64_t)sum->offset + (offset->is_repeated ? 0 : (uint64_t)offset->amount));
    }
}

bool origin_is_open(struct origin *origin, enum spills spills)
{
    struct sum sum;
    origin_to_sum(origin, spills, &sum);
    for (unsigned i = 0; i < sum.count; i++) {
        const struct origin *term = sum.terms[i].origin;
        const bool is_spill = term->kind == FROM_LOAD && term->site->operation.has_memory &&
                              (term->site->operation.memory.base & ~1U) == CODE_RSP;
        const bool is_restored =
            term->kind == FROM_LOAD && term->site->operation.kind == OPERATION_POP && term->right == NULL;
        if (term->kind == FROM_UNKNOWN || term->kind == FROM_CHOICE || is_restored ||
            (spills == SPILLS_ARE_PASSED && sum.is_stepped && is_spill && could_be_pointer(term->bits))) {
            return true;
        }
    }
    return false;
}
