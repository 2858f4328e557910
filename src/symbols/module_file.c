#include "symbols/module_file.h"

#include "base/error.h"
#include "symbols/debug_file.h"
#include "symbols/debug_problems.h"
#include "symbols/elf_file.h"
#include "symbols/fortran_names.h"
#include "symbols/go_table.h"
#include "symbols/inflated.h"
#include "symbols/linked_libc.h"
#include "symbols/red_zones.h"
#include "symbols/type_index.h"
#include "symbols/unwind_index.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A type key is a DIE's offset, the place that the offset counts from, and for split DWARF the unit's number. */
enum key_place { KEY_INFO = 0, KEY_SHARED = 1, KEY_TYPES = 2, KEY_SPLIT = 3, KEY_SPLIT_TYPES = 4 };
#define KEY_UNIT_SHIFT 36U
#define KEY_PLACE_SHIFT 60U

struct debug_info {
    struct inflated *inflated; /* or NULL */
    Elf *inflated_elf;
    Dwarf *dwarf;
};

struct module_file {
    char *path;
    char **debug_dirs;
    void *image;
    Elf *elf;

    enum module_fetching fetching;
    bool debug_file_sought;
    bool debug_file_fetched;
    char *debug_path;
    Elf *debug_elf;

    bool dwarf_sought;
    Elf *dwarf_elf; /* `elf`, `debug_elf` or NULL */
    struct debug_info own;
    bool debug_problem_sought;
    char *debug_problem;
    Elf *shared_elf;
    struct debug_info shared;

    bool fortran_sought;
    bool has_fortran;

    bool go_table_sought;
    struct go_table *go_table;
    GError *go_table_failure;

    GArray *symbols;
    GStringChunk *names;
    struct type_index *types;
    struct linked_libc *libc;
    struct unwind_index *unwind_index;
};

static struct debug_info begin_dwarf(Elf *elf)
{
    struct debug_info info = {.inflated = inflated_acquire(elf)};
    info.inflated_elf = info.inflated != NULL ? inflated_open(info.inflated) : NULL;
    elf = info.inflated_elf != NULL ? info.inflated_elf : elf;
    info.dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    /* libdw silently skips a section that it cannot decompress. Trying again shows if that was for lack of memory. */
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section != NULL; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        errno = 0;
        if (gelf_getshdr(section, &header) != NULL && (header.sh_flags & SHF_COMPRESSED) != 0 &&
            elf_compress(section, 0, 0) < 0) {
            check_for_memory_failure();
        }
    }
    return info;
}

static void end_dwarf(const struct debug_info *info)
{
    dwarf_end(info->dwarf);
    elf_end(info->inflated_elf);
    inflated_release(info->inflated);
}

static struct module_file *create(const char *path, Elf *elf)
{
    struct module_file *file = g_new0(struct module_file, 1);
    file->path = g_strdup(path);
    file->elf = elf;
    file->names = g_string_chunk_new(1024);
    return file;
}

struct module_file *module_file_open(const char *path, const char *const *debug_dirs, GError **error)
{
    Elf *elf = elf_file_open(path, error);
    if (elf == NULL) {
        return NULL;
    }
    struct module_file *file = create(path, elf);
    file->debug_dirs = g_strdupv((char **)debug_dirs);
    return file;
}

struct module_file *module_file_open_image(const char *name, const void *image, size_t size, GError **error)
{
    elf_version(EV_CURRENT);
    void *copy = g_memdup2(image, size);
    struct module_file *file = create(name, elf_memory(copy, size));
    file->image = copy;
    if (elf_kind(file->elf) != ELF_K_ELF) {
        fail_with(error, "%s is not an ELF image", name);
        module_file_close(file);
        return NULL;
    }
    return file;
}

