/* Replay that runs ahead gives what a whole replay gives, or admits that it cannot. */
#include "format/writer.h"
#include "trace/store/conversion.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

enum { CAPACITY = 1 << 20, LABEL_SIZE = 8 };

struct bench {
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
    struct bench *bench = *state = g_new0(struct bench, 1);
    const int descriptor = open_nameless_file(NULL);
    assert_int_equal(ftruncate(descriptor, CAPACITY), 0);
    bench->header = mmap(NULL, CAPACITY, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    assert_true(trace_init(bench->header, CAPACITY, &(struct trace_config){0}));
    struct byte_source source;
    byte_source_from_descriptor(&source, descriptor);
    bench->trace = trace_create();
    bench->labels = g_string_new(NULL);
    bench->replay = replay_create(bench->trace, &source, REPLAY_AHEAD, keep_label, bench->labels);
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;
    replay_destroy(bench->replay);
    trace_close(bench->trace);
    g_string_free(bench->labels, TRUE);
    munmap(bench->header, CAPACITY);
    g_free(bench);
    return 0;
}

static struct chunk *new_chunk(const struct bench *bench)
{
    return trace_claim_chunk(bench->header, CHUNK_EVENTS, 1);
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

static bool advance(const struct bench *bench)
{
    uint64_t records = 0;
    return replay_advance(bench->replay, 0, &records);
}

static struct process_meta *publish_process(const struct bench *bench, enum process_state state)
{
    struct process_meta *process = trace_begin_meta(bench->header, sizeof *process);
    process->state = state;
    trace_publish_meta(process, META_PROCESS);
    return process;
}

static void each_record_comes_once_and_in_order(void **state)
{
    const struct bench *bench = *state;
    publish_process(bench, PROCESS_EXITED);
    struct chunk *first = new_chunk(bench);
    mark(first, "a", now());
    assert_true(advance(bench));
    assert_string_equal(bench->labels->str, "a");
    mark(new_chunk(bench), "b", now());
    mark(first, "c", now());
    assert_true(advance(bench));
    mark(first, "d", now());
    assert_true(replay_run(bench->replay));
    assert_string_equal(bench->labels->str, "abcd");
    assert_true(trace_summary(bench->trace)->complete);
    assert_false(trace_summary(bench->trace)->running);
}

static void a_late_record_spoils_it(void **state)
{
    const struct bench *bench = *state;
    struct chunk *slow = new_chunk(bench);
    mark(slow, "a", now());
    const uint64_t descheduled_at = now();
    mark(new_chunk(bench), "c", now());
    assert_true(advance(bench));
    mark(slow, "b", descheduled_at);
    assert_false(replay_run(bench->replay));
}

static void it_waits_behind_a_chunk_that_is_being_claimed(void **state)
{
    const struct bench *bench = *state;
    struct chunk *first = new_chunk(bench);
    bench->header->end += TRACE_PAGE;
    mark(new_chunk(bench), "a", now());
    mark(first, "b", now());
    assert_true(advance(bench));
    assert_true(replay_run(bench->replay));
    assert_string_equal(bench->labels->str, "ab");
}

static void a_loss_spoils_it(void **state)
{
    const struct bench *bench = *state;
    mark(new_chunk(bench), "a", now());
    assert_true(advance(bench));
    bench->header->dropped = 1;
    assert_false(replay_run(bench->replay));
}

static void a_process_is_told_as_it_ended(void **state)
{
    const struct bench *bench = *state;
    struct process_meta *process = publish_process(bench, PROCESS_EXECING);
    assert_true(advance(bench));
    process->state = PROCESS_REPLACED;
    assert_true(replay_run(bench->replay));
    assert_int_equal(trace_processes(bench->trace)->len, 1);
    assert_true(trace_summary(bench->trace)->complete);
}

static void publish_stack(const struct bench *bench, uint32_t id)
{
    struct stack_meta *stack = trace_begin_meta(bench->header, sizeof *stack + sizeof(uint64_t));
    stack->id = id;
    stack->frames[0] = id;
    trace_publish_meta(stack, META_STACK);
}

static void mark_with_stack(const struct bench *bench, uint32_t id)
{
    struct chunk *chunk = new_chunk(bench);
    mark(chunk, "a", now());
    ((struct timed_record *)(void *)(chunk + 1))->stack = id;
}

static void a_stack_from_the_last_moment_is_found(void **state)
{
    const struct bench *bench = *state;
    publish_stack(bench, 1);
    assert_true(advance(bench));
    publish_stack(bench, 2);
    mark_with_stack(bench, 2);
    assert_true(replay_run(bench->replay));
    assert_int_equal(trace_frames(bench->trace)->len, 1);
}

static void a_stack_that_is_not_there_yet_spoils_it(void **state)
{
    mark_with_stack(*state, 1);
    assert_false(advance(*state));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_record_comes_once_and_in_order, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_late_record_spoils_it, set_up, tear_down),
        cmocka_unit_test_setup_teardown(it_waits_behind_a_chunk_that_is_being_claimed, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_stack_from_the_last_moment_is_found, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_stack_that_is_not_there_yet_spoils_it, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_loss_spoils_it, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_process_is_told_as_it_ended, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
