#include "runtime/watch/alloc_sites.h"

#include "runtime/base/runtime.h"
#include "runtime/objects/classes.h"
#include "runtime/objects/quiet.h"
#include "runtime/unwind/memo.h"
#include "runtime/watch/allocator.h"
#include "runtime/watch/site_answers.h"

#define SEARCH_DEPTH 65536U

static bool has_code_sites;
static uint32_t rest_class; /* the id of the class of the blocks that no site takes, or 0 if those are not watched */

void alloc_sites_add_all(void)
{
    const struct class_meta *class = rest_class == 0 ? class_intern(ORIGIN_ALLOC, 0, "heap", "") : NULL;
    if (class != NULL) {
        rest_class = class->id;
        allocator_add_site();
    }
}

/* A pointer may come to lead to any block, whose allocating stack must be known by then. */
void alloc_sites_add_rest(void)
{
    if (rest_class != 0 || !runtime_has(OPTION_MISUSE) ||
        (runtime_has(OPTION_ALLOC) && !runtime_has(OPTION_POINTERS))) {
        return;
    }
    alloc_sites_add_all();
    quiet_unchosen_class = runtime_has(OPTION_POINTERS) && rest_class != 0 ? meta_by_id(META_CLASS, rest_class) : NULL;
    if (runtime_has(OPTION_ATTACHED)) {
        report(NOTICE_BEHAVIOUR, "Only the blocks that were allocated after Ichnaea attached were checked for misuse.");
    }
}

void alloc_sites_stop(void)
{
    rest_class = 0;
    quiet_unchosen_class = NULL;
}

const struct class_meta *alloc_sites_whole_class(const struct class_meta *part)
{
    return part != NULL ? class_intern(ORIGIN_ALLOC, 0, part->strings, "") : NULL;
}

void alloc_sites_add(const struct plan_item *item)
{
    allocator_require();
    if (item->kind == PLAN_TYPE && !runtime_has(OPTION_TYPES)) {
        report(GAP_NOT_ARMED, "A SPEC names a member of a type that was found only after the program had started, so "
                              "its heap blocks were not watched; name the type with --type.");
        return;
    }
    if (item->kind == PLAN_TYPE && runtime_has(OPTION_ATTACHED)) {
        report(NOTICE_BEHAVIOUR,
               "Only the blocks of that type that were allocated after Ichnaea attached were watched.");
    }
    if (item->kind == PLAN_TYPE) {
        site_answers_add_type(item);
    } else {
        has_code_sites = true;
    }
    allocator_add_site();
}

static const void *search(const struct thread *thread, uintptr_t pc, struct stack_fingerprint *fingerprint)
{
    struct walk walk;
    bool more = walk_start(&walk, &thread->regs, pc, fingerprint);
    for (unsigned depth = 0; more && depth < SEARCH_DEPTH; depth++) {
        if (walk.info->alloc_site != NULL) {
            return walk.info->alloc_site;
        }
        more = walk_to_caller(&walk);
    }
    return NULL;
}

struct block_choice alloc_sites_choose(struct thread *thread, uintptr_t pc, size_t size)
{
    const struct plan_item *site = has_code_sites ? memo_walk(thread, &thread->heap.site_memo, pc, search) : NULL;
    const uint32_t whole = site != NULL ? site->id : 0;
    const struct site_answer *parts = runtime_has(OPTION_TYPES) && (size != 0 || runtime_has(OPTION_MISUSE))
                                          ? site_answers_find(thread, pc, size, whole)
                                          : NULL;
    return (struct block_choice){whole != 0 || parts != NULL ? whole : rest_class, parts};
}

void alloc_sites_inherit(struct block_choice *choice, const struct class_meta *class)
{
    if (class == quiet_unchosen_class && block_is_chosen(*choice)) {
        return;
    }
    const struct site_answer *answer = runtime_has(OPTION_TYPES) ? site_answers_with_class(class->id) : NULL;
    if (answer == NULL) {
        choice->whole = class->id;
    } else if (choice->parts == NULL) {
        choice->parts = answer;
    }
}

static const struct class_meta *quiet_class(struct block_choice choice)
{
    const bool has_parts = choice.parts != NULL && choice.parts->count != 0;
    if (choice.whole != 0 && (choice.whole != rest_class || !has_parts)) {
        return meta_by_id(META_CLASS, choice.whole);
    }
    const struct class_meta *class = has_parts ? meta_by_id(META_CLASS, choice.parts->parts[0].class_id) : NULL;
    return has_parts && choice.parts->parts[0].size != 0 ? alloc_sites_whole_class(class) : class;
}

/* The position has one more than the part's index in its upper half, and the number of the element in its lower. */
bool alloc_sites_next_object(struct block_choice choice, uintptr_t block, size_t size, uint64_t *position,
                             struct object *wanted)
{
    const uint64_t next_part = UINT64_C(1) << 32;
    const uint32_t whole_size = (uint32_t)min_u64(size, OBJECT_MAX_SIZE);
    /* A block of no bytes has nothing to record but its misuse. */
    if (runtime_has(OPTION_MISUSE) || size == 0) {
        if ((*position)++ != 0) {
            return false;
        }
        *wanted = (struct object){.address = block,
                                  .size = size != 0 ? whole_size : 1,
                                  .class = quiet_class(choice),
                                  .state = OBJECT_IS_QUIET,
                                  .traits = size == 0 ? BLOCK_IS_EMPTY : 0};
        return true;
    }
    if (*position == 0) {
        *position = next_part;
        if (choice.whole != 0) {
            *wanted =
                (struct object){.address = block, .size = whole_size, .class = meta_by_id(META_CLASS, choice.whole)};
            return true;
        }
    }
    for (; choice.parts != NULL && *position / next_part <= choice.parts->count;
         *position += next_part - *position % next_part) {
        const struct block_part *part = &choice.parts->parts[*position / next_part - 1];
        const uint32_t element = (uint32_t)*position;
        const uint64_t offset = part->size != 0 ? part->offset + (uint64_t)element * part->stride : 0;
        const bool repeats = part->size != 0 && part->stride != 0 && (part->count == 0 || element < part->count);
        if ((element == 0 || repeats) && offset < size) {
            *wanted =
                (struct object){.address = block + offset,
                                .size = part->size != 0 ? (uint32_t)min_u64(part->size, size - offset) : whole_size,
                                .class = meta_by_id(META_CLASS, part->class_id)};
            (*position)++;
            return true;
        }
    }
    return false;
}
