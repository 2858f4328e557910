#include "base/duration.h"

#include <glib.h>
#include <string.h>

#define SPACES " \t"
#define LONGEST_SECONDS ((double)G_MAXINT32)

/* The unit's length in seconds, or 0 if there is no such unit. */
static double unit_seconds(const char *name)
{
    static const struct {
        const char *names[6];
        double seconds;
    } units[] = {
        {{"us", "µs", "usec"}, 1e-6},
        {{"ms", "msec"}, 1e-3},
        {{"s", "sec", "secs", "second", "seconds"}, 1},
        {{"m", "min", "mins", "minute", "minutes"}, 60},
        {{"h", "hr", "hrs", "hour", "hours"}, 60 * 60},
        {{"d", "day", "days"}, 24 * 60 * 60},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (g_strv_contains(units[i].names, name)) {
            return units[i].seconds;
        }
    }
    return 0;
}

/* Sums the parts of "1h 30m". Returns 0 if one lacks a number or a unit, or if a unit is not smaller than the last. */
static double sum_parts(const char *text)
{
    double seconds = 0;
    for (double last_unit = G_MAXDOUBLE; *text != '\0';) {
        char *end = NULL;
        const double number = g_ascii_strtod(text, &end);
        const char *name_start = end + strspn(end, SPACES);
        g_autofree char *name = g_strndup(name_start, strcspn(name_start, G_CSET_DIGITS "." SPACES));
        const double unit = unit_seconds(name);
        if (end == text || number < 0 || unit == 0 || unit >= last_unit) {
            return 0;
        }
        seconds += number * unit;
        last_unit = unit;
        text = name_start + strlen(name);
    }
    return seconds;
}

int64_t duration_parse(const char *text)
{
    g_autofree char *lower = g_strstrip(g_ascii_strdown(text, -1));
    char *end = NULL;
    const double bare = g_ascii_strtod(lower, &end);
    const double seconds = *end == '\0' ? bare : sum_parts(lower);
    return seconds > 0 && seconds < LONGEST_SECONDS ? MAX((int64_t)(seconds * G_USEC_PER_SEC + 0.5), 1) : 0;
}
