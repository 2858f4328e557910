#include "export/spool.h"

#include "base/error.h"
#include "base/file_io.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct extent {
    off_t start;
    size_t size;
};

/* Both are NULL until needed. */
struct bucket {
    GArray *spilled; /* struct extent */
    GString *held;
};

struct spool {
    char *folder;
    FILE *file;
    size_t memory;
    size_t held;
    unsigned count;
    struct bucket buckets[];
};

struct spool *spool_create(unsigned buckets, size_t memory, const char *folder)
{
    struct spool *spool = g_malloc0(sizeof *spool + buckets * sizeof spool->buckets[0]);
    spool->folder = g_strdup(folder);
    spool->memory = memory;
    spool->count = buckets;
    return spool;
}

static void release(struct bucket *bucket)
{
    if (bucket->held != NULL) {
        g_string_free(g_steal_pointer(&bucket->held), TRUE);
    }
}

void spool_destroy(struct spool *spool)
{
    for (unsigned i = 0; i < spool->count; i++) {
        release(&spool->buckets[i]);
        g_clear_pointer(&spool->buckets[i].spilled, g_array_unref);
    }
    if (spool->file != NULL) {
        (void)fclose(spool->file);
    }
    g_free(spool->folder);
    g_free(spool);
}

static bool spool_failed(const struct spool *spool, GError **error)
{
    return fail_with(error, "cannot keep the export's temporary file in %s: %s", spool->folder, g_strerror(errno));
}

static bool open_file(struct spool *spool)
{
    g_autofree char *path = g_build_filename(spool->folder, ".ichnaea-spool-XXXXXX", NULL);
    const int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor >= 0) {
        unlink(path);
        spool->file = fdopen(descriptor, "w+");
    }
    return spool->file != NULL;
}

static bool spill(struct spool *spool)
{
    for (unsigned i = 0; i < spool->count; i++) {
        struct bucket *bucket = &spool->buckets[i];
        if (bucket->held == NULL) {
            continue;
        }
        const struct extent extent = {ftello(spool->file), bucket->held->len};
        if (fwrite(bucket->held->str, 1, extent.size, spool->file) != extent.size) {
            return false;
        }
        bucket->spilled = bucket->spilled != NULL ? bucket->spilled : g_array_new(FALSE, FALSE, sizeof extent);
        g_array_append_val(bucket->spilled, extent);
        release(bucket);
    }
    spool->held = 0;
    return fflush(spool->file) == 0;
}

bool spool_add(struct spool *spool, unsigned bucket, const GString *text, GError **error)
{
    GString **held = &spool->buckets[bucket].held;
    *held = *held != NULL ? *held : g_string_new(NULL);
    text_bytes(*held, text->str, text->len);
    spool->held += text->len;
    return spool->held < spool->memory || ((spool->file != NULL || open_file(spool)) && spill(spool)) ||
           spool_failed(spool, error);
}

bool spool_write(struct spool *spool, unsigned bucket, struct output *output, GError **error)
{
    const struct bucket *chosen = &spool->buckets[bucket];
    for (unsigned i = 0; chosen->spilled != NULL && i < chosen->spilled->len && output_drain(output); i++) {
        const struct extent *extent = &g_array_index(chosen->spilled, struct extent, i);
        char *room = text_extend(output->text, extent->size);
        if (!file_read_at(fileno(spool->file), (uint64_t)extent->start, room, extent->size)) {
            return spool_failed(spool, error);
        }
    }
    if (chosen->held != NULL) {
        text_bytes(output->text, chosen->held->str, chosen->held->len);
    }
    return true;
}
