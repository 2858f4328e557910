#include "symbols/linkage.h"

#include "format/description.h"
#include "symbols/elf_file.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool dynamic_entry(Elf *elf, int64_t tag, uint64_t *value)
{
    GElf_Phdr segment;
    if (!elf_file_segment(elf, PT_DYNAMIC, &segment)) {
        return false;
    }
    Elf_Data *entries = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_DYN);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(entries, i, &entry) != NULL && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag == tag) {
            *value = entry.d_un.d_val;
            return true;
        }
    }
    return false;
}

static const char *string_at(Elf *elf, uint64_t address)
{
    size_t available = 0;
    const uint8_t *bytes = elf_file_bytes_at(elf, address, &available);
    return bytes != NULL && memchr(bytes, 0, available) != NULL ? (const char *)bytes : NULL;
}

const char *linkage_soname(const struct module_file *file)
{
    Elf *elf = module_file_elf(file);
    uint64_t strings = 0;
    uint64_t name = 0;
    return dynamic_entry(elf, DT_STRTAB, &strings) && dynamic_entry(elf, DT_SONAME, &name)
               ? string_at(elf, strings + name)
               : NULL;
}

bool linkage_is_musl(struct module_file *file)
{
    GElf_Ehdr header;
    uint64_t needed = 0;
    /* This spares other libraries the reading of their symbols. */
    if (gelf_getehdr(module_file_elf(file), &header) == NULL || header.e_type != ET_DYN || header.e_entry == 0 ||
        dynamic_entry(module_file_elf(file), DT_NEEDED, &needed)) {
        return false;
    }
    g_autoptr(GArray) symbols = g_array_new(FALSE, FALSE, sizeof(struct module_symbol));
    elf_file_read_symbols(module_file_elf(file), SHT_DYNSYM, symbols, NULL);
    for (guint i = 0; i < symbols->len; i++) {
        if (strcmp(g_array_index(symbols, struct module_symbol, i).name, MUSL_LINKER_SYMBOL) == 0) {
            return true;
        }
    }
    return false;
}

bool linkage_is_executable(const struct module_file *file)
{
    Elf *elf = module_file_elf(file);
    GElf_Ehdr header;
    uint64_t flags = 0;
    return (gelf_getehdr(elf, &header) != NULL && header.e_type == ET_EXEC) ||
           (dynamic_entry(elf, DT_FLAGS_1, &flags) && (flags & DF_1_PIE) != 0);
}

enum linkage_kind linkage_kind(const struct module_file *file)
{
    Elf *elf = module_file_elf(file);
    GElf_Ehdr header;
    GElf_Phdr segment;
    if (gelf_getehdr(elf, &header) == NULL || (header.e_type != ET_EXEC && header.e_type != ET_DYN)) {
        return LINKAGE_NOT_A_PROGRAM;
    }
    if (header.e_machine != EM_X86_64 && header.e_machine != EM_386) {
        return LINKAGE_FOREIGN;
    }
    if (gelf_getclass(elf) != ELFCLASS64) {
        return LINKAGE_32_BIT;
    }
    if (elf_file_segment(elf, PT_INTERP, &segment)) {
        return LINKAGE_DYNAMIC;
    }
    if (!elf_file_segment(elf, PT_LOAD, &segment)) {
        return LINKAGE_NOT_A_PROGRAM;
    }
    return linkage_is_executable(file) ? LINKAGE_STATIC : LINKAGE_LIBRARY;
}

bool linkage_binds_locally(const struct module_file *file)
{
    Elf *elf = module_file_elf(file);
    uint64_t flags = 0;
    return dynamic_entry(elf, DT_SYMBOLIC, &flags) || (dynamic_entry(elf, DT_FLAGS, &flags) && (flags & DF_SYMBOLIC));
}

/* The loader lists "\tNAME => PATH (ADDRESS)", or "\tPATH (ADDRESS)". */
static void add_listed_library(GStrvBuilder *libraries, char *line)
{
    static const char arrow[] = " => ";
    char *address = g_strrstr(line, " (0x");
    if (address == NULL) {
        return;
    }
    *address = '\0';
    char *path = strstr(line, arrow);
    path = path != NULL ? path + strlen(arrow) : g_strchug(line);
    if (access(path, R_OK) == 0) {
        g_strv_builder_add(libraries, path);
    }
}

