/*
 * The CFI reader, against libdw, over the code that is loaded in this process. The two describe a rule differently,
 * so both rules are applied to the same made-up registers and memory, and must give the caller the same values.
 */
#include "runtime/arch/sys.h"
#include "runtime/base/table.h"
#include "runtime/guard/program_memory.h"
#include "runtime/harness.h"
#include "runtime/modules/eh_frame.h"
#include "runtime/unwind/cfi.h"
#include "symbols/code_instruction.h"
#include "symbols/derived_rules.h"
#include "symbols/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COLUMN_RBX = 3, COLUMN_RBP = 6, UNKNOWN = 0 };

extern const char rare_rules[], rare_rules_end[], long_rules[], long_rules_end[];
extern const char unknown_instruction[], restores_too_often[], remembers_too_often[], unknown_expression[];

struct loaded {
    const char *name; /* a part of its path, or "" for this program */
    const char *path;
    uintptr_t bias;
    struct frame_index frame_index;
    struct range code;
    int descriptor;
    Elf *elf;
    Dwarf_CFI *cfi;
};

static struct range unreadable;

size_t program_read(void *to, uintptr_t from, size_t size)
{
    if (from < unreadable.end && from + size > unreadable.start)
        return 0;
    memcpy(to, (const void *)from, size);
    return size;
}

static int match_module(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct loaded *module = data;
    if (strstr(info->dlpi_name, module->name) == NULL)
        return 0;
    module->path = info->dlpi_name[0] != '\0' ? info->dlpi_name : "/proc/self/exe";
    module->bias = info->dlpi_addr;
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
        const uintptr_t start = module->bias + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            module->frame_index.header = start;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) != 0)
            module->code = (struct range){start, start + segment->p_memsz};
    }
    return 1;
}

static struct loaded open_module(const char *name)
{
    struct loaded module = {.name = name, .path = ""};
    assert_true(dl_iterate_phdr(match_module, &module));
    elf_version(EV_CURRENT);
    module.descriptor = open(module.path, O_RDONLY);
    module.elf = elf_begin(module.descriptor, ELF_C_READ_MMAP, NULL);
    module.cfi = dwarf_getcfi_elf(module.elf);
    assert_non_null(module.cfi);
    return module;
}

static void close_module(const struct loaded *module)
{
    dwarf_cfi_end(module->cfi);
    elf_end(module->elf);
    close(module->descriptor);
}

static uint64_t register_value(unsigned gpr)
{
    return hash_mix(0, 1 + gpr);
}

static uint64_t memory_value(uint64_t address)
{
    return hash_mix(1, address);
}

static uint64_t column_value(uint64_t column, uintptr_t pc)
{
    static const uint8_t gprs[] = {RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15};
    return column < COUNT_OF(gprs) ? register_value(gprs[column]) : pc;
}

static uint64_t place_value(struct place place, uint64_t cfa, uint64_t same)
{
    switch (place.kind) {
    case PLACE_SAME:
        return same;
    case PLACE_AT_CFA:
        return memory_value(cfa + place.offset);
    case PLACE_AT_REGISTER:
        return memory_value(register_value(place.reg) + place.offset);
    case PLACE_IN_REGISTER:
        return register_value(place.reg) + place.offset;
    default:
        return UNKNOWN;
    }
}

static uint64_t combine(uint8_t operation, uint64_t left, uint64_t right)
{
    switch (operation) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_and:
        return left & right;
    case DW_OP_shl:
        return left << right;
    case DW_OP_ge:
        return left >= right;
    default:
        fail_msg("the test cannot evaluate the operation %#x", operation);
        return UNKNOWN;
    }
}

static uint64_t evaluate(const Dwarf_Op *ops, size_t count, uintptr_t pc, uint64_t cfa)
{
    uint64_t stack[16] = {0};
    size_t top = 0;
    assert_true(count < COUNT_OF(stack));
    for (const Dwarf_Op *op = ops; op < ops + count; op++) {
        if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
            stack[++top] = column_value(op->atom - DW_OP_breg0, pc) + op->number;
        } else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
            stack[++top] = op->atom - DW_OP_lit0;
        } else if (op->atom == DW_OP_bregx) {
            stack[++top] = column_value(op->number, pc) + op->number2;
        } else if (op->atom == DW_OP_call_frame_cfa) {
            stack[++top] = cfa;
        } else if (op->atom == DW_OP_plus_uconst) {
            stack[top] += op->number;
        } else if (op->atom == DW_OP_deref) {
            stack[top] = memory_value(stack[top]);
        } else if (op->atom != DW_OP_stack_value && top >= 2) {
            top--;
            stack[top] = combine(op->atom, stack[top], stack[top + 1]);
        }
    }
    return stack[top];
}

