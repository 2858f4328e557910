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

static out_of_memory_handler *_Atomic cleanup;
static void *cleanup_data;

static void write_error(const char *text)
{
    write_fully(STDERR_FILENO, text, strlen(text));
}

static void exit_out_of_memory(void)
{
    static atomic_flag exiting = ATOMIC_FLAG_INIT;
    out_of_memory_handler *handler = cleanup;
    if (handler == NULL) {
        return;
    }
    while (atomic_flag_test_and_set(&exiting)) {
        pause();
    }
    const char *left = handler(cleanup_data);
    write_error("ichnaea: the recorder ran out of memory; ");
    write_error(limits_remedy(ENOMEM));
    write_error("\n");
    write_error(left != NULL ? left : "");
    _exit(RECORD_FAILED_STATUS);
}

static void on_glib_message(const char *domain, GLogLevelFlags level, const char *message, gpointer data)
{
    if ((level & G_LOG_LEVEL_ERROR) != 0 &&
        (strstr(message, "alloc") != NULL || strstr(message, "not enough memory") != NULL)) {
        exit_out_of_memory();
    }
    g_log_default_handler(domain, level, message, data);
}

static void on_crash(int number)
{
    if (errno == ENOMEM) {
        exit_out_of_memory();
    }
    (void)raise(number);
}

void out_of_memory_watch(out_of_memory_handler *handler, void *data)
{
    if (limits_memory_limit() == NULL) {
        return;
    }
    cleanup_data = data;
    cleanup = handler;
    g_log_set_default_handler(on_glib_message, NULL);
    memory_failure_handler = exit_out_of_memory;
    const struct sigaction action = {.sa_handler = on_crash, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGABRT, &action, NULL);
    sigaction(SIGSEGV, &action, NULL);
    (void)atexit(exit_out_of_memory);
}

void out_of_memory_end_watch(void)
{
    cleanup = NULL;
}
