#include "record/attach/images.h"

#include "base/file_io.h"
#include "format/attach.h"
#include "record/host/proc.h"

#include <link.h>
#include <string.h>
#include <sys/stat.h>

#define MOST_IMAGES 65536U
#define MOST_CHAIN_LINKS 4096U
#define START_TIMEOUT_US (3 * G_TIME_SPAN_SECOND)
#define RETRY_US 1000U
#define SEARCH_BLOCK 65536U
#define RUNTIME_CODE_MAX (UINT64_C(8) << 20)

static void read_segments(struct image *image, const struct target *target, uint64_t table, uint64_t count,
                          uint64_t *dynamic)
{
    Elf64_Phdr segment;
    for (uint64_t i = 0;
         i < count && file_read_at(target->memory, table + i * sizeof segment, &segment, sizeof segment); i++) {
        const uint64_t start = image->bias + segment.p_vaddr;
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) {
            image->code.start = image->code.start != 0 ? image->code.start : start;
            image->code.end = start + segment.p_memsz;
        } else if (segment.p_type == PT_DYNAMIC) {
            *dynamic = start;
        }
    }
}

static void read_dynamic(struct image *image, const struct target *target, uint64_t address)
{
    for (Elf64_Dyn entry; file_read_at(target->memory, address, &entry, sizeof entry) && entry.d_tag != DT_NULL;
         address += sizeof entry) {
        /* The linker has added the bias already, unless the section is read-only. */
        const uint64_t pointer = entry.d_un.d_ptr + (entry.d_un.d_ptr < image->bias ? image->bias : 0);
        image->symbols = entry.d_tag == DT_SYMTAB ? pointer : image->symbols;
        image->strings = entry.d_tag == DT_STRTAB ? pointer : image->strings;
        image->gnu_hash = entry.d_tag == DT_GNU_HASH ? pointer : image->gnu_hash;
        image->hash = entry.d_tag == DT_HASH ? pointer : image->hash;
    }
}

static struct image read_library(const struct target *target, uint64_t bias, uint64_t dynamic)
{
    struct image image = {.bias = bias};
    Elf64_Ehdr header;
    if (file_read_at(target->memory, bias, &header, sizeof header) && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0) {
        read_segments(&image, target, bias + header.e_phoff, header.e_phnum, &dynamic);
    }
    read_dynamic(&image, target, dynamic);
    return image;
}

static bool symbol_matches(const struct image *image, const struct target *target, uint32_t index, const char *name,
                           struct code_bounds *found)
{
    Elf64_Sym symbol;
    if (!file_read_at(target->memory, image->symbols + index * sizeof symbol, &symbol, sizeof symbol) ||
        symbol.st_shndx == SHN_UNDEF) {
        return false;
    }
    g_autofree char *its_name = target_read_string(target, image->strings + symbol.st_name);
    if (strcmp(its_name, name) != 0) {
        return false;
    }
    *found = (struct code_bounds){image->bias + symbol.st_value, image->bias + symbol.st_value + symbol.st_size};
    return true;
}

static uint32_t word_at(const struct target *target, uint64_t table, uint64_t index)
{
    uint32_t word = 0;
    return file_read_at(target->memory, table + index * sizeof word, &word, sizeof word) ? word : 0;
}

static void search_gnu_hash(const struct image *image, const struct target *target, const char *name,
                            struct code_bounds *found)
{
    struct {
        uint32_t buckets, first_symbol, filter_words, filter_shift;
    } table;
    if (!file_read_at(target->memory, image->gnu_hash, &table, sizeof table) || table.buckets == 0) {
        return;
    }
    const uint64_t buckets = image->gnu_hash + sizeof table + table.filter_words * sizeof(uint64_t);
    /* g_str_hash is the same function as the GNU hash. */
    uint32_t index = word_at(target, buckets, g_str_hash(name) % table.buckets);
    for (unsigned links = 0; index != 0 && links < MOST_CHAIN_LINKS; links++, index++) {
        if (symbol_matches(image, target, index, name, found) ||
            (word_at(target, buckets, (uint64_t)table.buckets + index - table.first_symbol) & 1U) != 0) {
            return;
        }
    }
}

