#include "analysis/snapshot.h"

#include "analysis/names.h"
#include "analysis/snapshot_rows.h"
#include "base/json.h"
#include "print/event_text.h"
#include "print/frame.h"
#include "print/value.h"
#include "trace/model/allocation.h"

enum { WIDEST_COLUMN = 40 };

static void append_name(GString *out, const struct snapshot *snapshot, const struct row *row)
{
    text_safe(out, row->leaf.path[0] != '\0' ? row->leaf.path : snapshot->object->name);
    if (row->last_path != NULL) {
        text_safe(g_string_append(out, " to "), row->last_path);
    }
}

static void append_value(GString *out, const struct snapshot *snapshot, const struct row *row)
{
    struct leaf_values values;
    if (row->known && leaf_values_init(&values, &row->leaf, &snapshot->reading)) {
        values.part.is_binary |= row->leaf.is_binary;
        value_append_text(out, &snapshot->scope, &values.part, values.after);
    } else {
        text_add(out, "(unknown)");
    }
}

static void append_writer(GString *out, const struct byte_writer *writer, bool colour)
{
    if (writer == NULL) {
        colour_text(out, colour, COLOUR_DIM, "no recorded write");
        return;
    }
    if (writer->kind == EVENT_UNSEEN) {
        colour_text(out, colour, COLOUR_RED, "an unseen writer");
    } else {
        site_append_text(out, writer->stack);
        stack_append_via(out, writer->stack, writer->via);
    }
    colour_set(out, colour, COLOUR_DIM);
    g_string_append_printf(out, "  (#%" G_GUINT64_FORMAT ", thread %u)", writer->seq, writer->thread->tid);
    colour_set(out, colour, COLOUR_NONE);
}

static void append_heading(struct output *output, const struct snapshot *snapshot, const struct object_copy *copy)
{
    GString *out = output->text;
    const struct object *object = snapshot->object;
    colour_text(out, output->colour, COLOUR_BOLD, object->name);
    g_string_append_printf(out, "#%u: ", object->id);
    if (object->class->type != NULL) {
        object_append_type(out, object);
    } else {
        text_add(out, "no type");
    }
    text_counted(g_string_append(out, ", "), object->size, "byte");
    text_address(g_string_append(out, " at "), object->address);
    if (copy->pid != 0) {
        g_string_append_printf(out, " in process %u", copy->pid);
    }
    g_string_append_printf(out, ", after event %" G_GUINT64_FORMAT, snapshot->request->seq);
    if (object_allocating_frame(object) != NULL) {
        frame_append_text(g_string_append(out, "; allocated by "), object_allocating_frame(object));
    }
    if (copy->ended && object->freed_by != NULL) {
        site_append_text(g_string_append(out, "; freed by "), object->freed_by);
    }
    text_add(out, copy->ended && object->freed_by == NULL ? "; no longer watched\n" : "\n");
}

static void write_text(struct output *output, const struct snapshot *snapshot, const struct object_copy *copy)
{
    static void (*const columns[])(GString *, const struct snapshot *, const struct row *) = {append_name,
                                                                                              append_value};
    GString *out = output->text;
    size_t widths[G_N_ELEMENTS(columns)] = {0};
    g_autoptr(GString) scratch = g_string_new(NULL);
    for (unsigned i = 0; i < snapshot->rows->len; i++) {
        for (size_t column = 0; column < G_N_ELEMENTS(columns); column++) {
            columns[column](g_string_truncate(scratch, 0), snapshot, &g_array_index(snapshot->rows, struct row, i));
            widths[column] = MAX(widths[column], MIN(text_width(scratch, 0), WIDEST_COLUMN));
        }
    }
    append_heading(output, snapshot, copy);
    for (unsigned i = 0; i < snapshot->rows->len && output_drain(output); i++) {
        const struct row *row = &g_array_index(snapshot->rows, struct row, i);
        for (size_t column = 0; column < G_N_ELEMENTS(columns); column++) {
            const size_t start = g_string_append(out, "  ")->len;
            columns[column](out, snapshot, row);
            text_align_left(out, start, widths[column]);
        }
        append_writer(g_string_append(out, "  "), row->writer, output->colour);
        text_add(out, "\n");
    }
    if (object_has_only_misuse(snapshot->scope.trace, snapshot->object)) {
        text_add(out, "  The trace was recorded with --misuse, so it lacks the block's ordinary writes.\n");
    }
    if (snapshot->omitted > 0) {
        text_counted(g_string_append(out, "  ... and "), snapshot->omitted, "more field");
        text_add(out, ": name a field after the object's name, or add --all\n");
    }
    if (snapshot->contents->size < snapshot->object->size) {
        text_counted(g_string_append(out, "  Only the first "), snapshot->contents->size, "byte");
        text_add(out, " are replayed.\n");
    }
}

static void append_row_json(GString *out, const struct snapshot *snapshot, const struct row *row)
{
    json_open(out, '{');
    json_string(json_key(out, "field"), row->leaf.path);
    json_unsigned(json_key(out, "offset"), row->leaf.offset);
    json_unsigned(json_key(out, "size"), row->leaf.size);
    if (row->count > 1) {
        json_unsigned(json_key(out, "repeats"), row->count);
    }
    json_optional_string(out, "type", row->leaf.type != NULL ? row->leaf.type->name : NULL);
    if (row->known) {
        const uint8_t *bytes = snapshot->contents->bytes + row->leaf.offset;
        value_append_json(json_key(out, "value"), &snapshot->scope, &row->leaf, bytes);
        json_hex(json_key(out, "bytes"), bytes, row->leaf.size);
    }
    if (row->writer != NULL) {
        json_open(json_key(out, "writer"), '{');
        json_unsigned(json_key(out, "seq"), row->writer->seq);
        json_string(json_key(out, "kind"), event_kind_name(row->writer->kind));
        via_append_json(json_key(out, "via"), row->writer->via);
        json_unsigned(json_key(out, "pid"), row->writer->thread->pid);
        json_unsigned(json_key(out, "tid"), row->writer->thread->tid);
        site_append_json(json_key(out, "site"), row->writer->stack);
        json_close(out, '}');
    }
    json_close(out, '}');
}

static void write_json(struct output *output, const struct snapshot *snapshot, const struct object_copy *copy)
{
    GString *out = output->text;
    json_open(out, '{');
    object_append_json_members(out, snapshot->object);
    if (copy->pid != 0) {
        json_unsigned(json_key(out, "pid"), copy->pid);
    }
    json_bool(json_key(out, "ended"), copy->ended);
    json_open(json_key(out, "fields"), '[');
    for (unsigned i = 0; i < snapshot->rows->len && output_drain(output); i++) {
        append_row_json(out, snapshot, &g_array_index(snapshot->rows, struct row, i));
    }
    text_add(out, "]}");
}

void snapshot_write(struct output *output, struct trace *trace, const struct object_copy *copy,
                    const struct snapshot_request *request)
{
    struct snapshot snapshot;
    snapshot_init(&snapshot, trace, copy, request);
    (request->json ? write_json : write_text)(output, &snapshot, copy);
    snapshot_deinit(&snapshot);
}
