#include "symbols/inflated.h"

#include <glib.h>
#include <libdeflate.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#define SECTION_ALIGNMENT 16U
/* Deflate cannot do better than this. */
#define BEST_RATIO 1032U

struct inflated {
    char *key;
    unsigned users;
    uint8_t *image;
    size_t size;
};

/* What a section adds to the image. */
struct contents {
    const uint8_t *stored;
    size_t stored_size;
    size_t size;
    bool is_deflated;
};

static GMutex lock;
static GHashTable *by_key;

static size_t aligned(size_t size)
{
    return (size + SECTION_ALIGNMENT - 1) & -(size_t)SECTION_ALIGNMENT;
}

static struct contents contents_of(Elf_Scn *section)
{
    GElf_Shdr header;
    const bool is_kept = gelf_getshdr(section, &header) != NULL && (header.sh_flags & SHF_ALLOC) == 0;
    const Elf_Data *data = is_kept ? elf_rawdata(section, NULL) : NULL;
    if (data == NULL || data->d_buf == NULL) {
        return (struct contents){0};
    }
    Elf64_Chdr packing = {0};
    if ((header.sh_flags & SHF_COMPRESSED) != 0 && data->d_size > sizeof packing) {
        memcpy(&packing, data->d_buf, sizeof packing);
    }
    if (packing.ch_type != ELFCOMPRESS_ZLIB || packing.ch_size / BEST_RATIO > data->d_size) {
        return (struct contents){data->d_buf, data->d_size, data->d_size, false};
    }
    return (struct contents){(const uint8_t *)data->d_buf + sizeof packing, data->d_size - sizeof packing,
                             packing.ch_size, true};
}

static bool unpack(struct contents contents, uint8_t *to)
{
    if (!contents.is_deflated) {
        memcpy(to, contents.stored, contents.size);
        return true;
    }
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    const bool is_whole =
        decompressor != NULL && libdeflate_zlib_decompress(decompressor, contents.stored, contents.stored_size, to,
                                                           contents.size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    return is_whole;
}

static size_t headers_size(const GElf_Ehdr *header)
{
    return aligned(sizeof *header + header->e_shnum * sizeof(Elf64_Shdr));
}

/* The image has the file's header, then its section headers, then the sections. */
static bool fill(uint8_t *image, Elf *elf, GElf_Ehdr header)
{
    header.e_phoff = header.e_phnum = 0;
    header.e_shoff = sizeof header;
    memcpy(image, &header, sizeof header);
    Elf64_Shdr *sections = (Elf64_Shdr *)(void *)(image + sizeof header);
    size_t offset = headers_size(&header);
    for (size_t i = 1; i < header.e_shnum; i++) {
        const struct contents contents = contents_of(elf_getscn(elf, i));
        /* libelf would write to the shared image as it unpacked a section of another kind. */
        if (gelf_getshdr(elf_getscn(elf, i), &sections[i]) == NULL ||
            contents.is_deflated != ((sections[i].sh_flags & SHF_COMPRESSED) != 0) ||
            (contents.size != 0 && !unpack(contents, image + offset))) {
            return false;
        }
        sections[i].sh_type = contents.size != 0 ? sections[i].sh_type : SHT_NOBITS;
        sections[i].sh_flags &= ~(uint64_t)SHF_COMPRESSED;
        sections[i].sh_offset = offset;
        sections[i].sh_size = contents.size;
        offset += aligned(contents.size);
    }
    return true;
}

static struct inflated *create(Elf *elf, const GElf_Ehdr *header, size_t size)
{
    uint8_t *image = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (image == MAP_FAILED) {
        return NULL;
    }
    /* Faulting in small pages would take half as long as the inflating. */
    madvise(image, size, MADV_HUGEPAGE);
    if (!fill(image, elf, *header)) {
        munmap(image, size);
        return NULL;
    }
    struct inflated *inflated = g_new(struct inflated, 1);
    *inflated = (struct inflated){.image = image, .size = size};
    return inflated;
}

/* A path may lead to another file later, so a file is known by its contents. */
static char *key_of(Elf *elf)
{
    GString *key = g_string_new(NULL);
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section != NULL; section = elf_nextscn(elf, section)) {
        const struct contents contents = contents_of(section);
        g_string_append_printf(key, "%zx:%x ", contents.size,
                               libdeflate_crc32(0, contents.stored, contents.stored_size));
    }
    return g_string_free(key, FALSE);
}

struct inflated *inflated_acquire(Elf *elf)
{
    GElf_Ehdr header;
    if (gelf_getehdr(elf, &header) == NULL || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB || header.e_shstrndx >= header.e_shnum) {
        return NULL;
    }
    size_t size = headers_size(&header);
    bool is_any_deflated = false;
    for (size_t i = 1; i < header.e_shnum; i++) {
        const struct contents contents = contents_of(elf_getscn(elf, i));
        size += aligned(contents.size);
        is_any_deflated |= contents.is_deflated;
    }
    if (!is_any_deflated) {
        return NULL;
    }
    g_autofree char *key = key_of(elf);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    by_key = by_key != NULL ? by_key : g_hash_table_new(g_str_hash, g_str_equal);
    struct inflated *inflated = g_hash_table_lookup(by_key, key);
    if (inflated == NULL && (inflated = create(elf, &header, size)) != NULL) {
        inflated->key = g_steal_pointer(&key);
        g_hash_table_insert(by_key, inflated->key, inflated);
    }
    if (inflated != NULL) {
        inflated->users++;
    }
    return inflated;
}

void inflated_release(struct inflated *inflated)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (inflated != NULL && --inflated->users == 0) {
        g_hash_table_remove(by_key, inflated->key);
        munmap(inflated->image, inflated->size);
        g_free(inflated->key);
        g_free(inflated);
    }
}

Elf *inflated_open(const struct inflated *inflated)
{
    return elf_memory((char *)inflated->image, inflated->size);
}
