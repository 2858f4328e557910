#include "hunt/code.h"

#include "format/plan.h"
#include "print/frame.h"
#include "symbols/elf_file.h"
#include "symbols/linkage.h"
#include "symbols/linked_libc.h"
#include "trace/replay/modules.h"
#include "trace/store/binaries.h"

struct code {
    GPtrArray *modules;
    const struct trace *trace;
    struct id_map known_sites; /* by a frame's index, or by the complement of an address */
};

static void destroy_function(void *function)
{
    frame_variables_deinit(function);
    g_free(function);
}

static void destroy_module(void *pointer)
{
    struct code_module *module = pointer;
    id_map_deinit(&module->sites, g_free);
    id_map_deinit(&module->functions, destroy_function);
    g_array_unref(module->imports);
    code_map_destroy(module->map);
    module_file_close(module->file);
    g_free(module->name);
    g_free(module->real_name);
    g_free(module->version);
    g_free(module);
}

struct code *code_create(void)
{
    struct code *code = g_new0(struct code, 1);
    code->modules = g_ptr_array_new_with_free_func(destroy_module);
    return code;
}

void code_destroy(struct code *code)
{
    id_map_deinit(&code->known_sites, NULL);
    g_ptr_array_unref(code->modules);
    g_free(code);
}

/* `binary` is a version, a space and a path. */
static void add_module(struct code *code, const char *binary)
{
    g_auto(GStrv) parts = g_strsplit(binary, " ", 2);
    if (g_strv_length(parts) != 2 || module_path_is_ichnaea(parts[1])) {
        return;
    }
    for (guint i = 0; i < code->modules->len; i++) {
        const struct code_module *known = code->modules->pdata[i];
        if (strcmp(known->version, parts[0]) == 0 && strcmp(module_file_path(known->file), parts[1]) == 0) {
            return;
        }
    }
    struct module_file *file = binary_open(code->trace, binary);
    if (file == NULL) {
        return;
    }
    struct code_module *module = g_new(struct code_module, 1);
    *module = (struct code_module){.name = g_strdup(path_tail(parts[1])),
                                   .real_name = module_file_real_name(file),
                                   .version = g_strdup(parts[0]),
                                   .is_libc = module_path_is_libc(parts[1]),
                                   .file = file,
                                   .imports = linkage_imports(file),
                                   .map = code_map_create(file, !module_path_is_libc(parts[1]))};
    g_ptr_array_add(code->modules, module);
}

/* --all names a module's unnamed data by its place in the file. */
static void learn_bias(struct code *code, const struct object *object)
{
    const char *offset = g_strrstr(object->name, REGION_OFFSET);
    for (guint i = 0; offset != NULL && i < code->modules->len; i++) {
        struct code_module *module = code->modules->pdata[i];
        if (g_str_has_prefix(object->name, module->real_name) && object->name + strlen(module->real_name) == offset) {
            module->has_bias = true;
            module->bias = object->address - g_ascii_strtoull(offset + strlen(REGION_OFFSET), NULL, 16);
        }
    }
}

void code_use_trace(struct code *code, struct trace *trace, const struct history *history, struct moment moment)
{
    code->trace = trace;
    id_map_deinit(&code->known_sites, NULL);
    for (const char *const *binary = trace_summary(trace)->binaries; *binary != NULL; binary++) {
        add_module(code, *binary);
    }
    for (guint i = 0; i < code->modules->len; i++) {
        ((struct code_module *)code->modules->pdata[i])->has_bias = false;
    }
    const GPtrArray *objects = trace_objects(trace);
    for (guint i = 0; i < objects->len; i++) {
        const struct object *object = objects->pdata[i];
        if (object->class->origin == ORIGIN_ADDRESS && history_has_object(history, object, moment)) {
            learn_bias(code, object);
        }
    }
}

const GPtrArray *code_modules(const struct code *code)
{
    return code->modules;
}

const struct code_site *code_site_at(struct code_module *module, uint64_t offset)
{
    struct code_site *known = id_map_get(&module->sites, offset);
    struct code_site site = {.module = module};
    GElf_Phdr segment;
    if (known == NULL && elf_file_segment_at(module_file_elf(module->file), offset, &segment) &&
        (segment.p_flags & PF_X) != 0 && operation_decode(module->file, offset, &site.operation)) {
        site.in_libc = module->is_libc || linked_libc_has_code(module->file, offset);
        known = g_memdup2(&site, sizeof site);
        id_map_put(&module->sites, offset, known);
    }
    return known;
}

