#include "record/tracepoints/tracefs.h"

#include "base/text.h"
#include "base/wildcard.h"
#include "symbols/suggestions.h"

#include <errno.h>
#include <event-parse.h>
#include <mntent.h>
#include <unistd.h>

#define NAMES_LISTED 150U
#define USUAL_MOUNT "/sys/kernel/tracing"

struct tracepoints {
    struct tep_handle *parser;
    GPtrArray *events; /* struct tep_event, which the parser owns */
};

static char *find_events_folder(GError **error)
{
    g_autofree char *folder = NULL;
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *mount = NULL; mounts != NULL && (mount = getmntent(mounts)) != NULL;) {
        if (strcmp(mount->mnt_type, "tracefs") == 0 || (folder == NULL && strcmp(mount->mnt_type, "debugfs") == 0)) {
            g_free(folder);
            folder = g_build_filename(mount->mnt_dir, mount->mnt_type[0] == 't' ? "" : "tracing", "events", NULL);
        }
    }
    if (mounts != NULL) {
        endmntent(mounts);
    }
    if (folder != NULL && access(folder, R_OK | X_OK) == 0) {
        return g_steal_pointer(&folder);
    }
    if (folder == NULL || errno == ENOENT) {
        fail_with(error, "tracefs is not mounted; as root, run `mount -t tracefs nodev " USUAL_MOUNT "`");
    } else {
        fail_with(error, "you lack the privilege to read tracefs (%s: %s); run as root, with sudo", folder,
                  g_strerror(errno));
    }
    return NULL;
}

static gint compare_names(gconstpointer left, gconstpointer right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static GPtrArray *list_folders(const char *parent, const char *glob)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(parent, 0, NULL);
    for (const char *name = NULL; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *path = g_build_filename(parent, name, NULL);
        if (wildcard_matches(glob, name) && g_file_test(path, G_FILE_TEST_IS_DIR)) {
            g_ptr_array_add(names, g_strdup(name));
        }
    }
    g_ptr_array_sort(names, compare_names);
    return names;
}

static bool add_event(struct tracepoints *tracepoints, const char *folder, const char *system, const char *name,
                      GError **error)
{
    if (tep_find_event_by_name(tracepoints->parser, system, name) != NULL) {
        return true;
    }
    g_autofree char *path = g_build_filename(folder, name, "format", NULL);
    g_autofree char *format = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &format, &size, NULL)) {
        return fail_with(error, "you lack the privilege to read tracefs (%s); run as root, with sudo", path);
    }
    /* The print format is dropped, since only the fields are used and the parser rejects some formats. */
    const char *print_format = strstr(format, "\nprint fmt:");
    g_autofree char *fields = g_strdup_printf(
        "%.*s\nprint fmt: \"\"\n", (int)(print_format != NULL ? (gsize)(print_format - format) : size), format);
    struct tep_event *event = NULL;
    if (tep_parse_format(tracepoints->parser, &event, fields, strlen(fields), system) != 0) {
        return fail_with(error, "cannot understand %s; leave that event out", path);
    }
    g_ptr_array_add(tracepoints->events, event);
    return true;
}

static bool refuse_pattern(const char *root, const char *pattern, const GPtrArray *systems, GError **error)
{
    const bool one_system = systems->len == 1;
    g_autofree char *folder = g_build_filename(root, one_system ? systems->pdata[0] : "", NULL);
    g_autoptr(GPtrArray) names = list_folders(folder, "*");
    g_autoptr(GString) list = g_string_new(NULL);
    name_list_append(list, names, NAMES_LISTED);
    return fail_with(error, "no tracepoint matches '%s' (the form is SYSTEM:EVENT); %s%s are %s", pattern,
                     one_system ? "the events of " : "the systems", one_system ? (char *)systems->pdata[0] : "",
                     list->str);
}

static bool add_matches(struct tracepoints *tracepoints, const char *root, const char *pattern, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(pattern, ":/", 2);
    const bool has_system = g_strv_length(parts) == 2;
    g_autoptr(GPtrArray) systems = list_folders(root, has_system ? g_strstrip(parts[0]) : "*");
    bool matched = false;
    for (guint i = 0; i < systems->len; i++) {
        /* The `ftrace` folder describes the tracer's own records, which are not tracepoints. */
        if (strcmp(systems->pdata[i], "ftrace") == 0) {
            continue;
        }
        g_autofree char *folder = g_build_filename(root, systems->pdata[i], NULL);
        g_autoptr(GPtrArray) names = list_folders(folder, has_system ? g_strstrip(parts[1]) : pattern);
        for (guint j = 0; j < names->len; j++) {
            if (!add_event(tracepoints, folder, systems->pdata[i], names->pdata[j], error)) {
                return false;
            }
            matched = true;
        }
    }
    return matched || refuse_pattern(root, pattern, systems, error);
}

