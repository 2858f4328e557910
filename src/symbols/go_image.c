#include "symbols/go_image.h"

#include <glib.h>

/* A struct's type lists its fields as a name, a type and an offset. */
enum { FIELD_SIZE = 24, FIELD_OFFSET = 16, MOST_FIELDS = 200 };

struct segment {
    uint64_t address;
    size_t size;
    const uint8_t *bytes;
    uint8_t *copy; /* of a segment that is relocated, or NULL */
};

struct go_image {
    GArray *segments; /* in rising order */
};

static struct segment *segment_at(const struct go_image *image, uint64_t address)
{
    for (guint i = 0; i < image->segments->len; i++) {
        struct segment *segment = &g_array_index(image->segments, struct segment, i);
        if (address - segment->address < segment->size) {
            return segment;
        }
    }
    return NULL;
}

/* Some linkers leave zeros in the file where the loader is to put an address. */
static void relocate(struct go_image *image, Elf_Data *relocations)
{
    GElf_Rela rela;
    for (int i = 0; gelf_getrela(relocations, i, &rela) != NULL; i++) {
        struct segment *segment = segment_at(image, rela.r_offset);
        if (GELF_R_TYPE(rela.r_info) != R_X86_64_RELATIVE || segment == NULL ||
            segment->address + segment->size - rela.r_offset < sizeof rela.r_addend ||
            go_image_number(image, rela.r_offset, sizeof rela.r_addend) == (uint64_t)rela.r_addend) {
            continue;
        }
        if (segment->copy == NULL) {
            segment->bytes = segment->copy = g_memdup2(segment->bytes, segment->size);
        }
        memcpy(segment->copy + (rela.r_offset - segment->address), &rela.r_addend, sizeof rela.r_addend);
    }
}

struct go_image *go_image_create(Elf *elf)
{
    struct go_image *image = g_new(struct go_image, 1);
    image->segments = g_array_new(FALSE, FALSE, sizeof(struct segment));
    size_t file_size = 0;
    const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &file_size);
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header) != NULL; i++) {
        if (header.p_type == PT_LOAD && header.p_offset < file_size) {
            const struct segment segment = {header.p_vaddr, MIN(header.p_filesz, file_size - header.p_offset),
                                            file + header.p_offset, NULL};
            g_array_append_val(image->segments, segment);
        }
    }
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section != NULL; section = elf_nextscn(elf, section)) {
        GElf_Shdr about;
        if (gelf_getshdr(section, &about) != NULL && about.sh_type == SHT_RELA) {
            relocate(image, elf_getdata(section, NULL));
        }
    }
    return image;
}

void go_image_destroy(struct go_image *image)
{
    for (guint i = 0; i < image->segments->len; i++) {
        g_free(g_array_index(image->segments, struct segment, i).copy);
    }
    g_array_unref(image->segments);
    g_free(image);
}

struct cursor go_image_at(const struct go_image *image, uint64_t address)
{
    const struct segment *segment = segment_at(image, address);
    struct cursor cursor = segment != NULL ? cursor_over(segment->bytes, segment->size) : cursor_over(NULL, 0);
    cursor_bytes(&cursor, segment != NULL ? address - segment->address : 1);
    return cursor;
}

uint64_t go_image_number(const struct go_image *image, uint64_t address, size_t size)
{
    struct cursor cursor = go_image_at(image, address);
    const uint8_t *bytes = cursor_bytes(&cursor, size);
    uint64_t number = 0;
    if (bytes != NULL) {
        memcpy(&number, bytes, size);
    }
    return number;
}

uint64_t go_image_search(const struct go_image *image, uint64_t from, const void *bytes, size_t size)
{
    for (guint i = 0; i < image->segments->len; i++) {
        const struct segment *segment = &g_array_index(image->segments, struct segment, i);
        const size_t skipped = MIN(from - MIN(from, segment->address), segment->size);
        const uint8_t *found = memmem(segment->bytes + skipped, segment->size - skipped, bytes, size);
        const uint64_t address = found != NULL ? segment->address + (size_t)(found - segment->bytes) : 0;
        if (found != NULL && address >= from) {
            return address;
        }
    }
    return 0;
}

/* A name is a byte of flags, its length and its letters. */
static bool field_is_named(const struct go_image *image, uint64_t field, const char *name)
{
    struct cursor text = go_image_at(image, go_image_number(image, field, sizeof(uint64_t)) + 1);
    const struct cursor letters = cursor_part(&text);
    return cursor_left(&letters) == strlen(name) && memcmp(letters.at, name, strlen(name)) == 0;
}

static bool read_fields(const struct go_image *image, uint64_t first, const struct go_field *fields, size_t count)
{
    size_t found = 0;
    uint64_t last_offset = 0;
    for (uint64_t field = first; found < count && field < first + (uint64_t)MOST_FIELDS * FIELD_SIZE;
         field += FIELD_SIZE) {
        const uint64_t offset = go_image_number(image, field + FIELD_OFFSET, sizeof offset);
        if (offset < last_offset || offset > UINT16_MAX) {
            break;
        }
        last_offset = offset;
        /* The table of relocations has the names' addresses too, with the same number behind each. */
        if (field_is_named(image, field, fields[found].name) && (found == 0 || offset > *fields[found - 1].offset)) {
            *fields[found++].offset = (uint32_t)offset;
        }
    }
    return found == count;
}

bool go_image_find_fields(const struct go_image *image, const struct go_field *fields, size_t count)
{
    g_autoptr(GString) name = g_string_new(fields[0].name);
    g_string_prepend_c(name, (char)name->len);
    g_string_prepend_c(name, 0);
    for (uint64_t at = 0; (at = go_image_search(image, at + 1, name->str, name->len)) != 0;) {
        for (uint64_t field = 0; (field = go_image_search(image, field + 1, &at, sizeof at)) != 0;) {
            if (read_fields(image, field, fields, count)) {
                return true;
            }
        }
    }
    return false;
}
