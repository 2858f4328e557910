#include "export/html/plots.h"

#include "base/json.h"

enum { MOST_PLOTS = 256, MOST_POINTS = 2048, MOST_OUTLIERS = 16 };

struct plot_point {
    uint64_t time_ns;
    uint64_t seq;
    double least;
    double most;
    double last;
};

struct plot {
    uint64_t stride; /* the values in each point */
    uint64_t values;
    double least;
    double most;
    unsigned outliers[2]; /* below the earlier values, and above them */
    unsigned count;
    struct plot_point points[MOST_POINTS];
};

void plots_init(struct series_set *plots)
{
    series_set_init(plots, MOST_PLOTS);
}

void plots_deinit(struct series_set *plots)
{
    for (unsigned i = 0; i < plots->list->len; i++) {
        g_free(((struct series *)plots->list->pdata[i])->data);
    }
    series_set_deinit(plots);
}

static void merge_point(struct plot_point *point, const struct plot_point *next)
{
    point->least = MIN(point->least, next->least);
    point->most = MAX(point->most, next->most);
    point->last = next->last;
}

static void halve(struct plot *plot)
{
    plot->count /= 2;
    plot->stride *= 2;
    for (size_t i = 0; i < plot->count; i++) {
        plot->points[i] = plot->points[2 * i];
        merge_point(&plot->points[i], &plot->points[2 * i + 1]);
    }
}

/* Only the first MOST_OUTLIERS new extremes in each direction count, or a rising counter would always be an outlier.
 * After those, a value must more than double the range. */
static bool is_outlier(struct plot *plot, double value)
{
    const double excess = MAX(plot->least - value, value - plot->most);
    const bool stands_out =
        excess > plot->most - plot->least || (excess > 0 && plot->outliers[value > plot->most]++ < MOST_OUTLIERS);
    plot->least = MIN(plot->least, value);
    plot->most = MAX(plot->most, value);
    return stands_out;
}

static void add_value(struct series *series, const struct event *event, void *context)
{
    bool *stands_out = context;
    struct plot *plot = series->data;
    if (plot == NULL) {
        plot = series->data = g_new0(struct plot, 1);
        plot->stride = 1;
        plot->least = plot->most = series->value;
    }
    *stands_out |= is_outlier(plot, series->value);
    const struct plot_point point = {event->time_ns, event->seq, series->value, series->value, series->value};
    if ((plot->values++ & (plot->stride - 1)) != 0) {
        merge_point(&plot->points[plot->count - 1], &point);
        return;
    }
    if (plot->count == MOST_POINTS) {
        halve(plot);
    }
    plot->points[plot->count++] = point;
}

bool plots_add(struct series_set *plots, const struct event *event)
{
    bool stands_out = false;
    series_set_add(plots, event, add_value, &stands_out);
    return stands_out;
}

void plots_append_json(GString *out, const struct series_set *plots)
{
    json_bool(json_key(out, "morePlots"), plots->overflowed);
    json_open(json_key(out, "plots"), '[');
    for (unsigned i = 0; i < plots->list->len; i++) {
        const struct series *series = plots->list->pdata[i];
        const struct plot *plot = series->data;
        json_open(out, '{');
        json_string(json_key(out, "name"), series->name);
        json_unsigned(json_key(out, "stride"), plot->stride);
        json_open(json_key(out, "points"), '[');
        for (const struct plot_point *point = plot->points; point < plot->points + plot->count; point++) {
            json_open(out, '[');
            json_unsigned(out, point->time_ns);
            json_unsigned(out, point->seq);
            json_double(out, point->least);
            json_double(out, point->most);
            json_double(out, point->last);
            json_close(out, ']');
        }
        text_add(out, "]}");
    }
    json_close(out, ']');
}
