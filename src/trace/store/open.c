#include "trace/store/open.h"

#include "base/error.h"
#include "trace/model/system_code.h"
#include "trace/sealed/file_reader.h"
#include "trace/store/conversion.h"
#include "trace/store/identify.h"

#include <errno.h>
#include <fcntl.h>

/* Returns 0 or an errno. */
static int seal_to_temporary(const struct byte_source *raw, enum replay_mode mode, const char *folder,
                             struct byte_source *sealed)
{
    struct byte_source own = *raw;
    own.descriptor = raw->descriptor >= 0 ? fcntl(raw->descriptor, F_DUPFD_CLOEXEC, 0) : -1;
    if (own.descriptor < 0 && raw->descriptor >= 0) {
        return errno;
    }
    struct conversion conversion;
    conversion_init(&conversion, &own, mode, open_anonymous_file(folder));
    byte_source_from_descriptor(sealed, open_anonymous_file(folder));
    int failure = conversion_replay(&conversion);
    if (failure == 0) {
        failure = conversion_write(&conversion, sealed->descriptor);
    }
    conversion_deinit(&conversion);
    byte_source_measure(sealed);
    if (failure != 0) {
        byte_source_close(sealed);
    }
    return failure;
}

static struct trace *open_raw(struct byte_source *raw, enum replay_mode mode, GError **error)
{
    struct byte_source sealed;
    /* The disk may well be full, if that is why the trace is still raw. */
    int failure = mode == REPLAY_WHOLE ? seal_to_temporary(raw, mode, g_get_tmp_dir(), &sealed) : ENOSPC;
    if (failure != 0) {
        failure = seal_to_temporary(raw, mode, NULL, &sealed);
    }
    byte_source_close(raw);
    if (failure != 0) {
        fail_with(error, "cannot make a working copy of the unsealed trace: %s; set TMPDIR to a folder with room",
                  g_strerror(failure));
        return NULL;
    }
    struct trace *trace = sealed_read(&sealed);
    trace->summary.sealed = false;
    return trace;
}

static struct trace *open_sealed(const struct byte_source *source, const char *name, GError **error)
{
    struct trace *trace = sealed_read(source);
    if (!trace_check_architecture(trace->summary.config.architecture, name, error)) {
        g_clear_pointer(&trace, trace_close);
    }
    return trace;
}

struct trace *trace_open_lazily(const char *path, GError **error)
{
    struct byte_source source;
    enum trace_layout layout = LAYOUT_RAW;
    if (!trace_open_and_identify(&source, path, &layout, error)) {
        return NULL;
    }
    struct trace *trace =
        layout == LAYOUT_SEALED ? open_sealed(&source, path, error) : open_raw(&source, REPLAY_WHOLE, error);
    if (trace != NULL && !trace->has_checksums) {
        trace->summary.from_first_release = true;
        trace_mark_system_frames(trace);
    }
    return trace;
}

static struct trace *verified(struct trace *trace)
{
    if (trace != NULL) {
        sealed_verify_events(trace);
    }
    return trace;
}

struct trace *trace_open(const char *path, GError **error)
{
    return verified(trace_open_lazily(path, error));
}

struct trace *trace_open_memory(const void *bytes, size_t size, GError **error)
{
    struct byte_source source;
    enum trace_layout layout = LAYOUT_RAW;
    byte_source_from_memory(&source, bytes, size);
    if (!trace_identify(&source, "the input", &layout, error)) {
        return NULL;
    }
    return verified(layout == LAYOUT_SEALED ? open_sealed(&source, "the input", error)
                                            : open_raw(&source, REPLAY_ISOLATED, error));
}

bool trace_is_empty(const struct trace *trace)
{
    bool is_empty = trace->objects->len == 0 && trace->summary.lost == 0;
    for (enum event_kind kind = 0; is_empty && kind < EVENT_KIND_COUNT; kind++) {
        is_empty = kind == EVENT_SIGNAL || trace->summary.events_by_kind[kind] == 0;
    }
    return is_empty;
}

static bool check_empty_and_close(struct trace *trace)
{
    const bool is_empty = trace != NULL && trace_is_empty(trace);
    trace_close(trace);
    return is_empty;
}

/* Most traces can be seen not to be empty from their header or summary, which spares reading a long one. */
static bool may_be_empty(const char *path)
{
    struct byte_source source;
    enum trace_layout layout = LAYOUT_RAW;
    if (!trace_open_and_identify(&source, path, &layout, NULL)) {
        return false;
    }
    if (layout == LAYOUT_SEALED) {
        return check_empty_and_close(sealed_read_summary(&source));
    }
    uint32_t objects = 0;
    byte_source_read(&source, offsetof(struct trace_header, last_object), &objects, sizeof objects);
    byte_source_close(&source);
    return objects == 0;
}

bool trace_file_is_empty(const char *path)
{
    return may_be_empty(path) && check_empty_and_close(trace_open_lazily(path, NULL));
}
