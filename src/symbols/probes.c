#include "symbols/probes.h"

#include "base/cursor.h"
#include "base/wildcard.h"
#include "symbols/elf_file.h"
#include "symbols/entries.h"
#include "symbols/linkage.h"
#include "symbols/names.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3U
#define OPCODE_NOP 0x90U

static uint64_t take_address(struct cursor *cursor)
{
    uint64_t address = 0;
    const uint8_t *bytes = cursor_bytes(cursor, sizeof address);
    if (bytes != NULL) {
        memcpy(&address, bytes, sizeof address);
    }
    return address;
}

static bool in_segment_with(Elf *elf, uint64_t address, uint32_t permission)
{
    GElf_Phdr segment;
    return elf_file_segment_at(elf, address, &segment) && (segment.p_flags & permission) != 0;
}

/* What is wrong with the note, or NULL. */
static const char *read_note(Elf *elf, struct cursor note, struct probe *probe)
{
    probe->address = take_address(&note);
    const uint64_t linked_base = take_address(&note);
    probe->semaphore = take_address(&note);
    probe->provider = cursor_string(&note);
    probe->name = cursor_string(&note);
    probe->arguments = cursor_string(&note);
    if (note.failed || probe->provider[0] == '\0' || probe->name[0] == '\0') {
        return "it is cut short";
    }
    /* A tool such as prelink moves a file's sections without updating the notes. Each note records where .stapsdt.base
     * was, which gives the correction. */
    GElf_Shdr base;
    if (linked_base != 0 && elf_file_section_named(elf, ".stapsdt.base", &base) != NULL) {
        probe->address += base.sh_addr - linked_base;
        probe->semaphore += probe->semaphore != 0 ? base.sh_addr - linked_base : 0;
    }
    size_t available = 0;
    const uint8_t *code = elf_file_bytes_at(elf, probe->address, &available);
    if (code == NULL || !in_segment_with(elf, probe->address, PF_X) || *code != OPCODE_NOP) {
        return "its address is not that of a nop in the code";
    }
    if (probe->semaphore != 0 && (!in_segment_with(elf, probe->semaphore, PF_W) ||
                                  !in_segment_with(elf, probe->semaphore + sizeof(uint16_t) - 1, PF_W))) {
        return "its semaphore is not in writable data";
    }
    return NULL;
}

static void read_section(Elf *elf, Elf_Data *data, GArray *probes, GPtrArray *problems)
{
    for (size_t offset = 0, next = 0; offset < data->d_size; offset = next) {
        GElf_Nhdr header;
        size_t owner = 0;
        size_t body = 0;
        next = gelf_getnote(data, offset, &header, &owner, &body);
        if (next == 0) {
            g_ptr_array_add(problems, g_strdup_printf("the probe notes from byte %zu on are malformed: one is longer "
                                                      "than its section",
                                                      offset));
            return;
        }
        const char *bytes = data->d_buf;
        if (header.n_type != NOTE_TYPE || header.n_namesz != sizeof NOTE_OWNER ||
            memcmp(bytes + owner, NOTE_OWNER, sizeof NOTE_OWNER) != 0) {
            continue;
        }
        struct probe probe;
        const char *problem = read_note(elf, cursor_over(bytes + body, header.n_descsz), &probe);
        if (problem == NULL) {
            g_array_append_val(probes, probe);
        } else {
            g_ptr_array_add(problems, g_strdup_printf("the probe note at byte %zu (%s:%s) is malformed: %s", offset,
                                                      probe.provider, probe.name, problem));
        }
    }
}

GArray *probes_read(const struct module_file *file, GPtrArray *problems)
{
    GArray *probes = g_array_new(FALSE, FALSE, sizeof(struct probe));
    Elf *elf = module_file_elf(file);
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section_named(elf, ".note.stapsdt", &header);
    Elf_Data *data = elf_getdata(section, NULL);
    if (data != NULL && data->d_buf != NULL) {
        read_section(elf, data, probes, problems);
    } else if (section != NULL && data == NULL) {
        g_ptr_array_add(problems, g_strdup("the probe notes are malformed: their section lies outside the file"));
    }
    return probes;
}

