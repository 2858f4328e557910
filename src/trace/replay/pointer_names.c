#include "trace/replay/pointer_names.h"

#include "base/text.h"
#include "symbols/elf_file.h"
#include "symbols/go_table.h"

enum { LONGEST_SEARCH = 8192, LONGEST_LITERAL = 64 };

void pointer_names_deinit(struct pointer_names *names)
{
    id_map_deinit(&names->named, NULL);
}

static const struct mapping_meta *find_mapping(struct pointer_names *names, const struct pointer_use *use,
                                               uint64_t value)
{
    const struct meta_store *meta = names->modules->meta;
    unsigned steps = 0;
    uint64_t gap_start = 0;
    uint64_t gap_end = POINTER_LIMIT;
    for (uint32_t space = use->space; space != 0 && steps < LONGEST_SEARCH; steps++) {
        const GPtrArray *mappings = id_map_get(&meta->mappings_by_space, space);
        for (guint i = mappings != NULL ? mappings->len : 0; i-- > 0 && steps < LONGEST_SEARCH; steps++) {
            const struct mapping_meta *mapping = mappings->pdata[i];
            if (mapping->time > use->ticks) {
                names->memo_until = MIN(names->memo_until, mapping->time);
            } else if (value < mapping->start) {
                gap_end = MIN(gap_end, mapping->start);
            } else if (value >= mapping->end) {
                gap_start = MAX(gap_start, mapping->end);
            } else {
                return mapping;
            }
        }
        const struct process_meta *process = id_map_get(&meta->processes_by_space, space);
        space = process != NULL && process->parent_space < space ? process->parent_space : 0;
    }
    names->gap_start = address_key(use->space, gap_start);
    names->gap_size = gap_end - gap_start;
    return NULL;
}

const struct mapping_meta *pointer_names_mapping(struct pointer_names *names, const struct pointer_use *use,
                                                 uint64_t value)
{
    if (use->ticks >= names->memo_until) {
        memset(names->memo, 0, sizeof names->memo);
        names->gap_size = 0;
        names->epoch++;
        names->memo_until = UINT64_MAX;
    }
    return address_key(use->space, value) - names->gap_start < names->gap_size ? NULL : find_mapping(names, use, value);
}

static const char *quote(struct modules *modules, const char *text, size_t length, bool goes_on)
{
    g_autoptr(GString) quoted = g_string_new(NULL);
    text_quoted(quoted, text, length);
    text_add(quoted, goes_on ? "..." : "");
    return arena_string(&modules->trace->arena, quoted->str);
}

/* Go's literals lie one after the other with no terminators, so whoever knows the length cuts the text. */
static const char *go_literal_at(struct modules *modules, struct module *module, uint64_t address)
{
    if (module->go_strings.end == 0) {
        module->go_strings = go_strings_find(module->file);
    }
    size_t available = 0;
    const char *text = (const char *)elf_file_bytes_at(module_file_elf(module->file), address, &available);
    if (text == NULL || address < module->go_strings.start || address >= module->go_strings.end) {
        return NULL;
    }
    const char *end = text + MIN(available, LONGEST_LITERAL);
    const char *at = text;
    for (gunichar letter; at < end; at = g_utf8_next_char(at)) {
        letter = g_utf8_get_char_validated(at, end - at);
        if (!g_unichar_validate(letter) || !(g_unichar_isprint(letter) || letter == '\n' || letter == '\t')) {
            break;
        }
    }
    return at != text ? quote(modules, text, (size_t)(at - text), true) : NULL;
}

/* A function value points to a closure, which starts with the address of its code. */
static const char *go_closure_at(struct modules *modules, const struct module *module, uint64_t address)
{
    const struct go_table *table = module_file_go_table(module->file, NULL);
    const uint64_t code = table != NULL ? go_image_number(table->image, address, sizeof code) : 0;
    struct go_function function;
    return code != 0 && go_table_function_at(table, code, &function) && function.start == code
               ? arena_adopt(&modules->trace->arena, go_source_name(function.name))
               : NULL;
}

static const char *c_literal_at(struct modules *modules, Elf *elf, uint64_t address, size_t shortest)
{
    GElf_Shdr section;
    if (elf_file_section_named(elf, ".rodata", &section) == NULL || address - section.sh_addr >= section.sh_size) {
        return NULL;
    }
    size_t available = 0;
    const char *text = (const char *)elf_file_bytes_at(elf, address, &available);
    size_t length = 0;
    while (text != NULL && length < MIN(available, LONGEST_LITERAL) &&
           (g_ascii_isprint(text[length]) || text[length] == '\n' || text[length] == '\t')) {
        length++;
    }
    if (length < shortest || length == available || (length < LONGEST_LITERAL && text[length] != '\0')) {
        return NULL;
    }
    return quote(modules, text, length, text[length] != '\0');
}

static const char *unnamed_data_at(struct modules *modules, uint32_t module_id, uint64_t address)
{
    struct module *module = modules_get(modules, module_id);
    if (module == NULL || module->file == NULL) {
        return NULL;
    }
    const bool has_go = module_file_has_go(module->file);
    const char *name =
        has_go ? go_literal_at(modules, module, address) ?: go_closure_at(modules, module, address) : NULL;
    /* Go's description of a type starts with its size, which could pass for a letter or two. */
    return name ?: c_literal_at(modules, module_file_elf(module->file), address, has_go ? 3 : 1);
}

void pointer_names_note(struct pointer_names *names, const struct pointer_use *use, uint64_t value)
{
    if (!pointer_names_want(names, use->space, use->ticks, value)) {
        return;
    }
    const struct mapping_meta *mapping = pointer_names_mapping(names, use, value);
    names->memo[pointer_memo_index(value)] = address_key(use->space, value);

    struct trace *trace = names->modules->trace;
    const uint32_t image = trace_image_of(trace, use->space);
    if (mapping == NULL || id_map_get(&names->named, address_key(image, value)) == mapping) {
        return;
    }
    /* After a checkpoint, only the table remembers the earlier names. */
    const char *earlier = trace_address_name(trace, use->space, value, UINT64_MAX);
    const bool renamed = earlier != NULL || id_map_get(&names->named, address_key(image, value)) != NULL;
    id_map_put(&names->named, address_key(image, value), (void *)mapping);
    const char *name = modules_name_address(names->modules, mapping->module, value - mapping->bias, "&");
    if (name == NULL) {
        name = unnamed_data_at(names->modules, mapping->module, value - mapping->bias);
    }
    if (g_strcmp0(name, earlier) != 0) {
        trace_add_named_address(
            trace, &(struct named_address){
                       .address = value, .image = image, .from_seq = renamed ? use->seq : 0, .name = name});
    }
}
