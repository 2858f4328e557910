#include "symbols/elf_file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define VERSION_HIDDEN 0x8000U

Elf *elf_file_open(const char *path, GError **error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        fail_with(error, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    elf_version(EV_CURRENT);
    struct stat status;
    Elf *elf = NULL;
    errno = 0;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
        elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    }
    GElf_Ehdr header;
    if (elf == NULL || gelf_getehdr(elf, &header) == NULL || elf_cntl(elf, ELF_C_FDREAD) != 0) {
        check_for_memory_failure();
        fail_with(error, "%s is not an ELF program or library", path);
        elf_end(elf);
        elf = NULL;
    }
    close(fd);
    return elf;
}

Elf_Scn *elf_file_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0) {
        return NULL;
    }
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section != NULL; section = elf_nextscn(elf, section)) {
        if (gelf_getshdr(section, header) != NULL && g_strcmp0(elf_strptr(elf, names, header->sh_name), name) == 0) {
            return section;
        }
    }
    return NULL;
}

Elf_Scn *elf_file_section_typed(Elf *elf, uint32_t type, GElf_Shdr *header)
{
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section != NULL; section = elf_nextscn(elf, section)) {
        if (gelf_getshdr(section, header) != NULL && header->sh_type == type) {
            return section;
        }
    }
    return NULL;
}

bool elf_file_segment(Elf *elf, uint32_t type, GElf_Phdr *header)
{
    for (int i = 0; gelf_getphdr(elf, i, header) != NULL; i++) {
        if (header->p_type == type) {
            return true;
        }
    }
    return false;
}

bool elf_file_segment_at(Elf *elf, uint64_t address, GElf_Phdr *header)
{
    for (int i = 0; gelf_getphdr(elf, i, header) != NULL; i++) {
        if (header->p_type == PT_LOAD && address >= header->p_vaddr && address - header->p_vaddr < header->p_memsz) {
            return true;
        }
    }
    return false;
}

const uint8_t *elf_file_bytes_at(Elf *elf, uint64_t address, size_t *available)
{
    size_t file_size = 0;
    const char *image = elf_rawfile(elf, &file_size);
    GElf_Phdr segment;
    if (image == NULL || !elf_file_segment_at(elf, address, &segment) || segment.p_offset > file_size) {
        return NULL;
    }
    const uint64_t stored = MIN(segment.p_filesz, file_size - segment.p_offset);
    const uint64_t offset = address - segment.p_vaddr;
    if (offset >= stored) {
        return NULL;
    }
    *available = stored - offset;
    return (const uint8_t *)image + segment.p_offset + offset;
}

bool elf_file_has_dwarf(Elf *elf)
{
    GElf_Shdr header;
    return (elf_file_section_named(elf, ".debug_info", &header) != NULL ||
            elf_file_section_named(elf, ".zdebug_info", &header) != NULL) &&
           header.sh_type != SHT_NOBITS;
}

static bool is_definition(const GElf_Sym *symbol)
{
    const int type = GELF_ST_TYPE(symbol->st_info);
    return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
           (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT || type == STT_TLS || type == STT_NOTYPE);
}

/* The table's strings, up to the end of the last that is whole. */
static Elf_Data strings_of(Elf *elf, const GElf_Shdr *table)
{
    const Elf_Data *data = elf_getdata(elf_getscn(elf, table->sh_link), NULL);
    const char *last = data != NULL && data->d_buf != NULL ? memrchr(data->d_buf, 0, data->d_size) : NULL;
    return last != NULL ? (Elf_Data){.d_buf = data->d_buf, .d_size = (size_t)(last + 1 - (const char *)data->d_buf)}
                        : (Elf_Data){0};
}

size_t elf_file_count_symbols(Elf *elf, uint32_t table_type)
{
    GElf_Shdr header;
    const Elf_Data *table = elf_getdata(elf_file_section_typed(elf, table_type, &header), NULL);
    return table != NULL ? table->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT) : 0;
}

void elf_file_read_symbols(Elf *elf, uint32_t table_type, GArray *symbols, GStringChunk *names)
{
    GElf_Shdr header = {0};
    Elf_Data *versions = NULL;
    if (table_type == SHT_DYNSYM) {
        versions = elf_getdata(elf_file_section_typed(elf, SHT_GNU_versym, &header), NULL);
    }
    Elf_Data *table = elf_getdata(elf_file_section_typed(elf, table_type, &header), NULL);
    const Elf_Data strings = strings_of(elf, &header);
    const char *source = NULL;
    GElf_Sym entry;
    for (int i = 0; table != NULL && gelf_getsym(table, i, &entry) != NULL; i++) {
        const char *name =
            entry.st_name != 0 && entry.st_name < strings.d_size ? (const char *)strings.d_buf + entry.st_name : NULL;
        /* Most names are never looked at, and reading them would page in the whole string table. */
        const bool named = name != NULL && (table_type == SHT_DYNSYM || name[0] != '\0');
        if (GELF_ST_TYPE(entry.st_info) == STT_FILE) {
            source = named ? name : NULL;
        }
        if (!named || !is_definition(&entry)) {
            continue;
        }
        const char *version = table_type == SHT_DYNSYM ? NULL : strchr(name, '@');
        GElf_Versym version_index = 0;
        if (versions != NULL) {
            gelf_getversym(versions, i, &version_index);
        }
        const struct module_symbol symbol = {
            .name = version == NULL ? name : g_string_chunk_insert_len(names, name, version - name),
            .source = GELF_ST_BIND(entry.st_info) == STB_LOCAL ? source : NULL,
            .address = entry.st_value,
            .size = entry.st_size,
            .type = GELF_ST_TYPE(entry.st_info),
            .binding = GELF_ST_BIND(entry.st_info),
            .hidden = GELF_ST_VISIBILITY(entry.st_other) == STV_HIDDEN,
            .dynamic = table_type == SHT_DYNSYM,
            .superseded = (version_index & VERSION_HIDDEN) != 0 || (version != NULL && version[1] != '@'),
        };
        g_array_append_val(symbols, symbol);
    }
}