struct code_bounds image_symbol(const struct image *image, const struct target *target, const char *name)
{
    struct code_bounds found = {0};
    if (image->gnu_hash != 0) {
        search_gnu_hash(image, target, name, &found);
    } else if (image->hash != 0) {
        const uint32_t count = word_at(target, image->hash, 1);
        for (uint32_t index = 1; index < count && !symbol_matches(image, target, index, name, &found); index++) {
        }
    }
    return found;
}

const struct image *images_exporter(const struct images *images, const struct target *target, const char *name)
{
    for (guint i = 0; i < images->list->len; i++) {
        const struct image *image = &g_array_index(images->list, struct image, i);
        if (image_symbol(image, target, name).start != 0) {
            return image;
        }
    }
    return NULL;
}

uint64_t image_find_code(const struct image *image, const struct target *target, const void *bytes, size_t size)
{
    char block[SEARCH_BLOCK];
    for (uint64_t at = image->code.start; at < image->code.end; at += SEARCH_BLOCK - size) {
        const size_t length = MIN(SEARCH_BLOCK, image->code.end - at);
        const char *found = file_read_at(target->memory, at, block, length) ? memmem(block, length, bytes, size) : NULL;
        if (found != NULL) {
            return at + (uint64_t)(found - block);
        }
    }
    return 0;
}

static void clear_image(gpointer image)
{
    g_free(((struct image *)image)->name);
}

static bool read_list(struct images *images, const struct target *target, const struct r_debug *debug)
{
    struct link_map entry = {.l_next = debug->r_map};
    while (entry.l_next != NULL) {
        if (images->list->len == MOST_IMAGES ||
            !file_read_at(target->memory, (uintptr_t)entry.l_next, &entry, sizeof entry)) {
            return false;
        }
        uint64_t dynamic = (uintptr_t)entry.l_ld;
        struct image image = read_library(target, entry.l_addr, dynamic);
        if (images->list->len == 0 && image.code.start == 0) {
            read_segments(&image, target, target_auxv(target, AT_PHDR), target_auxv(target, AT_PHNUM), &dynamic);
        }
        image.name = target_read_string(target, (uintptr_t)entry.l_name);
        g_array_append_val(images->list, image);
    }
    return images->list->len != 0;
}

static bool read_by_glibc(struct images *images, const struct target *target)
{
    struct r_debug debug;
    if (!file_read_at(target->memory, images->debug, &debug, sizeof debug) || !read_list(images, target, &debug)) {
        return false;
    }
    images->runtime = images_exporter(images, target, ATTACH_ABI_SYMBOL);
    images->libc = images_exporter(images, target, "gnu_get_libc_version");
    for (guint i = 0; i < images->list->len; i++) {
        const struct image *image = &g_array_index(images->list, struct image, i);
        images->linker = code_bounds_contain(image->code, debug.r_brk) ? image : images->linker;
    }
    return images->libc != NULL && images->linker != NULL;
}

/* Run as `ld.so PROGRAM`, the linker is what the kernel takes for the program. */
static uint64_t linker_base(const struct target *target)
{
    const uint64_t base = target_auxv(target, AT_BASE);
    return base != 0 ? base : target_auxv(target, AT_PHDR) & ~(uint64_t)(TRACE_PAGE - 1);
}

/* An injected runtime may have no file, and the kernel may then have merged its code with a mapping below. */
static bool add_runtime_in(struct images *images, const struct target *target, uint64_t start, uint64_t end)
{
    for (uint64_t page = end - TRACE_PAGE; page >= start && end - page < RUNTIME_CODE_MAX; page -= TRACE_PAGE) {
        struct image image = read_library(target, page, 0);
        if (image.code.start != 0 && image_symbol(&image, target, ATTACH_ABI_SYMBOL).start != 0) {
            image.name = g_strdup("");
            g_array_append_val(images->list, image);
            images->runtime = &g_array_index(images->list, struct image, images->list->len - 1);
            return true;
        }
    }
    return false;
}

