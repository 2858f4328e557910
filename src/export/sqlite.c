/* Each function binds its columns in the order of schema.sql. */
#include "analysis/names.h"
#include "base/error.h"
#include "base/json.h"
#include "export/assets.h"
#include "export/decoded.h"
#include "export/export.h"
#include "export/sql_row.h"
#include "print/event_json.h"
#include "print/frame.h"
#include "print/passed_value.h"
#include "print/sync_text.h"

enum { OBJECT_COLUMNS = 3, RANGE_COLUMNS = 2, ACCESS_COLUMNS = 7, FLAG_COLUMNS = 2, COLUMNS_BEFORE_DETAIL = 4 };

static const char closing[] = "CREATE INDEX events_by_field ON events (object, field);"
                              "CREATE INDEX events_by_object_id ON events (object_id);"
                              "CREATE INDEX events_by_stack ON events (stack);"
                              "CREATE INDEX events_by_thread ON events (tid);"
                              "CREATE INDEX frames_by_stack ON frames (stack, depth);"
                              "CREATE INDEX frames_by_function ON frames (function);"
                              "CREATE INDEX objects_by_id ON objects (id);"
                              "COMMIT;";

static bool insert_info(struct sql_row *row, const char *key, const char *text, uint64_t number)
{
    sql_text(row, key);
    if (text != NULL) {
        sql_text(row, text);
    } else {
        sql_integer(row, (int64_t)number);
    }
    return sql_row_insert(row);
}

static bool fill_info(struct sql_row *row, const struct export_job *job)
{
    const struct trace_summary *summary = trace_summary(job->trace);
    g_autofree char *command = g_strjoinv(" ", (char **)summary->command);
    bool fine = insert_info(row, "command", command, 0) && insert_info(row, "complete", NULL, summary->complete) &&
                insert_info(row, "verified", NULL, summary->verified) && insert_info(row, "lost", NULL, summary->lost);
    for (const char *const *reason = summary->reasons; fine && *reason != NULL; reason++) {
        fine = insert_info(row, "reason", *reason, 0);
    }
    return fine;
}

static bool fill_objects(struct sql_row *row, const struct export_job *job)
{
    const GPtrArray *objects = trace_objects(job->trace);
    for (unsigned i = 0; i < objects->len; i++) {
        const struct object *object = objects->pdata[i];
        if (!event_filter_has_object(job->filter, object)) {
            continue;
        }
        sql_integer(row, object->id);
        sql_text(row, object->name);
        sql_text(row, object->class->type != NULL ? object->class->type->name : NULL);
        sql_integer(row, object->size);
        sql_address(row, object->address);
        sql_integer(row, (int64_t)object->reads);
        sql_integer(row, (int64_t)object->writes);
        sql_integer(row, (int64_t)object->updates);
        sql_integer(row, (int64_t)object->unseen);
        if (!sql_row_insert(row)) {
            return false;
        }
    }
    return true;
}

static void bind_place(struct sql_row *row, const struct frame *frame)
{
    sql_text(row, frame != NULL ? frame->function : NULL);
    sql_text(row, frame != NULL ? frame->file : NULL);
    sql_optional_integer(row, frame != NULL && frame->line != 0, frame != NULL ? frame->line : 0);
}

static bool fill_frames(struct sql_row *row, const struct export_job *job)
{
    const GPtrArray *stacks = trace_stacks(job->trace);
    for (unsigned i = 0; i < stacks->len; i++) {
        const struct stack *stack = stacks->pdata[i];
        for (uint32_t depth = 0; depth < stack->depth; depth++) {
            const struct frame *frame = stack->frames[depth];
            sql_integer(row, stack->index);
            sql_integer(row, depth);
            bind_place(row, frame);
            sql_text(row, frame->module);
            sql_address(row, frame->offset);
            sql_integer(row, frame->inlined);
            if (!sql_row_insert(row)) {
                return false;
            }
        }
    }
    return true;
}

