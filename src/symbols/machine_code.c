#include "symbols/machine_code.h"

#include "kernel/processor.h"
#include "symbols/code_instruction.h"
#include "symbols/elf_file.h"
#include "symbols/unwind_index.h"

#include <dwarf.h>
#include <string.h>

enum opcode {
    OPCODE_ESCAPE = 0x0f,
    OPCODE_LEA = 0x8d,
    OPCODE_CALL = 0xe8,
    OPCODE_JUMP = 0xe9,
    OPCODE_SHORT_JUMP = 0xeb,
    OPCODE_BOUND_PREFIX = 0xf2,
    OPCODE_INDIRECT = 0xff,
};

#define IS_CONDITIONAL_JUMP(second_byte) (((second_byte)&0xf0U) == 0x80U)
#define IS_WIDE_PREFIX(byte) (((byte)&0xf8U) == 0x48U)
#define IS_RIP_RELATIVE(modrm) (((modrm)&0xc7U) == 0x05U)
#define MODRM_CALL_THROUGH_RIP 0x15U
#define MODRM_JUMP_THROUGH_RIP 0x25U
#define TAIL_CALL_ROUNDS 6

enum reference_kind { REFERENCE_NONE, REFERENCE_CALL, REFERENCE_JUMP, REFERENCE_SLOT_JUMP, REFERENCE_ADDRESS };

struct reference {
    enum reference_kind kind;
    uint64_t end;
    uint64_t target;
};

struct code {
    const uint8_t *bytes;
    uint64_t start;
    size_t size;
};

