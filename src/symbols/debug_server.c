#include "symbols/debug_server.h"

#include "base/output.h"
#include "base/text.h"
#include "symbols/module_file.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ANNOUNCE_AFTER_US G_TIME_SPAN_SECOND
#define HURRIED_US (2 * G_TIME_SPAN_SECOND)
#define INTERVAL_US (G_TIME_SPAN_SECOND / 2)
#define SILENCE_US (20 * G_TIME_SPAN_SECOND)

/* The library brings libcurl and thirty more, which would slow every start, so it is loaded on first use. */
struct library {
    typeof(debuginfod_begin) *begin;
    typeof(debuginfod_set_user_data) *set_user_data;
    typeof(debuginfod_get_user_data) *get_user_data;
    typeof(debuginfod_set_progressfn) *set_progressfn;
    typeof(debuginfod_get_url) *get_url;
    typeof(debuginfod_find_debuginfo) *find_debuginfo;
    typeof(debuginfod_end) *end;
};

enum cancellation { NOT_CANCELLED, CANCELLED_IN_HURRY, CANCELLED_IN_SILENCE };

/* Some releases of the library report no progress until a server answers. So the download has a thread of its own,
 * which the caller can leave behind. Whichever of the two ends last frees this. */
struct transfer {
    GBytes *build_id;
    GAsyncQueue *ended;        /* gets this transfer when the result is in it */
    _Atomic gint64 progressed; /* when the last bytes came */
    long received;
    atomic_bool is_cancelled;
    int result;
    char *path;
};

static struct library library;
static _Atomic gint64 hurried_us_left = HURRIED_US;
static atomic_bool servers_are_silent; /* so only the cache is used from now on */
static atomic_bool failure_is_told;

bool debug_server_is_set(void)
{
    const char *urls = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
    return urls != NULL && urls[strspn(urls, " \t")] != '\0';
}

const char *debug_info_remedy(const struct module_file *file)
{
    if (module_file_has_go(file)) {
        return "build it without -s and -w in -ldflags, or name the folder of its debug symbols with --debug-dir";
    }
    return debug_server_is_set() ? "no debuginfod server had it, so rebuild it with -g, install its debug symbols, or "
                                   "name their folder with --debug-dir"
                                 : "rebuild it with -g, install its debug symbols, name their folder with --debug-dir, "
                                   "or set DEBUGINFOD_URLS";
}

static gpointer load_library(gpointer unused)
{
    (void)unused;
    void *handle = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);
    if (handle == NULL) {
        complain("DEBUGINFOD_URLS is set, but no debug info can be fetched: %s; install libdebuginfod", dlerror());
        return NULL;
    }
    library = (struct library){
        .begin = dlsym(handle, "debuginfod_begin"),
        .set_user_data = dlsym(handle, "debuginfod_set_user_data"),
        .get_user_data = dlsym(handle, "debuginfod_get_user_data"),
        .set_progressfn = dlsym(handle, "debuginfod_set_progressfn"),
        .get_url = dlsym(handle, "debuginfod_get_url"),
        .find_debuginfo = dlsym(handle, "debuginfod_find_debuginfo"),
        .end = dlsym(handle, "debuginfod_end"),
    };
    return handle;
}

/* Returns whether to cancel. */
static int on_progress(debuginfod_client *client, long received, long total)
{
    struct transfer *transfer = library.get_user_data(client);
    (void)total;
    /* Until some server has begun to answer, `received` only counts the library's polls. */
    if (library.get_url(client) != NULL && received != transfer->received) {
        transfer->received = received;
        transfer->progressed = g_get_monotonic_time();
    }
    return transfer->is_cancelled;
}

/* Some releases cache a cancelled query as "no server has it", in the form of an empty file, and the next
 * run would not ask again. */
static void forget_miss(GBytes *id)
{
    g_autofree char *old_place = g_build_filename(g_get_home_dir(), ".debuginfod_client_cache", NULL);
    g_autofree char *new_place = g_build_filename(g_get_user_cache_dir(), "debuginfod_client", NULL);
    const char *cache = g_getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR);
    if (cache == NULL) {
        cache = g_file_test(old_place, G_FILE_TEST_EXISTS) ? old_place : new_place;
    }
    g_autoptr(GString) build_id = g_string_new(NULL);
    text_hex(build_id, g_bytes_get_data(id, NULL), g_bytes_get_size(id));
    g_autofree char *path = g_build_filename(cache, build_id->str, "debuginfo", NULL);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size == 0) {
        unlink(path);
    }
}

static void transfer_clear(gpointer data)
{
    struct transfer *transfer = data;
    g_bytes_unref(transfer->build_id);
    g_async_queue_unref(transfer->ended);
    free(transfer->path);
}