struct tracepoints *tracepoints_select(const char *const *patterns, GError **error)
{
    g_autofree char *root = find_events_folder(error);
    if (root == NULL) {
        return NULL;
    }
    struct tracepoints *tracepoints = g_new(struct tracepoints, 1);
    *tracepoints = (struct tracepoints){tep_alloc(), g_ptr_array_new()};
    tep_set_loglevel(TEP_LOG_NONE);
    tep_set_long_size(tracepoints->parser, sizeof(long));
    for (; *patterns != NULL; patterns++) {
        if (!add_matches(tracepoints, root, *patterns, error)) {
            tracepoints_destroy(tracepoints);
            return NULL;
        }
    }
    return tracepoints;
}

void tracepoints_destroy(struct tracepoints *tracepoints)
{
    if (tracepoints != NULL) {
        g_ptr_array_unref(tracepoints->events);
        tep_free(tracepoints->parser);
        g_free(tracepoints);
    }
}

unsigned tracepoints_count(const struct tracepoints *tracepoints)
{
    return tracepoints->events->len;
}

uint64_t tracepoints_id(const struct tracepoints *tracepoints, unsigned index)
{
    return (uint64_t)((const struct tep_event *)tracepoints->events->pdata[index])->id;
}

char *tracepoints_name(const struct tracepoints *tracepoints, unsigned index)
{
    const struct tep_event *event = tracepoints->events->pdata[index];
    return g_strconcat(event->system, ":", event->name, NULL);
}

static void append_number(GString *out, const struct tep_format_field *field, const uint8_t *bytes, size_t size)
{
    const unsigned unused_bits = 64 - 8 * (unsigned)size;
    const uint64_t value = tep_read_number(field->event->tep, bytes, (int)size);
    if ((field->flags & TEP_FIELD_IS_SIGNED) != 0) {
        text_signed(out, (int64_t)(value << unused_bits) >> unused_bits);
    } else {
        text_unsigned(out, value);
    }
}

static bool is_number_size(size_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

static void append_value(GString *out, const struct tep_format_field *field, const uint8_t *bytes, size_t size)
{
    const size_t element = field->elementsize;
    if ((field->flags & TEP_FIELD_IS_STRING) != 0 && strstr(field->type, "char") != NULL) {
        text_add(out, "s");
        text_bytes(out, bytes, strnlen((const char *)bytes, size));
    } else if ((field->flags & TEP_FIELD_IS_ARRAY) == 0 && is_number_size(size)) {
        text_add(out, "n");
        append_number(out, field, bytes, size);
    } else if (element > 1 && is_number_size(element) && size % element == 0) {
        text_add(out, "s");
        for (size_t at = 0; at < size; at += element) {
            text_add(out, at == 0 ? "" : " ");
            append_number(out, field, bytes + at, element);
        }
    } else {
        text_add(out, "s");
        text_hex(out, bytes, size);
    }
}

bool tracepoints_decode(const struct tracepoints *tracepoints, const uint8_t *sample, size_t size, GString *out)
{
    struct tep_handle *parser = tracepoints->parser;
    const struct tep_event *event =
        size < sizeof(uint16_t) ? NULL : tep_find_event(parser, (int)tep_read_number(parser, sample, sizeof(uint16_t)));
    if (event == NULL) {
        return false;
    }
    g_string_append_printf(out, "%s:%s%c", event->system, event->name, '\0');
    for (const struct tep_format_field *field = event->format.fields; field != NULL; field = field->next) {
        size_t offset = (size_t)field->offset;
        size_t length = (size_t)field->size;
        if ((field->flags & TEP_FIELD_IS_DYNAMIC) != 0 && offset + length <= size) {
            /* The field holds a length and an offset, 16 bits each. */
            const uint64_t place = tep_read_number(parser, sample + offset, field->size);
            offset = (place & UINT16_MAX) + ((field->flags & TEP_FIELD_IS_RELATIVE) != 0 ? offset + length : 0);
            length = place >> 16;
        }
        if (offset + length <= size) {
            text_bytes(out, field->name, strlen(field->name) + 1);
            append_value(out, field, sample + offset, length);
            text_bytes(out, "", 1);
        }
    }
    text_bytes(out, "", 1);
    return true;
}