bool probe_is_named(const struct probe *probe, const char *glob)
{
    g_autoptr(GString) name = g_string_new(probe->name);
    if (strchr(glob, ':') != NULL) {
        g_string_prepend(g_string_prepend_c(name, ':'), probe->provider);
    }
    if (wildcard_matches(glob, name->str)) {
        return true;
    }
    g_string_replace(name, "__", "-", 0);
    return wildcard_matches(glob, name->str);
}

struct symbol_scope {
    struct module_file *file;
    uint64_t site;
};

/* Several files may each have a static of one name. The probe means that of its own file. */
static bool is_in_file_of_site(const struct symbol_scope *scope, const struct module_symbol *wanted)
{
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(scope->file, &count);
    for (size_t i = 0; i < count; i++) {
        if (symbols[i].source == wanted->source && scope->site - symbols[i].address < symbols[i].size) {
            return true;
        }
    }
    Dwarf_Die root;
    Dwarf *dwarf = module_file_dwarf(scope->file);
    for (Dwarf_CU *unit = NULL; dwarf != NULL && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;) {
        if (root.cu != NULL && dwarf_haspc(&root, scope->site) == 1) {
            return path_ends_with(dwarf_diename(&root), wanted->source);
        }
    }
    return false;
}

static const struct module_symbol *find_symbol(const struct symbol_scope *scope, const char *name, bool thread_local)
{
    g_autoptr(GPtrArray) statics = g_ptr_array_new();
    const struct module_symbol *global = NULL;
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(scope->file, &count);
    for (const struct module_symbol *symbol = symbols; symbol != symbols + count; symbol++) {
        if ((symbol->type == STT_TLS) != thread_local || strcmp(symbol->name, name) != 0) {
            continue;
        }
        if (symbol->source != NULL) {
            g_ptr_array_add(statics, (gpointer)symbol);
        } else {
            global = symbol;
        }
    }
    const struct module_symbol *chosen = global;
    for (guint i = 0; i < statics->len; i++) {
        if ((global == NULL && statics->len == 1) || is_in_file_of_site(scope, statics->pdata[i])) {
            chosen = statics->pdata[i];
        }
    }
    return chosen;
}

static bool find_slot(struct module_file *file, const char *name, uint64_t *slot)
{
    g_autoptr(GArray) imports = linkage_imports(file);
    for (guint i = 0; i < imports->len; i++) {
        const struct import *import = &g_array_index(imports, struct import, i);
        if (!import->is_copy && !import->is_lazy && strcmp(import->name, name) == 0) {
            *slot = import->address;
            return true;
        }
    }
    return false;
}

static bool look_up_symbol(const char *name, enum symbol_use use, void *context, uint64_t *number)
{
    const struct symbol_scope *scope = context;
    if (use == SYMBOL_GOT_SLOT) {
        return find_slot(scope->file, name, number);
    }
    const struct module_symbol *symbol = find_symbol(scope, name, use != SYMBOL_ADDRESS);
    if (symbol == NULL) {
        return false;
    }
    *number = symbol->address;
    if (use == SYMBOL_ADDRESS || !linkage_is_executable(scope->file)) {
        return use != SYMBOL_THREAD_OFFSET;
    }
    /* A program's TLS block ends at the thread pointer, and the linker makes its offsets relative to that even for
     * @dtpoff. */
    GElf_Phdr block;
    if (!elf_file_segment(module_file_elf(scope->file), PT_TLS, &block)) {
        return false;
    }
    *number -= block.p_memsz + (-(block.p_vaddr + block.p_memsz) & (MAX(block.p_align, 1) - 1));
    return true;
}

void probe_parse_arguments(struct module_file *file, const struct probe *probe, struct probe_arguments *arguments)
{
    struct symbol_scope scope = {file, probe->address};
    probe_arguments_parse(probe->arguments, look_up_symbol, &scope, arguments);
}