static uint64_t libdw_value(Dwarf_Frame *frame, int column, uintptr_t pc, uint64_t cfa)
{
    Dwarf_Op room[3];
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    assert_int_equal(dwarf_frame_register(frame, column, room, &ops, &count), 0);
    /* Some releases of libdw start rbx as undefined, though the ABI has the callee keep it. */
    if (count == 0)
        return ops == NULL || column == COLUMN_RBX ? column_value(column, pc) : UNKNOWN;
    if (ops[0].atom == DW_OP_regx)
        return column_value(ops[0].number, pc);
    const uint64_t result = evaluate(ops, count, pc, cfa);
    return ops[count - 1].atom == DW_OP_stack_value ? result : memory_value(result);
}

static void expect(const struct loaded *module, uintptr_t pc, const char *what, uint64_t ours, uint64_t libdws)
{
    if (ours != libdws)
        fail_msg("%s+%#lx: %s is %#lx, but %#lx by libdw", module->path, pc - module->bias, what, ours, libdws);
}

/* Returns the end of the code that has the same rule as `pc`, or 0 if `pc` has none. */
static uintptr_t check_address(const struct loaded *module, uintptr_t pc)
{
    struct unwind_rule rule;
    Dwarf_Frame *frame = NULL;
    const bool found = cfi_find_rule(&module->frame_index, pc, &rule);
    expect(module, pc, "found", found, dwarf_cfi_addrframe(module->cfi, pc - module->bias, &frame) == 0);
    if (!found)
        return 0;
    Dwarf_Addr end = 0;
    bool is_signal_frame = false;
    const int return_column = dwarf_frame_info(frame, NULL, &end, &is_signal_frame);
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    assert_int_equal(dwarf_frame_cfa(frame, &ops, &count), 0);
    const uint64_t cfa = evaluate(ops, count, pc, UNKNOWN);
    expect(module, pc, "the CFA", place_value(rule.cfa, UNKNOWN, UNKNOWN) + rule.cfa_addend, cfa);
    expect(module, pc, "the return address", place_value(rule.return_address, cfa, pc),
           libdw_value(frame, return_column, pc, cfa));
    expect(module, pc, "rbp", place_value(rule.rbp, cfa, register_value(RBP)), libdw_value(frame, COLUMN_RBP, pc, cfa));
    expect(module, pc, "rbx", place_value(rule.rbx, cfa, register_value(RBX)), libdw_value(frame, COLUMN_RBX, pc, cfa));
    expect(module, pc, "is_signal_frame", rule.is_signal_frame, is_signal_frame);
    free(frame);
    /* An expression may depend on the address, as that of a PLT does. */
    return count > 1 ? pc + 1 : module->bias + end;
}

/* Checks both ends of every rule, every byte that has none, and then addresses in no order. Returns how many rules. */
static unsigned check_code(const struct loaded *module, uintptr_t start, uintptr_t end)
{
    unsigned rules = 0;
    for (uintptr_t pc = start; pc < end; pc++) {
        const uintptr_t rule_end = check_address(module, pc);
        rules += rule_end != 0;
        if (rule_end > pc + 1) {
            pc = rule_end - 1;
            check_address(module, pc);
        }
    }
    for (unsigned i = 0; start < end && i < 10000; i++)
        check_address(module, start + random_below(end - start));
    return rules;
}

static void libraries_agree_with_libdw(void **state)
{
    (void)state;
    static const char *const names[] = {"/libc.so", "/ld-linux", "/libdw"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct loaded module = open_module(names[i]);
        assert_true(check_code(&module, module.code.start - 1, module.code.end + 1) > 500);
        close_module(&module);
    }
}

static void this_program_agrees_with_libdw(void **state)
{
    (void)state;
    const struct loaded module = open_module("");
    assert_true(check_code(&module, module.code.start - 1, (uintptr_t)rare_rules) > 20);
    assert_true(check_code(&module, (uintptr_t)rare_rules, (uintptr_t)rare_rules_end) > 20);
    assert_int_equal(check_code(&module, (uintptr_t)long_rules, (uintptr_t)long_rules_end), 401);
    close_module(&module);
}

static void what_cannot_be_followed_gives_no_rule(void **state)
{
    (void)state;
    const struct loaded module = open_module("");
    const char *const faulty[] = {unknown_instruction, restores_too_often, remembers_too_often};
    struct unwind_rule rule;
    for (size_t i = 0; i < COUNT_OF(faulty); i++) {
        assert_true(cfi_find_rule(&module.frame_index, (uintptr_t)faulty[i], &rule));
        assert_false(cfi_find_rule(&module.frame_index, (uintptr_t)faulty[i] + 1, &rule));
    }
    assert_true(cfi_find_rule(&module.frame_index, (uintptr_t)unknown_expression + 1, &rule));
    assert_int_equal(rule.cfa.kind, PLACE_UNKNOWN);
    assert_false(cfi_find_rule(&module.frame_index, 0, &rule));
    assert_false(cfi_find_rule(&module.frame_index, UINTPTR_MAX, &rule));
    assert_false(cfi_find_rule(&(struct frame_index){0}, (uintptr_t)rare_rules, &rule));
    unreadable = (struct range){module.frame_index.header, UINTPTR_MAX};
    const bool found = cfi_find_rule(&module.frame_index, (uintptr_t)rare_rules, &rule);
    unreadable = (struct range){0};
    assert_false(found);
    close_module(&module);
}