void module_file_close(struct module_file *file)
{
    if (file == NULL) {
        return;
    }
    go_table_close(file->go_table);
    g_clear_error(&file->go_table_failure);
    end_dwarf(&file->own);
    end_dwarf(&file->shared);
    elf_end(file->shared_elf);
    elf_end(file->debug_elf);
    elf_end(file->elf);
    if (file->symbols != NULL) {
        g_array_unref(file->symbols);
    }
    g_string_chunk_free(file->names);
    g_clear_pointer(&file->types, type_index_destroy);
    g_clear_pointer(&file->libc, linked_libc_free);
    g_clear_pointer(&file->unwind_index, unwind_index_free);
    g_strfreev(file->debug_dirs);
    g_free(file->debug_problem);
    g_free(file->debug_path);
    g_free(file->image);
    g_free(file->path);
    g_free(file);
}

const char *module_file_path(const struct module_file *file)
{
    return file->path;
}

char *module_file_real_name(const struct module_file *file)
{
    g_autofree char *real = realpath(module_file_path(file), NULL);
    return g_path_get_basename(real != NULL ? real : module_file_path(file));
}

Elf *module_file_elf(const struct module_file *file)
{
    return file->elf;
}

size_t module_file_build_id(const struct module_file *file, const uint8_t **bytes)
{
    const ssize_t size = dwelf_elf_gnu_build_id(file->elf, (const void **)bytes);
    return size > 0 ? (size_t)size : 0;
}

void module_file_set_fetching(struct module_file *file, enum module_fetching fetching)
{
    file->fetching = fetching;
}

static Elf *debug_elf(struct module_file *file, enum debug_need need)
{
    if (!file->debug_file_sought) {
        file->debug_file_sought = true;
        file->debug_elf =
            debug_file_find(file->elf, file->path, (const char *const *)file->debug_dirs, &file->debug_path);
    }
    const struct fetched_module module = {file->elf, file->path, file->fetching};
    if (file->debug_elf == NULL && !file->debug_file_fetched && debug_file_may_fetch(&module, need)) {
        file->debug_file_fetched = true;
        file->debug_elf = debug_file_fetch(&module, &file->debug_path);
    }
    return file->debug_elf;
}

static Elf *elf_with_symtab(struct module_file *file)
{
    GElf_Shdr header;
    if (elf_file_section_typed(file->elf, SHT_SYMTAB, &header) != NULL) {
        return file->elf;
    }
    Elf *debug = debug_elf(file, NEED_SYMBOLS);
    return debug != NULL && elf_file_section_typed(debug, SHT_SYMTAB, &header) != NULL ? debug : NULL;
}

bool module_file_has_symtab(struct module_file *file)
{
    return elf_with_symtab(file) != NULL;
}

/* musl's entry point is a bare label, and so are those of programs in assembly. It reaches to the next function. */
static void size_entry_point(GArray *symbols, uint64_t address)
{
    struct module_symbol *entry = NULL;
    uint64_t next = UINT64_MAX;
    for (guint i = 0; i < symbols->len; i++) {
        struct module_symbol *symbol = &g_array_index(symbols, struct module_symbol, i);
        entry = symbol->address == address && symbol->size == 0 && strcmp(symbol->name, "_start") == 0 ? symbol : entry;
        next = symbol->address > address && symbol->type == STT_FUNC ? MIN(next, symbol->address) : next;
    }
    if (entry != NULL && next != UINT64_MAX) {
        entry->type = STT_FUNC;
        entry->size = next - address;
    }
}

const struct module_symbol *module_file_symbols(struct module_file *file, size_t *count)
{
    if (file->symbols == NULL) {
        Elf *full = elf_with_symtab(file);
        const size_t most = elf_file_count_symbols(full, SHT_SYMTAB) + elf_file_count_symbols(file->elf, SHT_DYNSYM);
        file->symbols = g_array_sized_new(FALSE, FALSE, sizeof(struct module_symbol), (guint)most);
        if (full != NULL) {
            elf_file_read_symbols(full, SHT_SYMTAB, file->symbols, file->names);
        } else if (module_file_go_table(file, NULL) != NULL) {
            go_table_add_symbols(file->go_table, file->symbols);
        }
        elf_file_read_symbols(file->elf, SHT_DYNSYM, file->symbols, file->names);
        red_zones_trim(file->elf, file->symbols);
        GElf_Ehdr header;
        if (gelf_getehdr(file->elf, &header) != NULL) {
            size_entry_point(file->symbols, header.e_entry);
        }
    }
    *count = file->symbols->len;
    return (const struct module_symbol *)(void *)file->symbols->data;
}

