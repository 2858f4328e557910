/* Damage to a sealed file never leaves it complete or verified, unless the file is too old to have checksums and the
 * damage changes nothing that it says. */
#include "print/event_json.h"
#include "trace/model/tables.h"
#include "trace/query/reader.h"
#include "trace/store/open.h"

#include <glib/gstdio.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define RELEASE SOURCE_DIR "/tests/shipping/releases/0.1.0/"

static GByteArray *read_file(const char *path)
{
    char *bytes = NULL;
    size_t size = 0;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    return g_byte_array_new_take((uint8_t *)bytes, size);
}

static int record_small_trace(void **state)
{
    g_autofree char *folder = g_dir_make_tmp("ichnaea-test-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "trace", NULL);
    const char *tool = BUILD_DIR "/ichnaea";
    const char *command[] = {tool, "record", "-q", "-o", path, "-w", "optind", "--io", "--", "env", "true", NULL};
    int status = -1;
    assert_true(g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_DEFAULT, NULL, NULL, NULL, NULL, &status, NULL));
    assert_int_equal(status, 0);
    *state = read_file(path);
    g_unlink(path);
    return g_rmdir(folder);
}

static int forget_trace(void **state)
{
    g_byte_array_unref(*state);
    return 0;
}

/* The trace's table sizes and events as text, or NULL if opening it fails or reports damage. */
static char *trusted_contents(const uint8_t *bytes, size_t size)
{
    struct trace *trace = trace_open_memory(bytes, size, NULL);
    if (trace == NULL || !(trace_summary(trace)->complete || trace_summary(trace)->verified)) {
        trace_close(trace);
        return NULL;
    }
    GString *out = g_string_new(NULL);
    const GPtrArray *tables[] = {trace->types,   trace->frames,  trace->stacks,          trace->threads,
                                 trace->classes, trace->objects, trace->points,          trace->processes,
                                 trace->counts,  trace->sites,   trace->named_addresses, trace->source_lines,
                                 trace->forks};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_string_append_printf(out, "%u ", tables[i]->len);
    }
    struct event_reader *reader = event_reader_create(trace, NULL);
    for (const struct event *event = NULL; (event = event_reader_next(reader)) != NULL;) {
        event_append_json(out, trace, event);
    }
    event_reader_destroy(reader);
    trace_close(trace);
    return g_string_free(out, FALSE);
}

static void flip_every_bit(GByteArray *file, bool has_checksums)
{
    g_autofree char *whole = trusted_contents(file->data, file->len);
    assert_non_null(whole);
    for (size_t bit = 0; bit < (size_t)8 * file->len; bit++) {
        file->data[bit / 8] ^= 1U << bit % 8;
        g_autofree char *found = trusted_contents(file->data, file->len);
        if (found != NULL && (has_checksums || strcmp(found, whole) != 0)) {
            fail_msg("bit %zu of byte %zu changed unnoticed", bit % 8, bit / 8);
        }
        file->data[bit / 8] ^= 1U << bit % 8;
    }
}

static void cut_and_extend(GByteArray *file)
{
    for (size_t size = 0; size < file->len; size++) {
        assert_null(trusted_contents(file->data, size));
    }
    g_byte_array_append(file, (const uint8_t *)"", 1);
    assert_null(trusted_contents(file->data, file->len));
    g_byte_array_set_size(file, file->len - 1);
}

static void every_flipped_bit_is_noticed(void **state)
{
    flip_every_bit(*state, true);
}

static void every_cut_and_an_added_byte_are_noticed(void **state)
{
    cut_and_extend(*state);
}

static void released_files_never_mislead(G_GNUC_UNUSED void **state)
{
    static const char *const paths[] = {RELEASE "annotated.sealed", RELEASE "counted.sealed", RELEASE "crashed.sealed"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(GByteArray) file = read_file(paths[i]);
        flip_every_bit(file, false);
        cut_and_extend(file);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_flipped_bit_is_noticed),
        cmocka_unit_test(every_cut_and_an_added_byte_are_noticed),
        cmocka_unit_test(released_files_never_mislead),
    };
    return cmocka_run_group_tests(tests, record_small_trace, forget_trace);
}
