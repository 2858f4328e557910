#include "record/host/out_of_memory.h"

#include "base/byte_source.h"
#include "record/host/limits.h"
#include "record/interface/options.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static out_of_memory_handler *_Atomic tidy_up;
static void *tidy_up_data;

static void say(const char *text)
{
    write_fully(STDERR_FILENO, text, strlen(text));
}

static void give_up(void)
{
    static atomic_flag giving_up = ATOMIC_FLAG_INIT;
    out_of_memory_handler *handler = tidy_up;
    if (handler == NULL) {
        return;
    }
    while (atomic_flag_test_and_set(&giving_up)) {
        pause();
    }
    const char *left = handler(tidy_up_data);
    say("ichnaea: the recorder ran out of memory; ");
    say(limits_remedy(ENOMEM));
    say("\n");
    say(left != NULL ? left : "");
    _exit(RECORD_FAILED_STATUS);
}

static void on_glib_message(const char *domain, GLogLevelFlags level, const char *message, gpointer data)
{
    if ((level & G_LOG_LEVEL_ERROR) != 0 &&
        (strstr(message, "alloc") != NULL || strstr(message, "not enough memory") != NULL)) {
        give_up();
    }
    g_log_default_handler(domain, level, message, data);
}

static void on_crash(int number)
{
    if (errno == ENOMEM) {
        give_up();
    }
    (void)raise(number);
}

void out_of_memory_watch(out_of_memory_handler *handler, void *data)
{
    if (limits_memory_limit() == NULL) {
        return;
    }
    tidy_up_data = data;
    tidy_up = handler;
    g_log_set_default_handler(on_glib_message, NULL);
    memory_failure_handler = give_up;
    const struct sigaction action = {.sa_handler = on_crash, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGABRT, &action, NULL);
    sigaction(SIGSEGV, &action, NULL);
    (void)atexit(give_up);
}

void out_of_memory_end_watch(void)
{
    tidy_up = NULL;
}
