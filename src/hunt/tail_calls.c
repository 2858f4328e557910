#include "hunt/tail_calls.h"

#include "symbols/callees.h"
#include "symbols/names.h"
#include "trace/model/system_code.h"
#include "trace/model/tables.h"

#include <string.h>

#define MOST_JUMPS 3U

struct way {
    uint64_t jumps[MOST_JUMPS]; /* outermost first */
    unsigned count;
};

/* The search from one call, within its module. */
struct search {
    struct code_module *module;
    const struct frame *inner; /* NULL for the allocator, which no stack shows */
    bool is_inner_here;
    struct way found;
    unsigned ways;
    struct way import; /* to a function of another module's whose name is not the inner frame's */
    unsigned imports_and_unknowns;
};

/* The function's cold part counts too. */
static bool holds_inner(const struct search *search, struct code_range function)
{
    if (!search->is_inner_here) {
        return false;
    }
    const struct module_symbol *own = code_map_symbol(search->module->map, function.start);
    const struct module_symbol *inner = code_map_symbol(search->module->map, search->inner->offset - 1);
    g_autofree char *cold = own != NULL ? g_strconcat(own->name, COLD_SUFFIX, NULL) : NULL;
    return search->inner->offset - function.start < function.size ||
           (cold != NULL && inner != NULL && g_str_has_prefix(inner->name, cold));
}

static bool is_inner_name(const struct search *search, const char *symbol)
{
    static const char *const allocator[] = {"malloc", "calloc", "realloc", "free", NULL};
    if (search->inner == NULL) {
        return g_strv_contains(allocator, symbol) || g_str_has_prefix(symbol, "_Zn") || g_str_has_prefix(symbol, "_Zd");
    }
    const char *name = search->inner->function;
    return name != NULL && symbol[0] != '\0' && strstr(name, symbol + strspn(symbol, "_")) != NULL;
}

static void note_import(struct search *search, struct way way, const char *symbol)
{
    if (is_inner_name(search, symbol)) {
        search->found = way;
        search->ways++;
    } else {
        search->import = symbol[0] != '\0' && search->inner != NULL ? way : (struct way){0};
        search->imports_and_unknowns++;
    }
}

static void follow(struct search *search, uint64_t start, struct way way)
{
    struct module_file *file = search->module->file;
    struct code_range function;
    if (!machine_code_function_at(file, start, &function)) {
        return;
    }
    if (holds_inner(search, function)) {
        search->found = way;
        search->ways++;
        return;
    }
    struct decoded_instruction jump;
    for (uint64_t at = function.start;
         way.count < MOST_JUMPS && at - function.start < function.size && instruction_decode_at(file, at, &jump);
         at = instruction_end(&jump)) {
        if (jump.info.meta.category != ZYDIS_CATEGORY_UNCOND_BR && jump.info.meta.category != ZYDIS_CATEGORY_COND_BR) {
            continue;
        }
        const struct callee callee = callee_of(file, search->module->map, search->module->imports, &jump);
        struct way longer = way;
        longer.jumps[longer.count++] = at;
        if (callee.address == 0 && !search->is_inner_here) {
            note_import(search, longer, callee.symbol);
        } else if (callee.address != 0 && callee.address - function.start >= function.size &&
                   !symbol_is_cold_part(callee.symbol)) {
            follow(search, callee.address, longer);
        }
    }
}

static struct way find_way(const struct code_site *call, const struct frame *inner)
{
    struct code_module *module = call->module;
    struct search search = {module, inner,
                            .is_inner_here = inner != NULL && g_strcmp0(inner->module, module->name) == 0};
    const uint64_t callee = code_callee(call).address;
    if (callee != 0) {
        follow(&search, callee, (struct way){0});
    }
    /* libc's functions have other names inside it, as memcpy has __memmove_erms. */
    return search.ways == 1                                       ? search.found
           : search.ways == 0 && search.imports_and_unknowns == 1 ? search.import
                                                                  : (struct way){0};
}

struct insertion {
    struct trace *trace;
    GPtrArray *frames;
    struct frame frame;
};

static const char *keep(struct trace *trace, const char *text)
{
    return text != NULL ? arena_string(&trace->arena, text) : NULL;
}

static void insert_place(const struct code_place *place, void *context)
{
    struct insertion *insertion = context;
    struct trace *trace = insertion->trace;
    struct frame frame = insertion->frame;
    frame.index = trace->frames->len;
    frame.line = place->line;
    frame.function = keep(trace, place->function);
    frame.plain_name = keep(trace, place->plain_name);
    frame.path = keep(trace, place->path);
    frame.file = path_tail(frame.path);
    frame.inlined = place->inlined;
    frame.is_tail_call = true;
    frame.in_libc = place->inlined && path_is_libc_header(place->path);
    frame.in_system = function_is_from_system(place->plain_name, place->path);
    g_ptr_array_add(insertion->frames, trace_add_row(trace, trace->frames, &frame, sizeof frame));
}

static const struct stack *complete(struct code *code, struct trace *trace, const struct stack *stack,
                                    bool calls_allocator)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (uint32_t i = 0; i < stack->depth; i++) {
        const struct frame *frame = stack->frames[i];
        const struct frame *inner = i != 0 ? stack->frames[i - 1] : NULL;
        const bool is_caller = (inner != NULL ? !inner->inlined : calls_allocator) && !frame->in_libc;
        const struct code_site *call = is_caller ? code_call_of_frame(code, frame) : NULL;
        struct way way = call != NULL ? find_way(call, inner) : (struct way){0};
        while (way.count != 0) {
            struct insertion insertion = {trace, frames, *frame};
            insertion.frame.offset = way.jumps[--way.count];
            code_map_visit(call->module->map, insertion.frame.offset, insert_place, &insertion);
        }
        g_ptr_array_add(frames, (void *)frame);
    }
    if (frames->len == stack->depth) {
        return stack;
    }
    struct stack *whole = ARENA_NEW(&trace->arena, struct stack, 1);
    const struct frame **kept = ARENA_NEW(&trace->arena, const struct frame *, frames->len);
    memcpy((void *)kept, (const void *)frames->pdata, frames->len * sizeof(void *));
    *whole = (struct stack){.index = stack->index, .depth = frames->len, .frames = kept};
    return whole;
}

const struct stack *stack_with_tail_calls(struct code *code, struct trace *trace, const struct stack *stack)
{
    return complete(code, trace, stack, false);
}

const struct stack *event_stack_with_tail_calls(struct code *code, struct trace *trace, const struct event *event)
{
    const bool calls_allocator =
        (event->kind == EVENT_WATCH || event->kind == EVENT_UNWATCH) && event->object->class->origin == ORIGIN_ALLOC;
    return complete(code, trace, event->stack, calls_allocator);
}
