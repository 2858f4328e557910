#include "print/costs.h"

#include "base/compare.h"
#include "base/json.h"
#include "print/frame.h"

enum { FATE_COUNT = SITE_UNDONE + 1, LISTED = 5, MANY_TRAPS = 10000, MANY_HITS = 500000, MANY_EVENTS = 1000000 };

static const char *const fate_names[FATE_COUNT] = {
    [SITE_TRAPPING] = "trapping",       [SITE_PATCHED] = "patched", [SITE_REDIRECTED] = "redirected",
    [SITE_UNPATCHABLE] = "unpatchable", [SITE_UNDONE] = "undone",
};

struct neighbour {
    char *name;
    uint64_t accesses;
};

struct costs {
    uint64_t sites[FATE_COUNT];
    uint64_t unpatched_traps; /* at sites that could not stay patched */
    uint64_t neighbour_hits;
    GPtrArray *trapping;   /* struct site_cost, the most traps first */
    GPtrArray *neighbours; /* struct neighbour, the most accesses first */
    GPtrArray *advice;
};

static void destroy_neighbour(void *neighbour)
{
    g_free(((struct neighbour *)neighbour)->name);
    g_free(neighbour);
}

static int most_traps_first(const void *left, const void *right)
{
    const uint64_t a = (*(const struct site_cost *const *)left)->traps;
    const uint64_t b = (*(const struct site_cost *const *)right)->traps;
    return compare_numbers(b, a);
}

static int most_accesses_first(const void *left, const void *right)
{
    const uint64_t a = (*(const struct neighbour *const *)left)->accesses;
    const uint64_t b = (*(const struct neighbour *const *)right)->accesses;
    return compare_numbers(b, a);
}

static void add_neighbour(struct costs *costs, GHashTable *by_name, const struct site_cost *site)
{
    /* "table+8" counts as "table". A label such as "libx.so+0x40" has no symbol, and stays whole. */
    const char *label = site->neighbour != NULL ? site->neighbour : "(heap, stack or other memory)";
    const char *plus = strrchr(label, '+');
    g_autofree char *name = g_strndup(label, plus != NULL && plus[1] != '0' ? (size_t)(plus - label) : strlen(label));
    struct neighbour *neighbour = g_hash_table_lookup(by_name, name);
    if (neighbour == NULL) {
        neighbour = g_new0(struct neighbour, 1);
        neighbour->name = g_steal_pointer(&name);
        g_ptr_array_add(costs->neighbours, neighbour);
        g_hash_table_insert(by_name, neighbour->name, neighbour);
    }
    neighbour->accesses += site->neighbour_hits;
}

static void advise(struct costs *costs, bool applies, const char *sentence)
{
    if (applies) {
        g_ptr_array_add(costs->advice, (void *)sentence);
    }
}

static void gather_advice(struct costs *costs, const struct trace_summary *summary)
{
    const uint32_t options = summary->config.options;
    const uint64_t reads = summary->events_by_kind[EVENT_READ];
    advise(costs, options & OPTION_NO_PATCH && summary->traps >= MANY_TRAPS,
           "With --no-patch every access traps, which is slow; record without that option.");
    advise(costs,
           (summary->config.options & OPTION_MISUSE) == 0 &&
               (costs->neighbour_hits >= MANY_HITS ||
                (costs->neighbour_hits >= MANY_TRAPS && 2 * summary->traps > costs->neighbour_hits)),
           "Neighbours, the other data on a watched page, slow the program down. Give the object pages of its own with "
           "ICHNAEA_ISOLATE_GLOBAL or ICHNAEA_LOCAL, leave out --in-place, or record only writes with --writes.");
    advise(costs, costs->unpatched_traps >= MANY_TRAPS,
           "Some instructions that run often cannot be patched, so they trap every time. Use --writes or --paused to "
           "leave out the accesses that you do not need.");
    advise(costs, summary->events >= MANY_EVENTS && reads > summary->events / 2,
           "Most events are reads; --writes leaves them out, and --count keeps only totals.");
    advise(costs, summary->events >= MANY_EVENTS && summary->config.depth > 8,
           "A call stack is recorded for each event; a smaller --depth makes that cheaper.");
}

