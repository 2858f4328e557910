#include "record/inject/runtime_image.h"

#include "format/attach.h"

#include <elf.h>
#include <string.h>

#define LARGEST_LIBRARY (UINT64_C(64) << 20)
#define MOST_SEGMENTS 64U
#define PAGE_MASK ((uint64_t)TRACE_PAGE - 1)
#define RELR_BITS 63U

/* DT_RELRSZ and DT_RELR, which the headers of glibc 2.35 lack. */
enum { TAG_RELR_SIZE = 35, TAG_RELR = 36, TAG_COUNT };

struct library {
    const uint8_t *file;
    size_t file_size;
    Elf64_Phdr segments[MOST_SEGMENTS];
    unsigned segment_count;
    struct image_part *part;
    uint64_t dynamic[TAG_COUNT]; /* by tag */
};

struct linker {
    struct runtime_image *image;
    struct library libraries[IMAGE_LIBRARIES];
    uint64_t zeros; /* the offset of a page that stands in for undefined variables */
};

static bool fits(uint64_t offset, uint64_t size, uint64_t limit)
{
    return offset <= limit && size <= limit - offset;
}

static bool read_headers(struct library *library)
{
    Elf64_Ehdr header;
    if (library->file_size < sizeof header) {
        return false;
    }
    memcpy(&header, library->file, sizeof header);
    const size_t table_size = header.e_phnum * sizeof(Elf64_Phdr);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN || header.e_machine != EM_X86_64 ||
        header.e_phentsize != sizeof(Elf64_Phdr) || header.e_phnum > MOST_SEGMENTS ||
        !fits(header.e_phoff, table_size, library->file_size)) {
        return false;
    }
    memcpy(library->segments, library->file + header.e_phoff, table_size);
    library->segment_count = header.e_phnum;
    return true;
}

/* The writable segments must come last, on pages of their own. */
static bool lay_out(struct library *library, uint64_t start)
{
    uint64_t data = UINT64_MAX;
    uint64_t file_end = 0;
    uint64_t end = 0;
    bool is_like_file = true;
    for (unsigned i = 0; i < library->segment_count; i++) {
        const Elf64_Phdr *segment = &library->segments[i];
        if (segment->p_type != PT_LOAD) {
            continue;
        }
        const bool is_writable = (segment->p_flags & PF_W) != 0;
        const bool starts_data = is_writable && data == UINT64_MAX;
        data = starts_data ? segment->p_vaddr & ~PAGE_MASK : data;
        if (!fits(segment->p_offset, segment->p_filesz, library->file_size) || segment->p_filesz > segment->p_memsz ||
            !fits(segment->p_vaddr, segment->p_memsz, LARGEST_LIBRARY) || segment->p_vaddr < end ||
            (starts_data && end > data) || (!is_writable && data != UINT64_MAX)) {
            return false;
        }
        is_like_file &= is_writable || (segment->p_offset == segment->p_vaddr && segment->p_filesz == segment->p_memsz);
        file_end = segment->p_vaddr + segment->p_filesz;
        end = segment->p_vaddr + segment->p_memsz;
    }
    *library->part = (struct image_part){start, start + data, start + file_end,
                                         start + ((end + PAGE_MASK) & ~PAGE_MASK), is_like_file};
    return data <= file_end;
}

/* Reads from the library's address `address`. */
static bool load(const struct linker *linker, const struct library *library, uint64_t address, void *to, size_t size)
{
    const struct image_part *part = library->part;
    if (!fits(address, size, part->file_end - part->start)) {
        return false;
    }
    memcpy(to, linker->image->bytes + part->start + address, size);
    return true;
}

static void copy_segments(const struct linker *linker, const struct library *library)
{
    for (unsigned i = 0; i < library->segment_count; i++) {
        const Elf64_Phdr *segment = &library->segments[i];
        if (segment->p_type == PT_LOAD) {
            memcpy(linker->image->bytes + library->part->start + segment->p_vaddr, library->file + segment->p_offset,
                   segment->p_filesz);
        }
    }
}

