/* A replay that begins while the trace is being written misses no record, and misreads none. */
#include "format/writer.h"
#include "trace/store/conversion.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

enum { CAPACITY = 1 << 20, LABEL_SIZE = 8 };

struct fixture {
    struct trace_header *header;
    struct trace *trace;
    struct replay *replay;
    GString *labels;
};

static void keep_label(void *labels, const struct event *event)
{
    g_string_append(labels, event->detail->name);
}

static int set_up(void **state)
{
    struct fixture *fixture = *state = g_new0(struct fixture, 1);
    const int descriptor = open_anonymous_file(NULL);
    assert_int_equal(ftruncate(descriptor, CAPACITY), 0);
    fixture->header = mmap(NULL, CAPACITY, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    assert_true(trace_init(fixture->header, CAPACITY, &(struct trace_config){0}));
    struct byte_source source;
    byte_source_from_descriptor(&source, descriptor);
    fixture->trace = trace_create();
    fixture->labels = g_string_new(NULL);
    fixture->replay = replay_create(fixture->trace, &source, REPLAY_ONGOING, keep_label, fixture->labels);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    replay_destroy(fixture->replay);
    trace_close(fixture->trace);
    g_string_free(fixture->labels, TRUE);
    munmap(fixture->header, CAPACITY);
    g_free(fixture);
    return 0;
}

static struct chunk *new_chunk(const struct fixture *fixture)
{
    return trace_claim_chunk(fixture->header, CHUNK_EVENTS, 1);
}

static void mark(struct chunk *chunk, const char *label, uint64_t ticks)
{
    struct mark_record *record = (void *)((char *)(chunk + 1) + chunk->length);
    record->timed = (struct timed_record){.head = RECORD_HEAD(RECORD_MARK, sizeof *record + LABEL_SIZE), .time = ticks};
    g_strlcpy(record->label, label, LABEL_SIZE);
    chunk->length += sizeof *record + LABEL_SIZE;
}

static uint64_t now(void)
{
    g_usleep(100);
    const uint64_t ticks = trace_host_clock().ticks;
    g_usleep(100);
    return ticks;
}

static void advance(const struct fixture *fixture)
{
    replay_advance(fixture->replay, trace_host_clock().ticks, UINT64_MAX);
}

static struct process_meta *publish_process(const struct fixture *fixture, enum process_state state)
{
    struct process_meta *process = trace_begin_meta(fixture->header, sizeof *process);
    process->state = state;
    trace_publish_meta(process, META_PROCESS);
    return process;
}

static void each_record_comes_once_and_in_order(void **state)
{
    const struct fixture *fixture = *state;
    publish_process(fixture, PROCESS_EXITED);
    struct chunk *first = new_chunk(fixture);
    mark(first, "a", now());
    advance(fixture);
    assert_string_equal(fixture->labels->str, "a");
    mark(new_chunk(fixture), "b", now());
    mark(first, "c", now());
    advance(fixture);
    mark(first, "d", now());
    replay_run(fixture->replay);
    assert_string_equal(fixture->labels->str, "abcd");
    assert_true(trace_summary(fixture->trace)->complete);
    assert_false(trace_summary(fixture->trace)->running);
}

static void a_late_record_follows_those_that_overtook_it(void **state)
{
    const struct fixture *fixture = *state;
    struct chunk *slow = new_chunk(fixture);
    mark(slow, "a", now());
    const uint64_t descheduled_at = now();
    mark(new_chunk(fixture), "c", now());
    advance(fixture);
    mark(slow, "b", descheduled_at);
    replay_run(fixture->replay);
    assert_string_equal(fixture->labels->str, "acb");
}

static void it_passes_a_chunk_that_is_being_claimed_and_comes_back(void **state)
{
    const struct fixture *fixture = *state;
    struct chunk *first = new_chunk(fixture);
    struct chunk *slow = new_chunk(fixture);
    slow->magic = 0;
    mark(new_chunk(fixture), "a", now());
    mark(first, "b", now());
    advance(fixture);
    assert_string_equal(fixture->labels->str, "ab");
    slow->magic = CHUNK_MAGIC;
    mark(slow, "c", now());
    mark(first, "d", now());
    advance(fixture);
    assert_string_equal(fixture->labels->str, "abcd");
}

static void a_loss_makes_it_incomplete(void **state)
{
    const struct fixture *fixture = *state;
    publish_process(fixture, PROCESS_EXITED);
    mark(new_chunk(fixture), "a", now());
    advance(fixture);
    fixture->header->dropped = 1;
    replay_run(fixture->replay);
    assert_false(trace_summary(fixture->trace)->complete);
}

static void a_process_has_its_final_state(void **state)
{
    const struct fixture *fixture = *state;
    struct process_meta *process = publish_process(fixture, PROCESS_EXECING);
    advance(fixture);
    process->state = PROCESS_REPLACED;
    replay_run(fixture->replay);
    assert_int_equal(trace_processes(fixture->trace)->len, 1);
    assert_true(trace_summary(fixture->trace)->complete);
}

static void publish_stack(const struct fixture *fixture, uint32_t id)
{
    struct stack_meta *stack = trace_begin_meta(fixture->header, sizeof *stack + sizeof(uint64_t));
    stack->id = id;
    stack->frames[0] = id;
    trace_publish_meta(stack, META_STACK);
}

static void mark_with_stack(const struct fixture *fixture, uint32_t id)
{
    struct chunk *chunk = new_chunk(fixture);
    mark(chunk, "a", now());
    ((struct timed_record *)(void *)(chunk + 1))->stack = id;
}

static void a_stack_from_the_last_moment_is_found(void **state)
{
    const struct fixture *fixture = *state;
    publish_stack(fixture, 1);
    advance(fixture);
    publish_stack(fixture, 2);
    mark_with_stack(fixture, 2);
    replay_run(fixture->replay);
    assert_int_equal(trace_frames(fixture->trace)->len, 1);
}

static void a_stack_is_found_behind_a_record_that_was_never_begun(void **state)
{
    const struct fixture *fixture = *state;
    *(uint32_t *)trace_begin_meta(fixture->header, sizeof(struct process_meta)) = 0;
    publish_stack(fixture, 1);
    mark_with_stack(fixture, 1);
    advance(fixture);
    assert_int_equal(trace_frames(fixture->trace)->len, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_record_comes_once_and_in_order, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_late_record_follows_those_that_overtook_it, set_up, tear_down),
        cmocka_unit_test_setup_teardown(it_passes_a_chunk_that_is_being_claimed_and_comes_back, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_stack_from_the_last_moment_is_found, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_stack_is_found_behind_a_record_that_was_never_begun, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_loss_makes_it_incomplete, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_process_has_its_final_state, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