static void costs_init(struct costs *costs, const struct trace *trace)
{
    *costs = (struct costs){.trapping = g_ptr_array_new(),
                            .neighbours = g_ptr_array_new_with_free_func(destroy_neighbour),
                            .advice = g_ptr_array_new()};
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    const GPtrArray *sites = trace_sites(trace);
    for (guint i = 0; i < sites->len; i++) {
        const struct site_cost *site = sites->pdata[i];
        costs->sites[(unsigned)site->fate < FATE_COUNT ? site->fate : SITE_TRAPPING]++;
        costs->unpatched_traps += site->fate == SITE_UNPATCHABLE || site->fate == SITE_UNDONE ? site->traps : 0;
        costs->neighbour_hits += site->neighbour_hits;
        if (site->stack->depth != 0 && site->traps != 0) {
            g_ptr_array_add(costs->trapping, (void *)site);
        }
        if (site->stack->depth != 0 && site->neighbour_hits != 0) {
            add_neighbour(costs, by_name, site);
        }
    }
    g_ptr_array_sort(costs->trapping, most_traps_first);
    g_ptr_array_sort(costs->neighbours, most_accesses_first);
    g_ptr_array_set_size(costs->trapping, (gint)MIN(costs->trapping->len, LISTED));
    g_ptr_array_set_size(costs->neighbours, (gint)MIN(costs->neighbours->len, LISTED));
    gather_advice(costs, trace_summary(trace));
}

static void costs_deinit(struct costs *costs)
{
    g_ptr_array_unref(costs->trapping);
    g_ptr_array_unref(costs->neighbours);
    g_ptr_array_unref(costs->advice);
}

static const char *fate_name(const struct site_cost *site)
{
    return fate_names[(unsigned)site->fate < FATE_COUNT ? site->fate : SITE_TRAPPING];
}

static void append_figure(GString *out, uint64_t figure)
{
    enum { FIGURE_WIDTH = 15 };
    const size_t start = out->len;
    text_grouped(out, figure);
    text_align_right(out, start, FIGURE_WIDTH);
    text_add(out, "  ");
}

void costs_append_text(GString *out, const struct trace *trace)
{
    struct costs costs;
    costs_init(&costs, trace);
    text_add(out, "  ");
    text_counted(out, trace_summary(trace)->traps, "trap");
    text_add(out, " on watched pages, and ");
    text_grouped(out, trace_summary(trace)->other_traps);
    text_add(out, " for system calls and patched code\n  instructions:");
    for (size_t fate = 0; fate < FATE_COUNT; fate++) {
        text_add(out, fate != 0 ? ", " : " ");
        text_grouped(out, costs.sites[fate]);
        g_string_append_printf(out, " %s", fate_names[fate]);
    }
    text_add(out, costs.trapping->len != 0 ? "\n  the instructions with the most traps:\n" : "\n");
    for (guint i = 0; i < costs.trapping->len; i++) {
        const struct site_cost *site = costs.trapping->pdata[i];
        append_figure(out, site->traps);
        frame_append_text(out, site->stack->frames[0]);
        g_string_append_printf(out, ", %s%s\n", site->is_syscall ? "a system call, " : "", fate_name(site));
    }
    text_add(out,
             costs.neighbours->len != 0 ? "  the neighbours that cost the most, by their number of accesses:\n" : "");
    for (guint i = 0; i < costs.neighbours->len; i++) {
        const struct neighbour *neighbour = costs.neighbours->pdata[i];
        append_figure(out, neighbour->accesses);
        text_safe(out, neighbour->name);
        text_add(out, "\n");
    }
    for (guint i = 0; i < costs.advice->len; i++) {
        g_string_append_printf(out, "  - %s\n", (const char *)costs.advice->pdata[i]);
    }
    costs_deinit(&costs);
}

void costs_append_json(GString *out, const struct trace *trace)
{
    struct costs costs;
    costs_init(&costs, trace);
    json_open(json_key(out, "sites"), '{');
    for (size_t fate = 0; fate < FATE_COUNT; fate++) {
        json_unsigned(json_key(out, fate_names[fate]), costs.sites[fate]);
    }
    json_close(out, '}');
    json_open(json_key(out, "trapping_sites"), '[');
    for (guint i = 0; i < costs.trapping->len; i++) {
        const struct site_cost *site = costs.trapping->pdata[i];
        json_open(out, '{');
        frame_append_json(json_key(out, "frame"), site->stack->frames[0]);
        json_unsigned(json_key(out, "traps"), site->traps);
        json_string(json_key(out, "fate"), fate_name(site));
        json_close(out, '}');
    }
    json_close(out, ']');
    json_open(json_key(out, "neighbours"), '[');
    for (guint i = 0; i < costs.neighbours->len; i++) {
        const struct neighbour *neighbour = costs.neighbours->pdata[i];
        json_open(out, '{');
        json_string(json_key(out, "name"), neighbour->name);
        json_unsigned(json_key(out, "accesses"), neighbour->accesses);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_open(json_key(out, "advice"), '[');
    for (guint i = 0; i < costs.advice->len; i++) {
        json_string(out, costs.advice->pdata[i]);
    }
    json_close(out, ']');
    costs_deinit(&costs);
}
