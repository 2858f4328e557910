#include "symbols/unwind_index.h"

#include "base/compare.h"
#include "symbols/derived_rules.h"
#include "symbols/elf_file.h"
#include "symbols/linkage.h"

#include <dwarf.h>
#include <string.h>

#define MOST_DERIVED_BYTES (4U << 20)

bool unwind_index_is_needed(struct module_file *file)
{
    GElf_Phdr segment;
    return !elf_file_segment(module_file_elf(file), PT_GNU_EH_FRAME, &segment) ||
           linkage_kind(file) == LINKAGE_STATIC || linkage_is_musl(file);
}

static gint by_start(gconstpointer left, gconstpointer right)
{
    return compare_numbers(((const struct described_function *)left)->start,
                           ((const struct described_function *)right)->start);
}

/* An entry starts with its code's distance and size, in four bytes each, as assemblers write them. */
static void list_eh_frame(Elf *elf, GArray *functions)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_file_section_named(elf, ".eh_frame", &header), NULL);
    const unsigned char *identity = (const unsigned char *)elf_getident(elf, NULL);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next = 0;
         data != NULL && data->d_buf != NULL && dwarf_next_cfi(identity, data, true, offset, &next, &entry) == 0;
         offset = next) {
        int32_t code[2];
        if (!dwarf_cfi_cie_p(&entry) && entry.fde.end - entry.fde.start >= (ptrdiff_t)sizeof code) {
            memcpy(code, entry.fde.start, sizeof code);
            const uint64_t field = header.sh_addr + (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf);
            const struct described_function function = {.start = field + (uint64_t)(int64_t)code[0],
                                                        .size = (uint32_t)code[1],
                                                        .rules = header.sh_addr + offset};
            g_array_append_vals(functions, &function, function.size != 0);
        }
    }
    g_array_sort(functions, by_start);
}

/* This saves decoding the nops between each two functions. */
static bool is_padding(Elf *elf, uint64_t start, uint64_t end)
{
    enum { ALIGNMENT = 16, NOP = 0x90, PREFIX = 0x66, ESCAPE = 0x0f, LONG_NOP = 0x1f };
    size_t available = 0;
    const uint8_t *bytes =
        end - start < ALIGNMENT && end % ALIGNMENT == 0 ? elf_file_bytes_at(elf, start, &available) : NULL;
    return bytes != NULL && available > 1 &&
           ((bytes[0] == NOP && end - start == 1) || bytes[0] == PREFIX ||
            (bytes[0] == ESCAPE && bytes[1] == LONG_NOP));
}

static void add_gap(Elf *elf, uint64_t start, uint64_t end, GArray *gaps)
{
    const struct described_range *last =
        gaps->len != 0 ? &g_array_index(gaps, struct described_range, gaps->len - 1) : NULL;
    if (start < end && (last == NULL || start >= last->start + last->size) && !is_padding(elf, start, end)) {
        g_array_append_vals(gaps, &(struct described_range){start, end - start}, 1);
    }
}

/* The code that none of the functions covers. */
static void list_gaps(Elf *elf, const GArray *functions, GArray *gaps)
{
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section != NULL; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) == NULL || (header.sh_flags & SHF_EXECINSTR) == 0) {
            continue;
        }
        uint64_t at = header.sh_addr;
        const uint64_t end = at + header.sh_size;
        for (guint i = 0; i < functions->len; i++) {
            const struct described_function *function = &g_array_index(functions, struct described_function, i);
            add_gap(elf, at, MIN(function->start, end), gaps);
            at = MAX(at, function->start + function->size);
        }
        add_gap(elf, at, end, gaps);
    }
}

/* Deriving takes time and memory for each instruction. Linkers put libc last, so the end is kept. */
static void keep_affordable(GArray *gaps)
{
    uint64_t room = MOST_DERIVED_BYTES;
    for (guint i = gaps->len; i-- > 0;) {
        struct described_range *gap = &g_array_index(gaps, struct described_range, i);
        const uint64_t size = MIN(gap->size, room);
        *gap = (struct described_range){gap->start + gap->size - size, size};
        room -= size;
    }
}

struct unwind_index *unwind_index_create(struct module_file *file)
{
    struct unwind_index *index = g_new(struct unwind_index, 1);
    *index = (struct unwind_index){g_array_new(FALSE, FALSE, sizeof(struct described_function)), g_byte_array_new()};
    if (!unwind_index_is_needed(file)) {
        return index;
    }
    Elf *elf = module_file_elf(file);
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(struct described_range));
    list_eh_frame(elf, index->functions);
    /* Go has a table of its own. */
    if (!module_file_has_go(file)) {
        list_gaps(elf, index->functions, gaps);
        keep_affordable(gaps);
    }
    GElf_Phdr segment;
    if (elf_file_segment(elf, PT_GNU_EH_FRAME, &segment)) {
        g_array_set_size(index->functions, 0);
    }
    derived_rules_add(file, gaps, index->functions, index->programs);
    g_array_sort(index->functions, by_start);
    return index;
}

void unwind_index_free(struct unwind_index *index)
{
    g_array_unref(index->functions);
    g_byte_array_unref(index->programs);
    g_free(index);
}

const struct described_function *unwind_index_find(struct module_file *file, uint64_t address)
{
    const GArray *functions = module_file_unwind_index(file)->functions;
    return described_function_at((const struct described_function *)(void *)functions->data, functions->len, address);
}
