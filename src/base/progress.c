#include "base/progress.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum { FIRST_DELAY_US = 500000, INTERVAL_US = 100000 };

static _Thread_local int64_t due_us;
static _Thread_local bool visible;
static _Thread_local bool silenced;

void progress_show(const char *activity, uint64_t done, uint64_t total)
{
    const int64_t now = g_get_monotonic_time();
    if (due_us == 0) {
        due_us = now + FIRST_DELAY_US;
    }
    if (silenced || now < due_us || total == 0) {
        return;
    }
    due_us = now + INTERVAL_US;
    if (isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0) {
        (void)fprintf(stderr, "\r%s %.0f%%\033[K", activity, 100.0 * (double)MIN(done, total) / (double)total);
        visible = true;
    }
}

void progress_clear(void)
{
    if (visible) {
        (void)fputs("\r\033[K", stderr);
    }
    visible = false;
    due_us = 0;
}

void progress_silence(void)
{
    progress_clear();
    silenced = true;
}