static void find_injected_runtime(struct images *images, const struct target *target)
{
    g_autofree char *maps = proc_read(target->thread, "maps", NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(maps != NULL ? maps : "", "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        char *rest = NULL;
        const uint64_t start = g_ascii_strtoull(*line, &rest, 16);
        const uint64_t end = *rest == '-' ? g_ascii_strtoull(rest + 1, &rest, 16) : 0;
        const bool has_no_file = g_str_has_suffix(g_strchomp(rest), " 00:00 0");
        if (g_str_has_prefix(rest, " r-xp 00000000 ") && (has_no_file || strstr(rest, "/libichnaea") != NULL) &&
            start != 0 && add_runtime_in(images, target, start, end)) {
            return;
        }
    }
}

/* A static program lists nothing. musl's linker lists its modules once it has loaded them all. */
static bool read_without_glibc(struct images *images, const struct target *target, const struct image *linker)
{
    const uint64_t variable = image_symbol(linker, target, MUSL_DEBUG_SYMBOL).start;
    struct r_debug debug;
    if (variable == 0) {
        g_array_append_val(images->list, (struct image){.name = g_strdup("")});
    } else if (!file_read_at(target->memory, variable, &images->debug, sizeof images->debug) ||
               !file_read_at(target->memory, images->debug, &debug, sizeof debug) ||
               !read_list(images, target, &debug)) {
        return false;
    }
    find_injected_runtime(images, target);
    return true;
}

bool images_init(struct images *images, const struct target *target, GError **error)
{
    const struct image linker = read_library(target, linker_base(target), 0);
    *images = (struct images){.list = g_array_new(FALSE, FALSE, sizeof(struct image)),
                              .debug = target->needs_injection ? 0 : image_symbol(&linker, target, "_r_debug").start};
    g_array_set_clear_func(images->list, clear_image);
    const gint64 deadline = g_get_monotonic_time() + START_TIMEOUT_US;
    while (target->needs_injection ? !read_without_glibc(images, target, &linker) : !read_by_glibc(images, target)) {
        if (!target_is_there(target)) {
            return target_vanished(target, error);
        }
        if (g_get_monotonic_time() > deadline) {
            return fail_with(error, "the dynamic linker of process %d has not listed its libraries; try again later",
                             target->pid);
        }
        g_array_set_size(images->list, 0);
        images->linker = NULL;
        g_usleep(RETRY_US);
    }
    return true;
}

void images_deinit(struct images *images)
{
    g_clear_pointer(&images->list, g_array_unref);
}

bool images_are_consistent(const struct images *images, const struct target *target)
{
    struct r_debug debug;
    return images->debug == 0 ||
           (file_read_at(target->memory, images->debug, &debug, sizeof debug) && debug.r_state == RT_CONSISTENT);
}

/* Prefers the plain path, which reads better in messages, if it leads to the same file as the one through /proc. */
static char *prefer_plain_path(const char *plain, const char *through_proc)
{
    struct stat ours;
    struct stat theirs;
    const bool same = plain != NULL && stat(plain, &ours) == 0 && stat(through_proc, &theirs) == 0 &&
                      ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
    return g_strdup(same ? plain : through_proc);
}

char **images_paths(const struct images *images, const struct target *target)
{
    GPtrArray *paths = g_ptr_array_new();
    g_autofree char *executable = target_path(target, "exe");
    g_autofree char *program = g_file_read_link(executable, NULL);
    g_ptr_array_add(paths, prefer_plain_path(program, executable));
    for (guint i = 1; i < images->list->len; i++) {
        const struct image *image = &g_array_index(images->list, struct image, i);
        if (strchr(image->name, '/') != NULL && image != images->runtime) {
            g_autofree char *start = target_path(target, image->name[0] == '/' ? "root" : "cwd/");
            g_autofree char *through_proc = g_strconcat(start, image->name, NULL);
            g_ptr_array_add(paths, prefer_plain_path(image->name, through_proc));
        }
    }
    g_ptr_array_add(paths, NULL);
    return (char **)g_ptr_array_free(paths, FALSE);
}