/* The start of the program is made unreadable, so only a reader that kept its place can find a rule. */
static void a_long_program_is_resumed_until_code_changes(void **state)
{
    (void)state;
    const struct loaded module = open_module("");
    const uintptr_t middle = (uintptr_t)long_rules + 200;
    struct frame_entry entry;
    assert_true(eh_frame_find(&module.frame_index, middle, &entry));
    assert_int_not_equal(check_address(&module, middle), 0);
    unreadable = (struct range){entry.program.at, entry.program.at + 1};
    assert_int_not_equal(check_address(&module, middle + 50), 0);
    cfi_forget_code();
    struct unwind_rule rule;
    const bool found = cfi_find_rule(&module.frame_index, middle + 100, &rule);
    unreadable = (struct range){0};
    assert_false(found);
    assert_int_not_equal(check_address(&module, middle + 100), 0);
    close_module(&module);
}

static struct description *derive_all(const struct loaded *module)
{
    struct module_file *file = module_file_open(module->path, NULL, NULL);
    GElf_Shdr text;
    assert_non_null(elf_file_section_named(module_file_elf(file), ".text", &text));
    g_autoptr(GArray) code = g_array_new(FALSE, FALSE, sizeof(struct described_range));
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(struct described_function));
    g_autoptr(GByteArray) programs = g_byte_array_new();
    g_array_append_vals(code, &(struct described_range){text.sh_addr, text.sh_size}, 1);
    derived_rules_add(file, code, functions, programs);
    module_file_close(file);

    const uint32_t size = functions->len * sizeof(struct described_function);
    struct description *description = g_malloc0(sizeof *description + size + programs->len);
    description->functions = (struct described_list){sizeof *description, functions->len};
    description->programs = (struct described_list){sizeof *description + size, programs->len};
    memcpy(mempcpy(description + 1, functions->data, size), programs->data, programs->len);
    return description;
}

/* Where the compiler's rule counts from rsp, a derived one may count from an rbp that it knows to be a copy. */
static bool can_compare(const struct unwind_rule *stated, const struct unwind_rule *derived)
{
    return stated->cfa.reg == RBP || derived->cfa.reg == RSP;
}

static bool have_same_caller(const struct unwind_rule *stated, const struct unwind_rule *derived)
{
    return stated->cfa.reg == derived->cfa.reg && stated->cfa.offset == derived->cfa.offset &&
           stated->return_address.kind == derived->return_address.kind;
}

/* Each library is treated as if it had no rules, and those that are derived are compared with its own at each call. */
static void derived_rules_agree_with_the_compilers(void **state)
{
    (void)state;
    static const char *const names[] = {"/libdw", "/libglib", "/libz.so"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct loaded module = open_module(names[i]);
        g_autofree struct description *description = derive_all(&module);
        const struct frame_index index = {.bias = module.bias, .description = description};
        const struct described_function *functions = description_list(description, description->functions);
        unsigned calls = 0;
        unsigned wrong = 0;
        for (uint32_t j = 0; j < description->functions.count; j++) {
            const uintptr_t end = module.bias + functions[j].start + functions[j].size;
            struct code_instruction instruction;
            for (uintptr_t pc = module.bias + functions[j].start;
                 pc < end && code_instruction_decode((const uint8_t *)pc, end - pc, pc, &instruction);
                 pc += instruction.length) {
                struct unwind_rule stated;
                struct unwind_rule derived;
                if (instruction.operation == CODE_CALL && cfi_find_rule(&module.frame_index, pc, &stated) &&
                    cfi_find_rule(&index, pc, &derived) && can_compare(&stated, &derived)) {
                    calls++;
                    wrong += !have_same_caller(&stated, &derived);
                }
            }
        }
        print_message("%s: %u of %u calls have a wrong rule\n", names[i], wrong, calls);
        assert_true(calls > 300);
        assert_true(wrong * 50 <= calls);
        close_module(&module);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libraries_agree_with_libdw),
        cmocka_unit_test(this_program_agrees_with_libdw),
        cmocka_unit_test(what_cannot_be_followed_gives_no_rule),
        cmocka_unit_test(a_long_program_is_resumed_until_code_changes),
        cmocka_unit_test(derived_rules_agree_with_the_compilers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