static void read_dynamic(const struct linker *linker, struct library *library)
{
    for (unsigned i = 0; i < library->segment_count; i++) {
        Elf64_Dyn entry;
        for (uint64_t at = library->segments[i].p_vaddr;
             library->segments[i].p_type == PT_DYNAMIC && load(linker, library, at, &entry, sizeof entry) &&
             entry.d_tag != DT_NULL;
             at += sizeof entry) {
            if (entry.d_tag > 0 && entry.d_tag < TAG_COUNT) {
                library->dynamic[entry.d_tag] = entry.d_un.d_val;
            }
        }
    }
}

/* Returns the symbol's name, or NULL if the entry makes no sense. Nothing else tells where the table ends. */
static const char *read_symbol(const struct linker *linker, const struct library *library, uint64_t index,
                               Elf64_Sym *symbol)
{
    const uint64_t size = library->part->file_end - library->part->start;
    const uint64_t names = library->dynamic[DT_STRTAB];
    if (!load(linker, library, library->dynamic[DT_SYMTAB] + index * sizeof *symbol, symbol, sizeof *symbol) ||
        !fits(names, library->dynamic[DT_STRSZ], size) || symbol->st_name >= library->dynamic[DT_STRSZ]) {
        return NULL;
    }
    const char *name = (const char *)linker->image->bytes + library->part->start + names + symbol->st_name;
    return memchr(name, '\0', library->dynamic[DT_STRSZ] - symbol->st_name) != NULL ? name : NULL;
}

/* The offset in the image of what the library exports under that name, or 0. */
static uint64_t find_export(const struct linker *linker, const struct library *library, const char *wanted)
{
    Elf64_Sym symbol;
    const char *name = NULL;
    for (uint64_t index = 1; (name = read_symbol(linker, library, index, &symbol)) != NULL; index++) {
        if (symbol.st_shndx != SHN_UNDEF && strcmp(name, wanted) == 0) {
            return library->part->start + symbol.st_value;
        }
    }
    return 0;
}

/* Makes the word at the library's address `address` point to the offset `target` in the image, or be null. */
static bool bind(const struct linker *linker, const struct library *library, uint64_t address, uint64_t target,
                 bool is_null)
{
    const struct image_part *part = library->part;
    if (!fits(address, sizeof target, part->file_end - part->start) || part->start + address < part->data) {
        return false;
    }
    const uint64_t offset = part->start + address;
    memcpy(linker->image->bytes + offset, &target, sizeof target);
    if (!is_null) {
        g_array_append_val(linker->image->pointers, offset);
    }
    return true;
}

static bool apply(const struct linker *linker, const struct library *library, const Elf64_Rela *relocation)
{
    const uint64_t type = ELF64_R_TYPE(relocation->r_info);
    const uint64_t addend = (uint64_t)relocation->r_addend;
    if (type == R_X86_64_NONE || type == R_X86_64_RELATIVE) {
        return type == R_X86_64_NONE ||
               bind(linker, library, relocation->r_offset, library->part->start + addend, false);
    }
    /* Only the runtime's constructor has a resolver, and no constructor runs. */
    if (type == R_X86_64_IRELATIVE) {
        return library == &linker->libraries[IMAGE_RUNTIME] && bind(linker, library, relocation->r_offset, 0, true);
    }
    Elf64_Sym symbol;
    const char *name = read_symbol(linker, library, ELF64_R_SYM(relocation->r_info), &symbol);
    if (name == NULL || (type != R_X86_64_64 && type != R_X86_64_GLOB_DAT && type != R_X86_64_JUMP_SLOT) ||
        ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC) {
        return false;
    }
    uint64_t target = symbol.st_shndx != SHN_UNDEF ? library->part->start + symbol.st_value
                                                   : find_export(linker, &linker->libraries[IMAGE_DECODER], name);
    if (target == 0 && ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT) {
        target = linker->zeros;
    }
    return bind(linker, library, relocation->r_offset, target != 0 ? target + addend : 0, target == 0);
}

static bool apply_table(const struct linker *linker, const struct library *library, int table, int size)
{
    Elf64_Rela relocation;
    for (uint64_t at = 0; at < library->dynamic[size]; at += sizeof relocation) {
        if (!load(linker, library, library->dynamic[table] + at, &relocation, sizeof relocation) ||
            !apply(linker, library, &relocation)) {
            return false;
        }
    }
    return true;
}