static pid_t spawn_listing(const char *loader, const char *program, int output)
{
    const char *const arguments[] = {loader, "--list", program, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = -1;
    const int failure = posix_spawn(&child, loader, &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure == 0 ? child : -1;
}

char **linkage_list_libraries(const struct module_file *program)
{
    g_autoptr(GStrvBuilder) libraries = g_strv_builder_new();
    Elf *elf = module_file_elf(program);
    GElf_Phdr segment;
    const char *loader = elf_file_segment(elf, PT_INTERP, &segment) ? string_at(elf, segment.p_vaddr) : NULL;
    /* $ORIGIN is the folder of the real file. */
    g_autofree char *path = realpath(module_file_path(program), NULL);
    int ends[2];
    if (loader == NULL || path == NULL || pipe2(ends, O_CLOEXEC) != 0) {
        return g_strv_builder_end(libraries);
    }
    const pid_t child = spawn_listing(loader, path, ends[1]);
    close(ends[1]);
    FILE *listing = fdopen(ends[0], "r");
    g_autofree char *line = NULL;
    size_t capacity = 0;
    while (listing != NULL && getline(&line, &capacity, listing) > 0) {
        add_listed_library(libraries, line);
    }
    if (listing != NULL) {
        (void)fclose(listing);
    }
    if (child > 0) {
        waitpid(child, NULL, 0);
    }
    return g_strv_builder_end(libraries);
}

static void add_imports(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, GArray *imports)
{
    GElf_Shdr table_header;
    Elf_Scn *table = elf_getscn(elf, header->sh_link);
    if (gelf_getshdr(table, &table_header) == NULL || table_header.sh_type != SHT_DYNSYM) {
        return;
    }
    Elf_Data *symbols = elf_getdata(table, NULL);
    Elf_Data *relocations = elf_getdata(section, NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation) != NULL; i++) {
        const uint64_t type = GELF_R_TYPE(relocation.r_info);
        GElf_Sym symbol;
        if ((type != R_X86_64_COPY && type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
            gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) == NULL) {
            continue;
        }
        const struct import import = {
            .name = elf_strptr(elf, table_header.sh_link, symbol.st_name),
            .address = relocation.r_offset,
            .is_copy = type == R_X86_64_COPY,
            .is_lazy = type == R_X86_64_JUMP_SLOT,
        };
        if (import.name != NULL) {
            g_array_append_val(imports, import);
        }
    }
}

/* A static glibc reaches its string functions through slots too. Each has several names. */
static void add_chosen_functions(struct module_file *file, Elf_Scn *section, GArray *imports)
{
    g_autoptr(GPtrArray) choosers = g_ptr_array_new();
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(file, &count);
    for (size_t i = 0; i < count; i++) {
        if (symbols[i].type == STT_GNU_IFUNC) {
            g_ptr_array_insert(choosers, symbols[i].name[0] != '_' ? 0 : -1, (void *)&symbols[i]);
        }
    }
    Elf_Data *relocations = elf_getdata(section, NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation) != NULL; i++) {
        for (guint j = 0; GELF_R_TYPE(relocation.r_info) == R_X86_64_IRELATIVE && j < choosers->len; j++) {
            const struct module_symbol *symbol = choosers->pdata[j];
            const struct import import = {.name = symbol->name, .address = relocation.r_offset};
            g_array_append_vals(imports, &import, symbol->address == (uint64_t)relocation.r_addend);
        }
    }
}

GArray *linkage_imports(struct module_file *file)
{
    GArray *imports = g_array_new(FALSE, FALSE, sizeof(struct import));
    Elf *elf = module_file_elf(file);
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section != NULL; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) != NULL && header.sh_type == SHT_RELA) {
            add_imports(elf, section, &header, imports);
            if (linkage_kind(file) == LINKAGE_STATIC) {
                add_chosen_functions(file, section, imports);
            }
        }
    }
    return imports;
}