static void bind_origin(struct sql_row *row, const struct stack *stack, const struct object *object, uint16_t via)
{
    sql_integer(row, stack->index);
    bind_place(row, stack_user_frame(stack));
    if (object == NULL) {
        sql_skip(row, OBJECT_COLUMNS);
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    via_append_text(text, via);
    sql_text(row, object->name);
    sql_integer(row, object->id);
    sql_text(row, text->str);
}

static bool is_float(const struct type *type)
{
    return type != NULL && type->kind == TYPE_FLOAT;
}

static void bind_typed_values(struct sql_row *row, struct trace *trace, const struct event *event)
{
    struct sole_value only;
    const bool has_value = event_sole_value(event, &only);
    const struct value_scope scope = value_scope_of(trace, event);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(only.values); i++) {
        if (!has_value || only.values[i] == NULL) {
            sql_skip(row, 1);
            continue;
        }
        value_append_json(g_string_truncate(text, 0), &scope, &only.leaf, only.values[i]);
        if (!sql_json_number(row, text->str, is_float(only.leaf.type))) {
            value_append_text(g_string_truncate(text, 0), &scope, &only.leaf, only.values[i]);
            sql_text(row, text->str);
        }
    }
}

static void bind_access(struct sql_row *row, struct trace *trace, const struct event *event)
{
    const bool is_read = event->kind == EVENT_READ;
    g_autoptr(GString) field = g_string_new(NULL);
    sql_text(row, event_append_field(field, event, VIEW_LAYOUT) ? field->str : NULL);
    sql_hex(row, is_read ? event->before : NULL, event->kept);
    sql_hex(row, is_read ? NULL : event->before, event->kept);
    sql_hex(row, is_read ? NULL : event->after, event->kept);
    sql_hex(row, event->loaded, event->kept);
    bind_typed_values(row, trace, event);
}

static void bind_result(struct sql_row *row, struct trace *trace, const struct event *event)
{
    struct passed_value result;
    if (!event_result(event, &result) || result.words == NULL) {
        sql_skip(row, 1);
        return;
    }
    const struct value_scope scope = value_scope_of(trace, event);
    g_autoptr(GString) text = g_string_new(NULL);
    passed_value_append_plain_json(text, &scope, &result);
    if (!sql_json_number(row, text->str, is_float(result.type))) {
        passed_value_append_text(g_string_truncate(text, 0), &scope, &result);
        sql_text(row, text->str);
    }
}

static void bind_detail(struct sql_row *row, struct trace *trace, const struct event *event)
{
    const struct event_detail *detail = event->detail;
    const bool timed = event->kind == EVENT_RETURN || event->kind == EVENT_SYSCALL;
    sql_text(row, detail->name);
    sql_text(row, detail->path);
    if (timed) {
        bind_result(row, trace, event);
    } else {
        sql_skip(row, 1);
    }
    sql_optional_integer(row, timed, (int64_t)detail->duration_ns);
    g_autoptr(GString) json = g_string_new("{");
    event_append_detail_json(json, trace, event);
    sql_text(row, g_string_append_c(json, '}')->str);
}

static void bind_rare_keys(struct sql_row *row, const struct event *event)
{
    g_autoptr(GString) json = g_string_new("{");
    if (event->flags & EVENT_OUTSIDE) {
        json_bool(json_key(json, "outside"), true);
    }
    if (event->flags & EVENT_AGAIN) {
        json_string(json_key(json, "cause"), "double free");
    }
    if (event->locks != NULL) {
        held_locks_append_json(json, event->locks);
    }
    sql_text(row, g_string_append_c(json, '}')->str);
}

