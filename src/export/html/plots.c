#include "export/html/plots.h"

#include "base/json.h"
#include "export/decoded.h"

enum {
    MOST_PLOTS = 1 << 19,
    MOST_CONSTANT_PLOTS = 2048, /* of fields that never change */
    MOST_POINTS = 2048,         /* in one plot */
    FREE_POINTS = 4,            /* in each plot */
    SHARED_POINTS = 200000,     /* beyond those, in all plots */
};

struct plotted_value {
    double value;
    uint64_t seq;
};

/* A run of values. */
struct plot_point {
    uint64_t time_ns;
    uint64_t seq; /* of the first */
    struct plotted_value least;
    struct plotted_value most;
    double last;
};

struct plot {
    uint64_t stride; /* the values in each point */
    uint64_t values;
    GArray *points;
};

struct plots {
    struct series_set series;
    guint most_points; /* in one plot. It falls when the plots have too many together */
    guint shared_points;
};

struct plots *plots_create(void)
{
    struct plots *plots = g_new(struct plots, 1);
    *plots = (struct plots){.most_points = MOST_POINTS};
    series_set_init(&plots->series, MOST_PLOTS);
    return plots;
}

static struct plot *plot_at(const struct plots *plots, guint index)
{
    return ((struct series *)plots->series.list->pdata[index])->data;
}

void plots_destroy(struct plots *plots)
{
    for (guint i = 0; i < plots->series.list->len; i++) {
        g_array_unref(plot_at(plots, i)->points);
        g_free(plot_at(plots, i));
    }
    series_set_deinit(&plots->series);
    g_free(plots);
}

static void merge_point(struct plot_point *point, const struct plot_point *next)
{
    point->least = next->least.value < point->least.value ? next->least : point->least;
    point->most = next->most.value > point->most.value ? next->most : point->most;
    point->last = next->last;
}

static void resize(struct plots *plots, struct plot *plot, guint count)
{
    plots->shared_points += MAX(count, FREE_POINTS) - MAX(plot->points->len, FREE_POINTS);
    g_array_set_size(plot->points, count);
}

static void fit(struct plots *plots, struct plot *plot)
{
    struct plot_point *points = &g_array_index(plot->points, struct plot_point, 0);
    while (plot->points->len > plots->most_points) {
        for (guint i = 1; i < plot->points->len; i++) {
            if (i % 2 == 0) {
                points[i / 2] = points[i];
            } else {
                merge_point(&points[i / 2], &points[i]);
            }
        }
        resize(plots, plot, (plot->points->len + 1) / 2);
        plot->stride *= 2;
    }
}

static void add_value(struct series *series, const struct event *event, void *context)
{
    struct plots *plots = context;
    struct plot *plot = series->data;
    if (plot == NULL) {
        plot = series->data = g_new(struct plot, 1);
        *plot = (struct plot){.stride = 1, .points = g_array_new(FALSE, FALSE, sizeof(struct plot_point))};
    }
    const struct plotted_value value = {series->value, event->seq};
    const struct plot_point point = {event->time_ns, event->seq, value, value, series->value};
    if ((plot->values++ & (plot->stride - 1)) != 0) {
        merge_point(&g_array_index(plot->points, struct plot_point, plot->points->len - 1), &point);
        return;
    }
    resize(plots, plot, plot->points->len + 1);
    g_array_index(plot->points, struct plot_point, plot->points->len - 1) = point;
    fit(plots, plot);
    while (plots->shared_points > SHARED_POINTS) {
        plots->most_points /= 2;
        for (guint i = 0; i < plots->series.list->len; i++) {
            fit(plots, plot_at(plots, i));
        }
    }
}

void plots_add(struct plots *plots, const struct event *event)
{
    series_set_add(&plots->series, event, add_value, plots);
}

static void append_value(GString *out, const struct plotted_value *value)
{
    json_unsigned(out, value->seq);
    json_double(out, value->value);
}

static void append_points(GString *out, const struct plot *plot)
{
    json_open(out, '[');
    for (guint i = 0; i < plot->points->len; i++) {
        const struct plot_point *point = &g_array_index(plot->points, struct plot_point, i);
        json_open(out, '[');
        json_unsigned(out, point->time_ns);
        if (plot->stride > 1) {
            json_unsigned(out, point->seq);
            json_double(out, point->last);
            append_value(out, &point->least);
            append_value(out, &point->most);
        } else {
            append_value(out, &point->least);
        }
        json_close(out, ']');
    }
    json_close(out, ']');
}

void plots_append_json(GString *out, const struct plots *plots, const struct states *states)
{
    unsigned constants = 0;
    json_bool(json_key(out, "morePlots"), plots->series.overflowed);
    json_open(json_key(out, "plots"), '[');
    for (guint i = 0; i < plots->series.list->len; i++) {
        const struct series *series = plots->series.list->pdata[i];
        const struct plot *plot = series->data;
        unsigned object = 0;
        if (!states_find(states, series->copy, &object) || (plot->values == 1 && constants++ >= MOST_CONSTANT_PLOTS)) {
            continue;
        }
        json_open(out, '{');
        json_string(json_key(out, "name"), series->name);
        json_unsigned(json_key(out, "object"), object);
        g_string_append_printf(json_key(out, "bytes"), "[%u,%u]", series->offset, series->size);
        json_unsigned(json_key(out, "stride"), plot->stride);
        append_points(json_key(out, "points"), plot);
        json_close(out, '}');
    }
    json_close(out, ']');
}