static bool apply_in_place(const struct linker *linker, const struct library *library, uint64_t address)
{
    uint64_t addend = 0;
    return load(linker, library, address, &addend, sizeof addend) &&
           bind(linker, library, address, library->part->start + addend, false);
}

/* An even entry is an address. An odd one is a bitmap of the words that follow the last. */
static bool apply_packed_table(const struct linker *linker, const struct library *library)
{
    uint64_t next = 0;
    for (uint64_t at = 0, entry = 0; at < library->dynamic[TAG_RELR_SIZE]; at += sizeof entry) {
        if (!load(linker, library, library->dynamic[TAG_RELR] + at, &entry, sizeof entry)) {
            return false;
        }
        const bool is_bitmap = (entry & 1) != 0;
        const uint64_t first = is_bitmap ? next : entry;
        for (uint64_t bits = is_bitmap ? entry >> 1 : 1; bits != 0; bits &= bits - 1) {
            if (!apply_in_place(linker, library, first + (uint64_t)__builtin_ctzll(bits) * sizeof entry)) {
                return false;
            }
        }
        next = first + (is_bitmap ? RELR_BITS : 1) * sizeof entry;
    }
    return true;
}

/* Returns the library that is at fault, or IMAGE_LIBRARIES. */
static enum image_library link_all(struct linker *linker, GBytes *const files[IMAGE_LIBRARIES])
{
    struct runtime_image *image = linker->image;
    for (enum image_library i = 0; i < IMAGE_LIBRARIES; i++) {
        struct library *library = &linker->libraries[i];
        library->file = g_bytes_get_data(files[i], &library->file_size);
        library->part = &image->parts[i];
        if (!read_headers(library) || !lay_out(library, image->size)) {
            return i;
        }
        image->size = library->part->end;
    }
    linker->zeros = image->size;
    image->size += TRACE_PAGE;
    image->bytes = g_malloc0(image->size);
    for (enum image_library i = 0; i < IMAGE_LIBRARIES; i++) {
        copy_segments(linker, &linker->libraries[i]);
        read_dynamic(linker, &linker->libraries[i]);
    }
    for (enum image_library i = 0; i < IMAGE_LIBRARIES; i++) {
        const struct library *library = &linker->libraries[i];
        if (!apply_table(linker, library, DT_RELA, DT_RELASZ) ||
            !apply_table(linker, library, DT_JMPREL, DT_PLTRELSZ) || !apply_packed_table(linker, library)) {
            return i;
        }
    }
    image->abi = find_export(linker, &linker->libraries[IMAGE_RUNTIME], ATTACH_ABI_SYMBOL);
    uint32_t version = 0;
    const bool has_abi = image->abi != 0 && fits(image->abi, sizeof(struct attach_abi), image->parts[0].file_end) &&
                         load(linker, &linker->libraries[IMAGE_RUNTIME], image->abi, &version, sizeof version);
    return has_abi && version == ATTACH_VERSION ? IMAGE_LIBRARIES : IMAGE_RUNTIME;
}

bool runtime_image_init(struct runtime_image *image, GBytes *const files[IMAGE_LIBRARIES], GError **error)
{
    *image = (struct runtime_image){.pointers = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    struct linker linker = {.image = image};
    const enum image_library faulty = link_all(&linker, files);
    if (faulty == IMAGE_LIBRARIES) {
        return true;
    }
    runtime_image_deinit(image);
    return fail_with(error, "%s is damaged, or of another version; install it again",
                     faulty == IMAGE_RUNTIME ? "libichnaea.so" : "libZydis.so");
}

void runtime_image_deinit(struct runtime_image *image)
{
    g_clear_pointer(&image->bytes, g_free);
    g_clear_pointer(&image->pointers, g_array_unref);
}

uint8_t *runtime_image_relocate(const struct runtime_image *image, const struct image_part *part, uint64_t base)
{
    uint8_t *copy = g_memdup2(image->bytes + part->data, part->file_end - part->data);
    for (guint i = 0; i < image->pointers->len; i++) {
        const uint64_t offset = g_array_index(image->pointers, uint64_t, i);
        if (offset >= part->data && offset < part->file_end) {
            uint64_t word = 0;
            memcpy(&word, image->bytes + offset, sizeof word);
            word += base;
            memcpy(copy + (offset - part->data), &word, sizeof word);
        }
    }
    return copy;
}