static bool insert_event(struct sql_row *row, struct trace *trace, const struct event *event)
{
    sql_integer(row, (int64_t)event->seq);
    sql_integer(row, (int64_t)event->time_ns);
    sql_integer(row, event->thread->pid);
    sql_integer(row, event->thread->tid);
    if (event->goroutine != 0) {
        sql_last_integer(row, (int64_t)(event->goroutine - 1));
    }
    sql_text(row, event_kind_name(event->kind));
    bind_origin(row, event->stack, event->object, event->via);
    if (event->detail != NULL) {
        sql_skip(row, RANGE_COLUMNS + ACCESS_COLUMNS + FLAG_COLUMNS);
        bind_detail(row, trace, event);
        return sql_row_insert(row);
    }
    sql_integer(row, event_offset(event));
    sql_integer(row, event->size);
    if (event_is_access(event)) {
        bind_access(row, trace, event);
    } else {
        sql_skip(row, ACCESS_COLUMNS);
    }
    sql_integer(row, (event->flags & EVENT_ATOMIC) != 0);
    sql_integer(row, (event->flags & EVENT_FREED) != 0);
    if (event->flags & (EVENT_OUTSIDE | EVENT_AGAIN) || event->locks != NULL) {
        sql_skip(row, COLUMNS_BEFORE_DETAIL);
        bind_rare_keys(row, event);
    }
    return sql_row_insert(row);
}

static bool fill_events(struct sql_row *row, const struct export_job *job)
{
    struct event_reader *reader = event_reader_create(job->trace, job->filter);
    const struct event *event = event_reader_next(reader);
    while (event != NULL && insert_event(row, job->trace, event)) {
        event = event_reader_next(reader);
    }
    const bool finished = event == NULL;
    event_reader_destroy(reader);
    return finished;
}

static bool fill_counts(struct sql_row *row, const struct export_job *job)
{
    const GPtrArray *counts = trace_counts(job->trace);
    for (unsigned i = 0; i < counts->len; i++) {
        struct access_count count;
        if (event_filter_count(job->filter, counts->pdata[i], &count)) {
            bind_origin(row, count.stack, count.object, count.via);
            sql_integer(row, (int64_t)count.reads);
            sql_integer(row, (int64_t)count.writes);
            sql_integer(row, (int64_t)count.updates);
            if (!sql_row_insert(row)) {
                return false;
            }
        }
    }
    return true;
}

static bool database_failed(sqlite3 *database, GError **error)
{
    return fail_with(error, "cannot write the database: %s", sqlite3_errmsg(database));
}

static bool fill_tables(sqlite3 *database, const struct export_job *job, GError **error)
{
    /* The verdict comes last, because reading the events may find damage. */
    static const struct {
        const char *name;
        bool (*fill)(struct sql_row *row, const struct export_job *job);
    } tables[] = {{"events", fill_events},
                  {"counts", fill_counts},
                  {"frames", fill_frames},
                  {"objects", fill_objects},
                  {"info", fill_info}};
    bool fine = true;
    for (size_t i = 0; fine && i < G_N_ELEMENTS(tables); i++) {
        struct sql_row row;
        fine = (sql_row_init(&row, database, tables[i].name) && tables[i].fill(&row, job)) ||
               database_failed(database, error);
        sql_row_deinit(&row);
    }
    return fine;
}

static bool execute(sqlite3 *database, const char *sql, GError **error)
{
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK || database_failed(database, error);
}

bool export_sqlite(const struct export_job *job, GError **error)
{
    if (job->path == NULL) {
        return fail_with(error, "an SQLite database cannot be written to a pipe or a device; name a file with -o FILE");
    }
    /* An absolute path is never taken for a URI. */
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *path =
        g_path_is_absolute(job->path) ? g_strdup(job->path) : g_build_filename(folder, job->path, NULL);
    sqlite3 *database = NULL;
    const bool fine =
        (sqlite3_open_v2(path, &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK ||
         database_failed(database, error)) &&
        execute(database, sqlite_schema, error) && fill_tables(database, job, error) &&
        execute(database, closing, error);
    sqlite3_close(database);
    return fine;
}
