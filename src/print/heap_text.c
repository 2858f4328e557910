#include "print/heap_text.h"

#include "base/compare.h"
#include "base/json.h"
#include "base/text.h"
#include "print/event_text.h"
#include "print/frame.h"
#include "print/short_names.h"
#include "trace/model/allocation.h"

#include <string.h>

#define KINDS_SHOWN 40U

/* The blocks of one class from one line. */
struct block_kind {
    const struct object *first;
    const struct frame *line;
    uint64_t count;
    bool sizes_differ;
};

static int most_first(const void *left, const void *right)
{
    const uint64_t a = ((const struct block_kind *)left)->count;
    const uint64_t b = ((const struct block_kind *)right)->count;
    return compare_numbers(b, a);
}

static GArray *count_kinds(const struct trace *trace)
{
    GArray *kinds = g_array_new(FALSE, FALSE, sizeof(struct block_kind));
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    const GPtrArray *objects = trace_objects(trace);
    for (guint i = 0; i < objects->len; i++) {
        const struct object *object = objects->pdata[i];
        if (object->class->origin != ORIGIN_ALLOC) {
            continue;
        }
        const struct frame *line = object_allocating_frame(object);
        gpointer key = GSIZE_TO_POINTER((uint64_t)object->class->index << 32 | (line != NULL ? line->index + 1 : 0));
        if (!g_hash_table_contains(positions, key)) {
            g_hash_table_insert(positions, key, GUINT_TO_POINTER(kinds->len));
            g_array_append_val(kinds, ((struct block_kind){.first = object, .line = line}));
        }
        struct block_kind *kind =
            &g_array_index(kinds, struct block_kind, GPOINTER_TO_UINT(g_hash_table_lookup(positions, key)));
        kind->count++;
        kind->sizes_differ |= object->size != kind->first->size;
    }
    g_array_sort(kinds, most_first);
    return kinds;
}

static void append_kind(GString *out, const struct block_kind *kind)
{
    const struct object_class *class = kind->first->class;
    text_add(out, "  ");
    text_safe(out, class->name);
    text_add(out, "  ");
    text_grouped(out, kind->count);
    text_add(out, " of ");
    if (class->type == NULL) {
        text_add(out, "unknown type");
    } else if (kind->sizes_differ) {
        type_append_short(out, class->type);
        text_add(out, class->is_inferred ? " (inferred)" : "");
    } else {
        object_append_type(out, kind->first);
    }
    text_add(out, ", ");
    if (kind->sizes_differ) {
        text_add(out, "several sizes");
    } else {
        text_counted(out, kind->first->size, "byte");
    }
    if (kind->line != NULL) {
        text_add(out, ", from ");
        frame_append_text(out, kind->line);
    }
    text_add(out, "\n");
}

void heap_append_blocks(GString *out, const struct trace *trace)
{
    g_autoptr(GArray) kinds = count_kinds(trace);
    text_add(out, kinds->len != 0 ? "\nHeap blocks, by type and allocating line:\n" : "");
    for (guint i = 0; i < MIN(kinds->len, KINDS_SHOWN); i++) {
        append_kind(out, &g_array_index(kinds, struct block_kind, i));
    }
    if (kinds->len > KINDS_SHOWN) {
        text_add(out, "  and ");
        text_counted(out, kinds->len - KINDS_SHOWN, "further kind");
        text_add(out, "; `ichnaea info --json` has every block\n");
    }
}

enum { SITE_VERDICT, SITE_REQUEST, SITE_LINE, SITE_FUNCTION, SITE_PARTS };

/* NULL for a damaged one. */
static char **split_site(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "\t", SITE_PARTS);
    return g_strv_length(parts) == SITE_PARTS ? g_steal_pointer(&parts) : NULL;
}

static void append_sites(GString *out, const struct trace *trace, const char *verdict, const char *heading)
{
    for (const char *const *site = trace_summary(trace)->type_sites; *site != NULL; site++) {
        g_auto(GStrv) parts = split_site(*site);
        if (parts == NULL || strcmp(parts[SITE_VERDICT], verdict) != 0) {
            continue;
        }
        text_add(out, heading);
        heading = "";
        text_add(out, "  ");
        text_safe(out, parts[SITE_REQUEST]);
        text_add(out, "  ");
        text_safe(out, parts[SITE_FUNCTION]);
        text_add(out, parts[SITE_FUNCTION][0] != '\0' ? " " : "");
        text_safe(out, parts[SITE_LINE]);
        text_add(out, "\n");
    }
}

void heap_append_type_sites(GString *out, const struct trace *trace)
{
    append_sites(out, trace, "taken", "\nAllocation sites whose blocks were watched because of their type:\n");
    append_sites(out, trace, "unjudged",
                 "\nAllocation sites whose type could not be inferred, so their blocks were not watched. To watch one, "
                 "add --alloc FILE:LINE --as TYPE:\n");
}

void heap_append_type_sites_json(GString *out, const struct trace *trace)
{
    json_open(json_key(out, "type_sites"), '[');
    for (const char *const *site = trace_summary(trace)->type_sites; *site != NULL; site++) {
        g_auto(GStrv) parts = split_site(*site);
        if (parts != NULL) {
            json_open(out, '{');
            json_string(json_key(out, "object"), parts[SITE_REQUEST]);
            json_bool(json_key(out, "taken"), strcmp(parts[SITE_VERDICT], "taken") == 0);
            json_string(json_key(out, "site"), parts[SITE_LINE]);
            json_optional_string(out, "function", parts[SITE_FUNCTION][0] != '\0' ? parts[SITE_FUNCTION] : NULL);
            json_close(out, '}');
        }
    }
    json_close(out, ']');
}
