/* The memo of walks, over a made-up stack in which each word says where the next one is. */
#include "runtime/harness.h"

#include "runtime/base/table.h"
#include "runtime/unwind/memo.h"

enum { STACK_WORDS = 4096, PC = 0x1000 };

static uint64_t stack[STACK_WORDS];
static size_t depth;
static unsigned walks;

bool program_find_words(struct expected_word *words, size_t count)
{
    (void)words;
    (void)count;
    fail_msg("a word that can be read was taken for a fault");
    return false;
}

/* The result is a hash of all that was read. */
static const void *walk_stack(const struct thread *thread, uintptr_t pc, struct stack_fingerprint *fingerprint)
{
    uint64_t hash = hash_mix(pc, thread->regs.gpr[RSP]);
    for (size_t level = 0, at = 0; level < depth; level++, at += 1 + stack[at] % 2) {
        hash = hash_mix(hash, stack[at] + 1);
        if (fingerprint != NULL && fingerprint->count < FINGERPRINT_WORDS) {
            fingerprint->words[fingerprint->count++] = (struct expected_word){(uintptr_t)&stack[at], stack[at]};
        } else {
            fingerprint_spoil(fingerprint);
        }
    }
    walks += fingerprint != NULL;
    return (const void *)hash;
}

/* Lays out the stack of that number, and says whether the memo had to walk it. */
static bool visit(struct walk_memo *memo, uint64_t number)
{
    struct thread *thread = thread_self();
    thread->regs.gpr[RSP] = number % 3;
    uint64_t digits = number / 3;
    for (size_t level = 0, at = 0; level < depth; level++, at += 1 + stack[at] % 2, digits /= 4) {
        stack[at] = digits % 4;
    }
    const unsigned before = walks;
    assert_ptr_equal(memo_walk(thread, memo, PC, walk_stack), walk_stack(thread, PC, NULL));
    return walks != before;
}

static unsigned visit_all(struct walk_memo *memo, unsigned count)
{
    unsigned walked = 0;
    for (unsigned number = 0; number < count; number++) {
        walked += visit(memo, number);
    }
    return walked;
}

static void a_stack_is_walked_no_more_once_the_memo_has_grown(void **state)
{
    (void)state;
    enum { STACKS = 5000 };
    struct walk_memo memo = {0};
    depth = 12;
    assert_int_equal(visit_all(&memo, STACKS), STACKS);
    visit_all(&memo, STACKS);
    assert_int_equal(visit_all(&memo, STACKS), 0);
    memo_generation++;
    assert_int_equal(visit_all(&memo, STACKS), STACKS);
}

static void more_stacks_than_it_can_hold_get_their_own_results(void **state)
{
    (void)state;
    struct walk_memo memo = {0};
    depth = 20;
    for (unsigned i = 0; i < 200000; i++) {
        const uint64_t number = random_below(UINT64_C(1) << 40);
        visit(&memo, number);
        assert_false(visit(&memo, number));
    }
}

static void the_longest_fingerprint_is_kept_and_a_longer_one_is_not(void **state)
{
    (void)state;
    for (depth = FINGERPRINT_WORDS; depth <= FINGERPRINT_WORDS + 1; depth++) {
        struct walk_memo memo = {0};
        for (unsigned number = 0; number < 100; number++) {
            visit(&memo, number);
            assert_int_equal(visit(&memo, number), depth > FINGERPRINT_WORDS);
        }
    }
}

static void results_are_right_without_memory(void **state)
{
    (void)state;
    struct walk_memo small = {0};
    struct walk_memo none = {0};
    depth = 12;
    visit(&small, 0);
    mappings_refuse();
    visit_all(&small, 1000);
    visit_all(&none, 10);
    mappings_allow();
    assert_false(visit(&small, 999));
    assert_true(visit(&none, 9));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stack_is_walked_no_more_once_the_memo_has_grown),
        cmocka_unit_test(more_stacks_than_it_can_hold_get_their_own_results),
        cmocka_unit_test(the_longest_fingerprint_is_kept_and_a_longer_one_is_not),
        cmocka_unit_test(results_are_right_without_memory),
    };
    return cmocka_run_group_tests(tests, harness_setup, NULL);
}