static gpointer download(gpointer data)
{
    struct transfer *transfer = data;
    /* The library's sockets and files survive an exec, so a program that starts meanwhile would inherit them. This
     * gives the thread a descriptor table of its own. */
    close_range(STDERR_FILENO + 1, UINT_MAX, CLOSE_RANGE_UNSHARE);
    debuginfod_client *client = library.begin();
    transfer->result = -ENOMEM;
    if (client != NULL) {
        library.set_user_data(client, transfer);
        library.set_progressfn(client, on_progress);
        transfer->result = library.find_debuginfo(client, g_bytes_get_data(transfer->build_id, NULL),
                                                  (int)g_bytes_get_size(transfer->build_id), &transfer->path);
        library.end(client);
    }
    if (transfer->result >= 0) {
        close(transfer->result);
    } else if (transfer->is_cancelled) {
        forget_miss(transfer->build_id);
    }
    g_async_queue_push(transfer->ended, transfer);
    g_atomic_rc_box_release_full(transfer, transfer_clear);
    return NULL;
}

/* The thread may outlive the query, so it must never take a signal that the command waits for later. */
static bool start_download(struct transfer *transfer)
{
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    g_autoptr(GThread) thread = g_thread_try_new("debuginfod", download, g_atomic_rc_box_acquire(transfer), NULL);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (thread == NULL) {
        g_atomic_rc_box_release(transfer);
    }
    return thread != NULL;
}

/* The library's own timeout is 90 s unless the user sets it. */
static enum cancellation reason_to_cancel(const struct debug_query *query, const struct transfer *transfer,
                                          gint64 began)
{
    const gint64 now = g_get_monotonic_time();
    if (servers_are_silent ||
        (g_getenv(DEBUGINFOD_TIMEOUT_ENV_VAR) == NULL && now - transfer->progressed > SILENCE_US)) {
        return CANCELLED_IN_SILENCE;
    }
    return query->is_hurried && now - began >= hurried_us_left ? CANCELLED_IN_HURRY : NOT_CANCELLED;
}

/* Returns the library's result. A cancelled query still gets one interval, in which the cache can answer it. */
static int await_download(const struct debug_query *query, struct transfer *transfer, enum cancellation *cancellation)
{
    const gint64 began = g_get_monotonic_time();
    bool has_ended = false;
    for (bool is_announced = false; !has_ended && *cancellation == NOT_CANCELLED;) {
        *cancellation = reason_to_cancel(query, transfer, began);
        transfer->is_cancelled = *cancellation != NOT_CANCELLED;
        if (!is_announced && !transfer->is_cancelled && g_get_monotonic_time() - began >= ANNOUNCE_AFTER_US) {
            is_announced = true;
            complain("fetching the debug info of %s from %s", query->name, g_getenv(DEBUGINFOD_URLS_ENV_VAR));
        }
        has_ended = g_async_queue_timeout_pop(transfer->ended, INTERVAL_US) != NULL;
    }
    hurried_us_left -= query->is_hurried ? g_get_monotonic_time() - began : 0;
    return has_ended ? transfer->result : -ECANCELED;
}

static void explain_failure(const char *name, enum cancellation cancellation, int cause)
{
    const char *urls = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (cancellation == CANCELLED_IN_HURRY) {
        complain("the program was waiting, so the debug info of %s was not fetched; to wait for it, name that library "
                 "in a SPEC, as in %s:NAME",
                 name, name);
    } else if (cancellation == CANCELLED_IN_SILENCE || cause == ETIME || cause == ETIMEDOUT) {
        if (!atomic_exchange(&servers_are_silent, true)) {
            complain("debuginfod at %s did not answer in time for %s, so no more debug info is fetched; set "
                     "DEBUGINFOD_TIMEOUT to more seconds, or unset DEBUGINFOD_URLS",
                     urls, name);
        }
    } else if (cause != ENOENT && !atomic_exchange(&failure_is_told, true)) {
        complain("cannot fetch the debug info of %s from debuginfod at %s: %s; check DEBUGINFOD_URLS, or unset it",
                 name, urls, g_strerror(cause));
    }
}

char *debug_server_fetch(const struct debug_query *query)
{
    static GOnce loading = G_ONCE_INIT;
    if (!debug_server_is_set() || g_once(&loading, load_library, NULL) == NULL) {
        return NULL;
    }
    struct transfer *transfer = g_atomic_rc_box_new0(struct transfer);
    transfer->build_id = g_bytes_new(query->build_id, query->build_id_size);
    transfer->ended = g_async_queue_new();
    transfer->progressed = g_get_monotonic_time();
    enum cancellation cancellation = NOT_CANCELLED;
    const int result = start_download(transfer) ? await_download(query, transfer, &cancellation) : -EAGAIN;
    char *path = result >= 0 ? g_strdup(transfer->path) : NULL;
    g_atomic_rc_box_release_full(transfer, transfer_clear);
    if (result < 0) {
        explain_failure(query->name, cancellation, -result);
    }
    return path;
}