static struct code_module *module_of(const struct code *code, const struct frame *frame)
{
    for (guint i = 0; frame->module != NULL && i < code->modules->len; i++) {
        struct code_module *module = code->modules->pdata[i];
        if (strcmp(module->name, frame->module) == 0 &&
            (module->version[0] == '@' || g_strcmp0(module->version, frame->build_id) == 0)) {
            return module;
        }
    }
    return NULL;
}

const struct code_site *code_site_of_frame(struct code *code, const struct frame *frame)
{
    const struct code_site *site = id_map_get(&code->known_sites, frame->index);
    struct code_module *module = site == NULL ? module_of(code, frame) : NULL;
    if (module != NULL && (site = code_site_at(module, frame->offset)) != NULL) {
        id_map_put(&code->known_sites, frame->index, (void *)site);
    }
    return site;
}

const struct code_site *code_site_of_event(struct code *code, const struct event *event)
{
    return event->stack->depth != 0 ? code_site_of_frame(code, event->stack->frames[0]) : NULL;
}

const struct code_site *code_call_of_frame(struct code *code, const struct frame *frame)
{
    struct code_module *module = module_of(code, frame);
    const struct code_site *inside =
        module != NULL ? &(struct code_site){.operation.address = frame->offset - 1, .module = module} : NULL;
    const struct frame_variables *function = inside != NULL ? code_function_of(inside) : NULL;
    const uint32_t next = function != NULL ? function_code_seek(function->frame.code, frame->offset) : 0;
    const struct code_site *call =
        next != 0 ? code_site_at(module, function->frame.code->instructions[next - 1].address) : NULL;
    return call != NULL && call->operation.kind == OPERATION_CALL ? call : NULL;
}

struct callee code_callee(const struct code_site *call)
{
    const struct code_module *module = call->module;
    struct decoded_instruction instruction;
    return instruction_decode_at(module->file, call->operation.address, &instruction)
               ? callee_of(module->file, module->map, module->imports, &instruction)
               : (struct callee){.symbol = ""};
}

const struct frame_variables *code_function_of(const struct code_site *site)
{
    struct code_module *module = site->module;
    struct code_range part;
    if (!machine_code_function_at(module->file, site->operation.address, &part)) {
        return NULL;
    }
    struct frame_variables *function = id_map_get(&module->functions, part.start);
    if (function == NULL) {
        function = g_new(struct frame_variables, 1);
        frame_variables_init(function, module->file, module->map, part);
        id_map_put(&module->functions, part.start, function);
    }
    return function->frame.code != NULL ? function : NULL;
}

static struct code_module *find_segment(const struct code *code, uint64_t address, GElf_Phdr *segment)
{
    for (guint i = 0; i < code->modules->len; i++) {
        struct code_module *module = code->modules->pdata[i];
        if (module->has_bias && address - module->bias < UINT32_MAX &&
            elf_file_segment_at(module_file_elf(module->file), address - module->bias, segment)) {
            return module;
        }
    }
    return NULL;
}

struct code_module *code_module_at(struct code *code, uint64_t address)
{
    GElf_Phdr segment;
    return find_segment(code, address, &segment);
}

const struct code_site *code_site_in_process(struct code *code, uint64_t address)
{
    const struct code_site *site = id_map_get(&code->known_sites, ~address);
    struct code_module *module = site == NULL ? code_module_at(code, address) : NULL;
    if (module != NULL && (site = code_site_at(module, address - module->bias)) != NULL) {
        id_map_put(&code->known_sites, ~address, (void *)site);
    }
    return site;
}

bool code_read_constant(struct code *code, uint64_t address, void *out, size_t size)
{
    GElf_Phdr segment;
    size_t available = 0;
    const struct code_module *module = find_segment(code, address, &segment);
    const uint8_t *bytes = module != NULL && (segment.p_flags & PF_W) == 0
                               ? elf_file_bytes_at(module_file_elf(module->file), address - module->bias, &available)
                               : NULL;
    if (bytes == NULL || available < size) {
        return false;
    }
    memcpy(out, bytes, size);
    return true;
}

struct place_printer {
    GString *out;
    const struct code_site *site;
    bool is_done;
};

static void print_place(const struct code_place *place, void *context)
{
    struct place_printer *printer = context;
    if (!printer->is_done) {
        frame_append_text(printer->out, &(struct frame){.function = place->function,
                                                        .plain_name = place->plain_name,
                                                        .path = place->path,
                                                        .file = path_tail(place->path),
                                                        .line = place->line,
                                                        .module = printer->site->module->name,
                                                        .offset = printer->site->operation.address});
    }
    printer->is_done = true;
}

void code_append_place(GString *out, const struct code_site *site)
{
    code_map_visit(site->module->map, site->operation.address, print_place, &(struct place_printer){out, site, false});
}