const struct linked_libc *module_file_libc(struct module_file *file)
{
    if (file->libc == NULL) {
        file->libc = linked_libc_find(file);
    }
    return file->libc;
}

const struct unwind_index *module_file_unwind_index(struct module_file *file)
{
    if (file->unwind_index == NULL) {
        file->unwind_index = unwind_index_create(file);
    }
    return file->unwind_index;
}

bool module_file_has_fortran(struct module_file *file)
{
    if (!file->fortran_sought) {
        file->fortran_sought = true;
        file->has_fortran = elf_has_fortran(file->elf, elf_with_symtab(file));
    }
    return file->has_fortran;
}

bool module_file_has_go(const struct module_file *file)
{
    GElf_Shdr header;
    return elf_file_section_named(file->elf, ".go.buildinfo", &header) != NULL;
}

const struct go_table *module_file_go_table(struct module_file *file, GError **error)
{
    if (!file->go_table_sought && module_file_has_go(file)) {
        file->go_table = go_table_open(file->elf, &file->go_table_failure);
    }
    file->go_table_sought = true;
    if (file->go_table_failure != NULL) {
        g_propagate_error(error, g_error_copy(file->go_table_failure));
    }
    return file->go_table;
}

static const char *dwarf_path(const struct module_file *file)
{
    return file->dwarf_elf == file->elf ? file->path : file->debug_path;
}

static bool is_split(Dwarf *dwarf)
{
    uint8_t unit_type = 0;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, &unit_type, NULL, NULL) == 0;) {
        if (unit_type == DW_UT_skeleton) {
            return true;
        }
    }
    return false;
}

/* Checks a reopened file, since its path may lead to another by now. */
static bool is_same_file(Elf *elf, Elf *other)
{
    size_t size = 0;
    size_t other_size = 0;
    const void *build_id = NULL;
    const void *other_build_id = NULL;
    const ssize_t length = dwelf_elf_gnu_build_id(elf, &build_id);
    return elf_rawfile(elf, &size) != NULL && elf_rawfile(other, &other_size) != NULL && size == other_size &&
           length == dwelf_elf_gnu_build_id(other, &other_build_id) &&
           (length <= 0 || memcmp(build_id, other_build_id, (size_t)length) == 0);
}

/* libdw looks for .dwo and .dwp files beside the one that it reads only if it is given a descriptor, and ours is
 * closed. */
static void reopen_with_path(struct module_file *file)
{
    const int fd = open(dwarf_path(file), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        return;
    }
    Dwarf *reopened = dwarf_begin(fd, DWARF_C_READ);
    if (reopened != NULL && is_same_file(file->dwarf_elf, dwarf_getelf(reopened)) &&
        elf_cntl(dwarf_getelf(reopened), ELF_C_FDREAD) == 0) {
        dwarf_end(file->own.dwarf);
        file->own.dwarf = g_steal_pointer(&reopened);
    }
    dwarf_end(reopened);
    close(fd);
}

Dwarf *module_file_dwarf(struct module_file *file)
{
    if (file->dwarf_sought) {
        return file->own.dwarf;
    }
    file->dwarf_sought = true;
    Elf *elf = elf_file_has_dwarf(file->elf) ? file->elf : debug_elf(file, NEED_DEBUG_INFO);
    if (elf == NULL || !elf_file_has_dwarf(elf)) {
        return NULL;
    }
    file->dwarf_elf = elf;
    file->own = begin_dwarf(elf);
    if (file->own.dwarf == NULL) {
        return NULL;
    }
    if (is_split(file->own.dwarf)) {
        reopen_with_path(file);
    }
    file->shared_elf = debug_file_find_shared(file->own.dwarf, dwarf_path(file), (const char *const *)file->debug_dirs);
    const struct fetched_module module = {file->elf, file->path, file->fetching};
    if (file->shared_elf == NULL && debug_file_may_fetch(&module, NEED_DEBUG_INFO)) {
        file->shared_elf = debug_file_fetch_shared(&module, file->own.dwarf);
    }
    if (file->shared_elf != NULL) {
        file->shared = begin_dwarf(file->shared_elf);
    }
    if (file->shared.dwarf != NULL) {
        dwarf_setalt(file->own.dwarf, file->shared.dwarf);
    }
    return file->own.dwarf;
}

