#include "symbols/debug_server.h"

#include "base/output.h"
#include "base/text.h"
#include "symbols/module_file.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ANNOUNCE_AFTER_US G_TIME_SPAN_SECOND
#define HURRIED_US (2 * G_TIME_SPAN_SECOND)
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

struct transfer {
    const struct debug_query *query;
    gint64 began;
    gint64 progressed; /* when the last bytes came */
    long received;
    bool is_announced;
    enum cancellation cancellation;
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
    return debug_server_is_set()
               ? "no debuginfod server gave any, so rebuild it with -g, install its debug symbols, or "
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

/* Returns whether to cancel. The library's own timeout is 90 s unless the user sets it. */
static int on_progress(debuginfod_client *client, long received, long total)
{
    struct transfer *transfer = library.get_user_data(client);
    const gint64 now = g_get_monotonic_time();
    (void)total;
    /* Until some server has begun to answer, `received` only counts the library's polls. */
    if (library.get_url(client) != NULL && received != transfer->received) {
        transfer->received = received;
        transfer->progressed = now;
    }
    if (servers_are_silent ||
        (g_getenv(DEBUGINFOD_TIMEOUT_ENV_VAR) == NULL && now - transfer->progressed > SILENCE_US)) {
        transfer->cancellation = CANCELLED_IN_SILENCE;
    } else if (transfer->query->is_hurried && now - transfer->began >= hurried_us_left) {
        transfer->cancellation = CANCELLED_IN_HURRY;
    } else if (!transfer->is_announced && now - transfer->began > ANNOUNCE_AFTER_US) {
        transfer->is_announced = true;
        complain("fetching the debug info of %s from %s", transfer->query->name, g_getenv(DEBUGINFOD_URLS_ENV_VAR));
    }
    return transfer->cancellation != NOT_CANCELLED;
}

/* Some releases cache a cancelled query as "no server has it", in the form of an empty file, and the next
 * run would not ask again. */
static void forget_miss(const struct debug_query *query)
{
    g_autofree char *old_place = g_build_filename(g_get_home_dir(), ".debuginfod_client_cache", NULL);
    g_autofree char *new_place = g_build_filename(g_get_user_cache_dir(), "debuginfod_client", NULL);
    const char *cache = g_getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR);
    if (cache == NULL) {
        cache = g_file_test(old_place, G_FILE_TEST_EXISTS) ? old_place : new_place;
    }
    g_autoptr(GString) build_id = g_string_new(NULL);
    text_hex(build_id, query->build_id, query->build_id_size);
    g_autofree char *path = g_build_filename(cache, build_id->str, "debuginfo", NULL);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size == 0) {
        unlink(path);
    }
}

static void explain_failure(const struct transfer *transfer, int cause)
{
    const char *name = transfer->query->name;
    const char *urls = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (transfer->cancellation == CANCELLED_IN_HURRY) {
        complain("the program was waiting, so the debug info of %s was not fetched; to wait for it, name that library "
                 "in a SPEC, as in %s:NAME",
                 name, name);
    } else if (transfer->cancellation == CANCELLED_IN_SILENCE || cause == ETIME || cause == ETIMEDOUT) {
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
    debuginfod_client *client = debug_server_is_set() && g_once(&loading, load_library, NULL) ? library.begin() : NULL;
    if (client == NULL) {
        return NULL;
    }
    struct transfer transfer = {.query = query, .began = g_get_monotonic_time(), .progressed = g_get_monotonic_time()};
    library.set_user_data(client, &transfer);
    library.set_progressfn(client, on_progress);
    char *cached = NULL;
    const int result = library.find_debuginfo(client, query->build_id, (int)query->build_id_size, &cached);
    library.end(client);
    hurried_us_left -= query->is_hurried ? g_get_monotonic_time() - transfer.began : 0;
    if (result < 0) {
        if (transfer.cancellation != NOT_CANCELLED) {
            forget_miss(query);
        }
        explain_failure(&transfer, -result);
        return NULL;
    }
    close(result);
    char *path = g_strdup(cached);
    free(cached);
    return path;
}
