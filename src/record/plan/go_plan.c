#include "record/plan/go_plan.h"

#include "format/writer.h"
#include "symbols/go_table.h"

/* The compiler's wrapper for a function in assembly has that function's name, but not its flags. */
static const struct {
    const char *name;
    enum go_role role;
    uint8_t flags;
} roles[] = {
    {"runtime.goexit", GO_GOROUTINE_EXIT, GO_IS_OUTERMOST},
    /* It makes another goroutine the thread's, which is not the one that its callers came from. */
    {"runtime.execute", GO_OUTERMOST, 0},
    {"runtime.systemstack", GO_SYSTEM_STACK, GO_WRITES_RSP},
    {"runtime.mcall", GO_SCHEDULER, GO_WRITES_RSP},
    {"runtime.morestack", GO_SCHEDULER, GO_WRITES_RSP},
    {"runtime.asmcgocall", GO_CALL_TO_C, GO_WRITES_RSP},
    {"runtime.cgocallback", GO_CALL_FROM_C, GO_WRITES_RSP},
    {"runtime.nanotime1", GO_CALL_TO_VDSO, GO_WRITES_RSP},
    {"time.now", GO_CALL_TO_VDSO, GO_WRITES_RSP},
    {"runtime.vgetrandom1", GO_CALL_TO_VDSO, GO_WRITES_RSP},
    {"runtime.asyncPreempt", GO_INJECTED, 0},
    {"runtime.sigpanic", GO_INJECTED, 0},
    {"runtime.sigtramp", GO_SIGNAL_ENTRY, GO_IS_OUTERMOST},
    {"runtime.sigreturn", GO_SIGNAL_RETURN, 0},
    {"runtime.sigreturn__sigaction", GO_SIGNAL_RETURN, 0},
};

_Static_assert(G_N_ELEMENTS(roles) <= GO_MAX_ROLES, "each has a slot");

static bool has_bytes(const struct go_table *table, uint64_t address, const char *bytes)
{
    const struct cursor code = go_image_at(table->image, address);
    return cursor_left(&code) >= strlen(bytes) && memcmp(code.at, bytes, strlen(bytes)) == 0;
}

/* The first instruction of setg_gcc stores `g`, or loads the offset at which to store it. */
static void read_g_offset(const struct go_table *table, uint64_t code, struct plan_go *go)
{
    static const char store_at_fs[] = "\x64\x48\x89\x3c\x25";
    static const char load_constant[] = "\x48\xc7\xc0";
    static const char load_from_slot[] = "\x48\x8b\x05";
    const bool stores = has_bytes(table, code, store_at_fs);
    const uint64_t operand = code + strlen(stores ? store_at_fs : load_constant);
    const int32_t value = (int32_t)go_image_number(table->image, operand, sizeof value);
    if (stores || has_bytes(table, code, load_constant)) {
        go->g_offset = value;
    } else if (has_bytes(table, code, load_from_slot)) {
        go->g_offset_slot = operand + sizeof value + (uint64_t)(int64_t)value;
    }
}

/* asmcgocall makes room with `sub $N, %rsp` and `and $-16, %rsp`. It once left space there for Windows's arguments. */
static uint32_t read_c_call_slot(const struct go_table *table, const struct go_function *function)
{
    static const char roomy[] = "\x48\x83\xec\x40\x48\x83\xe4\xf0";
    enum { ROOMY_SLOT = 40 };
    const struct cursor code = go_image_at(table->image, function->start);
    const size_t size = MIN(cursor_left(&code), function->end - function->start);
    return memmem(code.at, size, roomy, strlen(roomy)) != NULL ? ROOMY_SLOT : 0;
}

static void read_functions(const struct go_table *table, struct plan_go *go)
{
    struct go_function function;
    for (uint32_t i = 0; i < table->function_count; i++) {
        if (!go_table_function(table, i, &function)) {
            continue;
        }
        if (strcmp(function.name, "setg_gcc") == 0) {
            read_g_offset(table, function.start, go);
        }
        for (size_t j = 0; j < G_N_ELEMENTS(roles); j++) {
            if ((function.flags & roles[j].flags) != roles[j].flags || go->roles[j].role != GO_NO_ROLE ||
                strcmp(function.name, roles[j].name) != 0) {
                continue;
            }
            go->roles[j].entry = function.header.entry;
            go->roles[j].role = roles[j].role;
            if (roles[j].role == GO_CALL_TO_C) {
                go->layout.c_call_slot = read_c_call_slot(table, &function);
            }
        }
    }
}

static bool read_layout(const struct go_table *table, struct go_layout *layout)
{
    uint32_t guard = 0;
    uint32_t after_g0 = 0;
    const struct go_field g[] = {
        {"stackguard0", &guard}, {"m", &layout->g_m}, {"sched", &layout->g_sched}, {"goid", &layout->g_goid}};
    const struct go_field m[] = {{"g0", &layout->m_g0},
                                 {"morebuf", &after_g0},
                                 {"curg", &layout->m_curg},
                                 {"vdsoSP", &layout->m_vdso_sp},
                                 {"vdsoPC", &layout->m_vdso_pc}};
    return go_image_find_fields(table->image, g, G_N_ELEMENTS(g)) && guard == GO_STACK_HIGH + sizeof(uint64_t) &&
           go_image_find_fields(table->image, m, G_N_ELEMENTS(m));
}

static void tell(struct trace_header *trace, const struct known_module *module, const char *reason, const char *result)
{
    g_autofree char *sentence = g_strdup_printf("%s is in Go, but %s, so %s.", module->name, reason, result);
    trace_report(trace, NOTICE_UNKNOWN_GO, 0, sentence);
}

void go_plan_add(struct trace_header *trace, const struct known_module *module, GPtrArray *candidates)
{
    g_autoptr(GError) failure = NULL;
    const struct go_table *table = module_file_go_table(module->file, &failure);
    if (table == NULL) {
        if (failure != NULL) {
            tell(trace, module, failure->message, "its events have no goroutine and its stacks may lack frames");
        }
        return;
    }
    if ((trace->config.options & OPTION_MISUSE) != 0) {
        tell(trace, module, "--misuse follows only malloc and free", "Go's own heap was not checked");
    }
    struct plan_go go = {.rows = table->rows,
                         .tables = table->tables,
                         .function_count = table->function_count,
                         .flags_offset = table->flags_offset};
    read_functions(table, &go);
    if (!read_layout(table, &go.layout) || (go.g_offset == 0 && go.g_offset_slot == 0)) {
        go.g_offset = 0;
        go.g_offset_slot = 0;
        tell(trace, module, "its runtime is not laid out as Ichnaea expects",
             "its events have no goroutine and its stacks end where Go switches to another stack");
    }
    const struct plan_item item = {
        .kind = PLAN_GO, .address = table->code_start, .size = table->code_end - table->code_start};
    candidate_add_detail(candidate_add(candidates, NULL, RANK_NONE, item, NULL), DETAIL_GO, &go, sizeof go);
}

void go_plan_find_library_code(struct module_file *file, GArray *items)
{
    const struct go_table *table = module_file_go_table(file, NULL);
    struct plan_item *last = NULL;
    struct go_function function;
    for (uint32_t i = 0; table != NULL && i < table->function_count; i++) {
        if (!go_table_function(table, i, &function) || !go_function_is_system(table, &function)) {
            last = NULL;
            continue;
        }
        if (last == NULL) {
            g_array_append_val(items, ((struct plan_item){.kind = PLAN_SYSTEM_CODE, .address = function.start}));
            last = &g_array_index(items, struct plan_item, items->len - 1);
        }
        last->size = function.end - last->address;
    }
}