const char *module_file_dwarf_problem(struct module_file *file)
{
    if (file->dwarf_elf != NULL && !file->debug_problem_sought) {
        file->debug_problem_sought = true;
        file->debug_problem = debug_problem_explain(file->dwarf_elf, dwarf_path(file), file->own.dwarf);
    }
    return file->debug_problem;
}

struct type_index *module_file_types(struct module_file *file)
{
    if (file->types == NULL) {
        file->types = type_index_create(module_file_dwarf(file));
    }
    return file->types;
}

static uint64_t make_key(enum key_place place, uint64_t unit, Dwarf_Die *die)
{
    return (uint64_t)place << KEY_PLACE_SHIFT | unit << KEY_UNIT_SHIFT | dwarf_dieoffset(die);
}

/* Steps to the next unit, and gives the .dwo file that holds its entries, or NULL. */
static bool next_split_file(Dwarf *dwarf, Dwarf_CU **unit, Dwarf **split)
{
    uint8_t unit_type = 0;
    Dwarf_Die root;
    if (dwarf_get_units(dwarf, *unit, unit, NULL, &unit_type, NULL, &root) != 0) {
        return false;
    }
    *split = unit_type == DW_UT_skeleton && root.cu != NULL ? dwarf_cu_getdwarf(root.cu) : NULL;
    return true;
}

uint64_t module_file_type_key(struct module_file *file, Dwarf_Die *type)
{
    Dwarf *owner = dwarf_cu_getdwarf(type->cu);
    Dwarf_Half version = 0;
    uint8_t unit_type = 0;
    dwarf_cu_info(type->cu, &version, &unit_type, NULL, NULL, NULL, NULL, NULL);
    const bool in_types = version < 5 && (unit_type == DW_UT_type || unit_type == DW_UT_split_type);
    if (owner == file->own.dwarf) {
        return make_key(in_types ? KEY_TYPES : KEY_INFO, 0, type);
    }
    Dwarf_CU *unit = NULL;
    Dwarf *split = NULL;
    for (uint64_t number = 0; owner != file->shared.dwarf && next_split_file(file->own.dwarf, &unit, &split);
         number++) {
        if (split == owner) {
            return make_key(in_types ? KEY_SPLIT_TYPES : KEY_SPLIT, number, type);
        }
    }
    return make_key(KEY_SHARED, 0, type);
}

bool module_file_type(struct module_file *file, uint64_t key, Dwarf_Die *type)
{
    Dwarf *dwarf = key == 0 ? NULL : module_file_dwarf(file);
    if (dwarf == NULL) {
        return false;
    }
    const uint64_t offset = key & ((UINT64_C(1) << KEY_UNIT_SHIFT) - 1);
    const uint64_t wanted_unit = (key & ((UINT64_C(1) << KEY_PLACE_SHIFT) - 1)) >> KEY_UNIT_SHIFT;
    Dwarf_CU *unit = NULL;
    Dwarf *split = NULL;
    switch (key >> KEY_PLACE_SHIFT) {
    case KEY_INFO:
        return dwarf_offdie(dwarf, offset, type) != NULL;
    case KEY_SHARED:
        return dwarf_offdie(dwarf_getalt(dwarf), offset, type) != NULL;
    case KEY_TYPES:
        return dwarf_offdie_types(dwarf, offset, type) != NULL;
    case KEY_SPLIT:
    case KEY_SPLIT_TYPES:
        for (uint64_t number = 0; next_split_file(dwarf, &unit, &split); number++) {
            if (number == wanted_unit) {
                return (key >> KEY_PLACE_SHIFT == KEY_SPLIT ? dwarf_offdie : dwarf_offdie_types)(split, offset, type) !=
                       NULL;
            }
        }
        return false;
    default:
        return false;
    }
}
