#include "record/plan/unarmed_addresses.h"

#include "base/output.h"
#include "format/plan.h"
#include "record/tracefile/meta_list.h"
#include "symbols/elf_file.h"

#include <inttypes.h>
#include <sys/personality.h>

/* Where Linux puts a position-independent program and its heap, and above them the libraries and stacks. */
#define PROGRAMS_START UINT64_C(0x550000000000)
#define PROGRAMS_END UINT64_C(0x660000000000)
#define LIBRARIES_START UINT64_C(0x700000000000)

/* Without randomisation, the heap of a program with fixed addresses starts right behind it. */
#define LIKELY_HEAP_BYTES ((uint64_t)64 << 20)

struct planned_address {
    const struct plan_item *item;
    const struct module_meta *program;
};

/* Several programs may have been given one address, and any of them may have armed it. */
static void add_address(GArray *addresses, struct planned_address address)
{
    for (guint i = 0; i < addresses->len; i++) {
        struct planned_address *known = &g_array_index(addresses, struct planned_address, i);
        if (known->item->address == address.item->address) {
            *known = (known->item->flags & PLAN_WAS_ARMED) != 0 ? *known : address;
            return;
        }
    }
    g_array_append_val(addresses, address);
}

static GArray *find_unarmed(struct trace_header *trace)
{
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(struct planned_address));
    g_autoptr(GPtrArray) modules = meta_list_modules(trace, trace->capacity, 0);
    for (guint i = 0; i < modules->len; i++) {
        const struct module_meta *module = modules->pdata[i];
        const struct plan_meta *plan = module->is_program != 0 ? meta_list_plan(trace, module) : NULL;
        for (uint32_t j = 0; plan != NULL && j < plan->count; j++) {
            if ((plan->items[j].flags & PLAN_ABSOLUTE) != 0) {
                add_address(addresses, (struct planned_address){&plan->items[j], module});
            }
        }
    }
    for (guint i = addresses->len; i-- > 0;) {
        if ((g_array_index(addresses, struct planned_address, i).item->flags & PLAN_WAS_ARMED) != 0) {
            g_array_remove_index(addresses, i);
        }
    }
    return addresses;
}

bool unarmed_addresses_exist(struct trace_header *trace)
{
    g_autoptr(GArray) addresses = find_unarmed(trace);
    return addresses->len > 0;
}

static bool is_randomising(void)
{
    const unsigned long query = 0xffffffffUL;
    g_autofree char *setting = NULL;
    g_file_get_contents("/proc/sys/kernel/randomize_va_space", &setting, NULL, NULL);
    return (personality(query) & ADDR_NO_RANDOMIZE) == 0 && (setting == NULL || setting[0] != '0');
}

static bool is_behind_fixed_program(uint64_t address, const struct module_meta *program)
{
    g_autofree char *path = g_strndup(program->path, RECORD_SIZE(program->head) - offsetof(struct module_meta, path));
    Elf *elf = elf_file_open(path, NULL);
    GElf_Ehdr header;
    GElf_Phdr segment;
    bool is_behind = false;
    const bool is_fixed = gelf_getehdr(elf, &header) != NULL && header.e_type == ET_EXEC;
    for (int i = 0; is_fixed && gelf_getphdr(elf, i, &segment) != NULL; i++) {
        is_behind |= segment.p_type == PT_LOAD && address - (segment.p_vaddr + segment.p_memsz) < LIKELY_HEAP_BYTES;
    }
    elf_end(elf);
    return is_behind;
}

static const char *likely_cause(const struct planned_address *planned, bool was_attached)
{
    const uint64_t address = planned->item->address;
    const bool in_program =
        (address >= PROGRAMS_START && address < PROGRAMS_END) || is_behind_fixed_program(address, planned->program);
    if (!in_program && address < LIBRARIES_START) {
        return "";
    }
    if (was_attached) {
        return "\n  address randomisation gives each run its own addresses, so take this one from the process itself";
    }
    if (!is_randomising()) {
        return in_program ? ""
                          : "\n  Ichnaea's own library and environment shift libraries and stacks from where gdb shows "
                            "them; name the object, or take its address from a traced run";
    }
    return in_program
               ? "\n  address randomisation is the likely cause: it moves the program and its heap in each run, "
                 "and gdb turns it off. Name the object, or run `setarch -R ichnaea record ...`"
               : "\n  address randomisation is the likely cause: it moves libraries and stacks in each run. Name "
                 "the object, or run `setarch -R ichnaea record ...` with an address from such a run, as "
                 "tracing shifts them from where gdb shows them";
}

bool unarmed_addresses_report(struct trace_header *trace, bool was_attached)
{
    g_autoptr(GArray) addresses = find_unarmed(trace);
    for (guint i = 0; i < addresses->len; i++) {
        const struct planned_address *planned = &g_array_index(addresses, struct planned_address, i);
        const char *cause = likely_cause(planned, was_attached);
        complain("cannot watch 0x%" PRIx64 ": the program never had memory mapped at that address%s",
                 planned->item->address, cause);
        g_autofree char *gap = g_strdup_printf(
            "'0x%" PRIx64 "' was never watched: its memory was never mapped%s.", planned->item->address,
            strstr(cause, "randomisation") != NULL ? ", probably because of address randomisation" : "");
        trace_report(trace, GAP_NOT_ARMED, 0, gap);
    }
    return addresses->len == 0;
}
