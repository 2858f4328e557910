#include "export/spool.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct extent {
    off_t start;
    size_t size;
};

/* Both are NULL until needed. */
struct pile {
    GArray *spilled; /* struct extent */
    GString *held;
};

struct spool {
    char *folder;
    FILE *file;
    size_t memory;
    size_t held;
    unsigned count;
    struct pile piles[];
};

struct spool *spool_create(unsigned piles, size_t memory, const char *folder)
{
    struct spool *spool = g_malloc0(sizeof *spool + piles * sizeof spool->piles[0]);
    spool->folder = g_strdup(folder);
    spool->memory = memory;
    spool->count = piles;
    return spool;
}

static void release(struct pile *pile)
{
    if (pile->held != NULL) {
        g_string_free(g_steal_pointer(&pile->held), TRUE);
    }
}

void spool_destroy(struct spool *spool)
{
    for (unsigned i = 0; i < spool->count; i++) {
        release(&spool->piles[i]);
        g_clear_pointer(&spool->piles[i].spilled, g_array_unref);
    }
    if (spool->file != NULL) {
        (void)fclose(spool->file);
    }
    g_free(spool->folder);
    g_free(spool);
}

static bool spool_failed(const struct spool *spool, GError **error)
{
    return fail_with(error, "cannot use a temporary file in %s: %s", spool->folder, g_strerror(errno));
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
        struct pile *pile = &spool->piles[i];
        if (pile->held == NULL) {
            continue;
        }
        const struct extent extent = {ftello(spool->file), pile->held->len};
        if (fwrite(pile->held->str, 1, extent.size, spool->file) != extent.size) {
            return false;
        }
        pile->spilled = pile->spilled != NULL ? pile->spilled : g_array_new(FALSE, FALSE, sizeof extent);
        g_array_append_val(pile->spilled, extent);
        release(pile);
    }
    spool->held = 0;
    return fflush(spool->file) == 0;
}

bool spool_add(struct spool *spool, unsigned pile, const GString *text, GError **error)
{
    GString **held = &spool->piles[pile].held;
    *held = *held != NULL ? *held : g_string_new(NULL);
    text_bytes(*held, text->str, text->len);
    spool->held += text->len;
    return spool->held < spool->memory || ((spool->file != NULL || open_file(spool)) && spill(spool)) ||
           spool_failed(spool, error);
}

bool spool_replay(struct spool *spool, unsigned pile, struct output *output, GError **error)
{
    const struct pile *chosen = &spool->piles[pile];
    for (unsigned i = 0; chosen->spilled != NULL && i < chosen->spilled->len && output_drain(output); i++) {
        const struct extent *extent = &g_array_index(chosen->spilled, struct extent, i);
        char *room = text_extend(output->text, extent->size);
        if (pread(fileno(spool->file), room, extent->size, extent->start) != (ssize_t)extent->size) {
            return spool_failed(spool, error);
        }
    }
    if (chosen->held != NULL) {
        text_bytes(output->text, chosen->held->str, chosen->held->len);
    }
    return true;
}