static int32_t read_int32(const uint8_t *bytes)
{
    int32_t value = 0;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static struct code code_of(struct module_file *file, struct code_range range)
{
    size_t available = 0;
    const uint8_t *bytes = elf_file_bytes_at(module_file_elf(file), range.start, &available);
    return (struct code){bytes, range.start, bytes == NULL ? 0 : MIN(available, range.size)};
}

/* What the bytes at an offset would refer to, if an instruction started there. */
static struct reference reference_at(const struct code *code, size_t offset)
{
    const uint8_t *at = code->bytes + offset;
    const size_t left = code->size - offset;
    struct reference reference = {REFERENCE_NONE, 0, 0};
    size_t opcode_size = 2;
    if (left <= sizeof(int32_t)) {
        return reference;
    }
    if (at[0] == OPCODE_CALL || at[0] == OPCODE_JUMP) {
        reference.kind = at[0] == OPCODE_CALL ? REFERENCE_CALL : REFERENCE_JUMP;
        opcode_size = 1;
    } else if (at[0] == OPCODE_ESCAPE && IS_CONDITIONAL_JUMP(at[1])) {
        reference.kind = REFERENCE_JUMP;
    } else if (at[0] == OPCODE_INDIRECT && at[1] == MODRM_CALL_THROUGH_RIP) {
        reference.kind = REFERENCE_CALL;
    } else if (at[0] == OPCODE_INDIRECT && at[1] == MODRM_JUMP_THROUGH_RIP) {
        reference.kind = REFERENCE_SLOT_JUMP;
    } else if (IS_WIDE_PREFIX(at[0]) && at[1] == OPCODE_LEA && IS_RIP_RELATIVE(at[2])) {
        reference.kind = REFERENCE_ADDRESS;
        opcode_size = 3;
    }
    if (reference.kind == REFERENCE_NONE || left < opcode_size + sizeof(int32_t)) {
        return (struct reference){REFERENCE_NONE, 0, 0};
    }
    reference.end = code->start + offset + opcode_size + sizeof(int32_t);
    reference.target = reference.end + (uint64_t)(int64_t)read_int32(at + opcode_size);
    return reference;
}

/* The two-byte jump that ends the code, if there is one. Anywhere else, such a short pattern would match by chance too
 * often. */
static struct reference final_short_jump(const struct code *code)
{
    if (code->size < 2 || code->bytes[code->size - 2] != OPCODE_SHORT_JUMP) {
        return (struct reference){REFERENCE_NONE, 0, 0};
    }
    const uint64_t end = code->start + code->size;
    return (struct reference){REFERENCE_JUMP, end, end + (uint64_t)(int64_t)(int8_t)code->bytes[code->size - 1]};
}

/* .eh_frame_hdr holds a sorted table of functions' starts, each with the place of its unwind entry, which has its size.
 * Every linker writes it with four-byte offsets. */
static bool unwind_entry_at(struct module_file *file, uint64_t address, struct code_range *function)
{
    enum { COUNT_AT = 8, TABLE_AT = 12, ROW_SIZE = 8, SIZE_IN_ENTRY = 12 };
    GElf_Phdr segment;
    if (!elf_file_segment(module_file_elf(file), PT_GNU_EH_FRAME, &segment)) {
        return false;
    }
    const struct code index = code_of(file, (struct code_range){segment.p_vaddr, segment.p_filesz});
    if (index.size < TABLE_AT + ROW_SIZE || index.bytes[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) {
        return false;
    }
    const uint8_t *table = index.bytes + TABLE_AT;
    size_t low = 0;
    size_t high = MIN((uint32_t)read_int32(index.bytes + COUNT_AT), (index.size - TABLE_AT) / ROW_SIZE);
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(index.start + (uint64_t)(int64_t)read_int32(table + middle * ROW_SIZE) <= address ? &low : &high) = middle;
    }
    const uint8_t *row = table + low * ROW_SIZE;
    const uint64_t entry = index.start + (uint64_t)(int64_t)read_int32(row + sizeof(int32_t));
    const struct code size = code_of(file, (struct code_range){entry + SIZE_IN_ENTRY, sizeof(int32_t)});
    function->start = index.start + (uint64_t)(int64_t)read_int32(row);
    function->size = size.size == sizeof(int32_t) ? (uint32_t)read_int32(size.bytes) : 0;
    return address - function->start < function->size;
}

bool machine_code_function_at(struct module_file *file, uint64_t address, struct code_range *function)
{
    if (unwind_entry_at(file, address, function)) {
        return true;
    }
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(file, &count);
    for (size_t i = 0; i < count; i++) {
        if (symbols[i].type == STT_FUNC && address - symbols[i].address < symbols[i].size) {
            *function = (struct code_range){symbols[i].address, symbols[i].size};
            return true;
        }
    }
    const struct described_function *listed = unwind_index_find(file, address);
    if (listed != NULL) {
        *function = (struct code_range){listed->start, listed->size};
    }
    return listed != NULL;
}

static bool is_code(struct module_file *file, uint64_t address)
{
    GElf_Phdr segment;
    return elf_file_segment_at(module_file_elf(file), address, &segment) && (segment.p_flags & PF_X) != 0;
}

static const char *const linkage_tables[] = {".plt", ".plt.got", ".plt.sec"};

static struct code_range range_of_section(struct module_file *file, const char *name)
{
    GElf_Shdr header;
    return elf_file_section_named(module_file_elf(file), name, &header) != NULL
               ? (struct code_range){header.sh_addr, header.sh_size}
               : (struct code_range){0};
}

static bool in_linkage_table(struct module_file *file, uint64_t address)
{
    for (size_t i = 0; i < G_N_ELEMENTS(linkage_tables); i++) {
        const struct code_range table = range_of_section(file, linkage_tables[i]);
        if (address - table.start < table.size) {
            return true;
        }
    }
    return false;
}

bool machine_code_may_tail_call(struct module_file *file, struct code_range code, bool anywhere)
{
    struct code_range function = code;
    machine_code_function_at(file, code.start, &function);
    const struct code bytes = code_of(file, code);
    for (size_t offset = 0; offset <= bytes.size; offset++) {
        const struct reference jump = offset < bytes.size ? reference_at(&bytes, offset) : final_short_jump(&bytes);
        struct code_range callee;
        if ((anywhere || jump.end == code.start + code.size) &&
            (jump.kind == REFERENCE_SLOT_JUMP ||
             (jump.kind == REFERENCE_JUMP && jump.target - function.start >= function.size &&
              (in_linkage_table(file, jump.target) ||
               (machine_code_function_at(file, jump.target, &callee) && callee.start == jump.target))))) {
            return true;
        }
    }
    return false;
}

void machine_code_add_ifunc_targets(struct module_file *file, struct code_range resolver, GArray *ranges)
{
    const struct code code = code_of(file, resolver);
    for (size_t offset = 0; offset < code.size; offset++) {
        const struct reference reference = reference_at(&code, offset);
        struct code_range choice;
        if (reference.kind == REFERENCE_ADDRESS && is_code(file, reference.target) &&
            machine_code_function_at(file, reference.target, &choice) && choice.start == reference.target) {
            g_array_append_val(ranges, choice);
        }
    }
}

struct call_search {
    struct module_file *file;
    GHashTable *targets;
    enum caller_reach reach;
    GArray *calls;
    bool *may_be_target; /* by an address's low bits */
};

static void add_target(const struct call_search *search, uint64_t address)
{
    g_hash_table_add(search->targets, GSIZE_TO_POINTER(address));
    search->may_be_target[(uint16_t)address] = true;
}

/* A jump through a slot is usually all of a PLT entry, apart from these prefixes. */
static uint64_t start_of_stub(const struct code *code, size_t offset)
{
    offset -= offset > 0 && code->bytes[offset - 1] == OPCODE_BOUND_PREFIX;
    if (offset >= ENDBR64_SIZE && memcmp(code->bytes + offset - ENDBR64_SIZE, ENDBR64, ENDBR64_SIZE) == 0) {
        offset -= ENDBR64_SIZE;
    }
    return code->start + offset;
}

static void scan_for_calls(const struct call_search *search, const struct code *code)
{
    for (size_t field = 1; field + sizeof(int32_t) <= code->size; field++) {
        /* Treats the four bytes at every offset as a displacement, which is quicker than branching on the opcodes. */
        const uint64_t end = code->start + field + sizeof(int32_t);
        if (!search->may_be_target[(uint16_t)(end + (uint32_t)read_int32(code->bytes + field))]) {
            continue;
        }
        const size_t offset = field - (field > 1 && reference_at(code, field - 2).end == end ? 2 : 1);
        const struct reference reference = reference_at(code, offset);
        if (reference.end != end || reference.kind == REFERENCE_ADDRESS ||
            !g_hash_table_contains(search->targets, GSIZE_TO_POINTER(reference.target))) {
            continue;
        }
        /* A return address is looked up one byte early, so the call's last byte is enough. */
        struct code_range range = {reference.end - 1, 1};
        if (reference.kind == REFERENCE_CALL) {
            g_array_append_val(search->calls, range);
        } else if (in_linkage_table(search->file, range.start)) {
            add_target(search, start_of_stub(code, offset));
        } else if (search->reach == CALLERS_THROUGH_TAIL_CALLS &&
                   machine_code_function_at(search->file, range.start, &range)) {
            add_target(search, range.start);
        }
    }
}

static void add_short_tail_callers(const struct call_search *search)
{
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(search->file, &count);
    for (size_t i = 0; i < count; i++) {
        if (symbols[i].type == STT_FUNC) {
            const struct code code = code_of(search->file, (struct code_range){symbols[i].address, symbols[i].size});
            const struct reference jump = final_short_jump(&code);
            if (jump.kind == REFERENCE_JUMP && g_hash_table_contains(search->targets, GSIZE_TO_POINTER(jump.target))) {
                add_target(search, code.start);
            }
        }
    }
}

void machine_code_add_calls(struct module_file *file, GHashTable *targets, enum caller_reach reach, GArray *ranges)
{
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(struct code_range));
    bool *may_be_target = g_new0(bool, UINT16_MAX + 1);
    const struct call_search search = {file, targets, reach, calls, may_be_target};
    GHashTableIter all;
    g_hash_table_iter_init(&all, targets);
    for (gpointer target = NULL; g_hash_table_iter_next(&all, &target, NULL);) {
        may_be_target[(uint16_t)GPOINTER_TO_SIZE(target)] = true;
    }
    /* A round that finds a new target costs another, and most new targets are in these small tables. */
    for (size_t i = 0; g_hash_table_size(targets) != 0 && i < G_N_ELEMENTS(linkage_tables); i++) {
        const struct code code = code_of(file, range_of_section(file, linkage_tables[i]));
        scan_for_calls(&search, &code);
    }
    guint known = 0;
    for (int round = 0; round < TAIL_CALL_ROUNDS && g_hash_table_size(targets) > known; round++) {
        known = g_hash_table_size(targets);
        g_array_set_size(calls, 0);
        if (reach == CALLERS_THROUGH_TAIL_CALLS) {
            add_short_tail_callers(&search);
        }
        GElf_Phdr segment;
        for (int i = 0; gelf_getphdr(module_file_elf(file), i, &segment) != NULL; i++) {
            if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) {
                const struct code code = code_of(file, (struct code_range){segment.p_vaddr, segment.p_filesz});
                scan_for_calls(&search, &code);
            }
        }
    }
    g_array_append_vals(ranges, calls->data, calls->len);
    g_free(may_be_target);
}
