#include "record/plan/site_judge.h"

#include "base/id_map.h"
#include "record/plan/block_parts.h"
#include "record/plan/given_type.h"
#include "record/tracefile/trace_file.h"
#include "symbols/block_type.h"
#include "symbols/linked_libc.h"
#include "symbols/members.h"
#include "trace/model/system_code.h"
#include "trace/replay/modules.h"

#include <string.h>

_Static_assert(QUESTION_MAX_FRAMES >= BLOCK_TYPE_MAX_FRAMES, "a question has all the frames that inference reads");

struct judged_module {
    const struct module_meta *loaded;
    struct known_module *known; /* NULL before its first use, and if it cannot be read */
    struct code_map *code;
};

struct site_judge {
    struct module_set *modules;
    const GPtrArray *requests;
    struct id_map by_id; /* struct judged_module */
    GPtrArray *loaded;   /* their module_meta */
    struct type_homes homes;
    struct type_inference *inference;
    GHashTable *noted; /* the lines for `info` that are in the trace */
};

static struct judged_module *open_module(struct site_judge *judge, uint32_t id)
{
    struct judged_module *module = id_map_get(&judge->by_id, id);
    if (module != NULL && module->known == NULL &&
        (module->known = module_set_add_loaded(judge->modules, module->loaded, NULL)) != NULL) {
        module->known->id = id;
        module->known->stays_open = true;
        /* libc's debug info is slow to unpack, so it is read only for a type that was sought there. */
        bool is_wanted = !module_path_is_libc(module_file_path(module->known->file));
        for (guint i = 0; i < judge->requests->len; i++) {
            const struct request *request = judge->requests->pdata[i];
            is_wanted |= request->wanted != NULL && request_names_module(request, module->known);
        }
        module->code = code_map_create(module->known->file, is_wanted);
    }
    return module != NULL && module->known != NULL ? module : NULL;
}

static bool find_module(uint32_t id, void *judge, struct module_file **file, struct code_map **code)
{
    const struct judged_module *module = open_module(judge, id);
    if (module != NULL) {
        *file = module->known->file;
        *code = module->code;
    }
    return module != NULL;
}

static bool is_system_module(uint32_t id, void *judge)
{
    const struct judged_module *module = open_module(judge, id);
    return module == NULL || module->known->is_system_library;
}

struct site_judge *site_judge_create(struct module_set *modules, const GPtrArray *requests)
{
    struct site_judge *judge = g_new(struct site_judge, 1);
    *judge = (struct site_judge){.modules = modules,
                                 .requests = requests,
                                 .loaded = g_ptr_array_new(),
                                 .inference = type_inference_create(&judge->homes),
                                 .noted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    judge->homes = (struct type_homes){&judge->loaded, find_module, is_system_module, judge};
    return judge;
}

static void close_module(void *module)
{
    code_map_destroy(((struct judged_module *)module)->code);
    g_free(module);
}

void site_judge_destroy(struct site_judge *judge)
{
    type_inference_destroy(judge->inference);
    id_map_deinit(&judge->by_id, close_module);
    g_ptr_array_unref(judge->loaded);
    g_hash_table_unref(judge->noted);
    g_free(judge);
}

void site_judge_add_module(struct site_judge *judge, const struct module_meta *loaded)
{
    if (id_map_get(&judge->by_id, loaded->id) == NULL) {
        g_ptr_array_add(judge->loaded, (void *)loaded);
        id_map_put(&judge->by_id, loaded->id,
                   g_memdup2(&(struct judged_module){.loaded = loaded}, sizeof(struct judged_module)));
    }
}

/* Chooses the line that asked for a block, as object_allocating_frame does. */
struct line_search {
    const struct known_module *module;
    bool in_libc;
    uint32_t to_skip;
    bool is_own;
    char *line;
};

static void consider_place(const struct code_place *place, void *context)
{
    struct line_search *search = context;
    if (search->to_skip != 0) {
        search->to_skip--;
        return;
    }
    const bool is_own = !search->module->is_system_library && !search->in_libc &&
                        !function_is_from_system(place->plain_name, place->path);
    if (search->line == NULL || (is_own && !search->is_own)) {
        g_autofree char *position = place->path != NULL ? g_strdup_printf("%s:%u", path_tail(place->path), place->line)
                                                        : g_strdup(search->module->name);
        g_free(search->line);
        search->line = g_strjoin("\t", position, place->plain_name != NULL ? place->plain_name : "", NULL);
        search->is_own = is_own;
    }
}

static void note_site(struct site_judge *judge, struct trace_header *trace, const struct site_question *question,
                      const struct allocation_site *site, bool is_taken, const struct request *request)
{
    struct line_search search = {.to_skip = site->inlined_wrappers};
    for (uint32_t i = MAX(site->depth, 1) - 1; i < question->count && !search.is_own; i++) {
        const uint64_t frame = question->frames[i];
        const struct judged_module *module = open_module(judge, FRAME_MODULE(frame));
        if (module != NULL) {
            search.module = module->known;
            search.in_libc = linked_libc_has_code(module->known->file, FRAME_ADDRESS(frame));
            code_map_visit(module->code, FRAME_ADDRESS(frame) - ((frame & FRAME_EXACT) == 0), consider_place, &search);
        }
    }
    g_autofree char *name = g_strdelimit(g_strdup(request->text), "\t", ' ');
    char *text =
        g_strjoin("\t", is_taken ? "taken" : "unjudged", name, search.line != NULL ? search.line : "?\t", NULL);
    g_free(search.line);
    if (!g_hash_table_add(judge->noted, text)) {
        return;
    }
    trace_file_describe(trace, RUN_TYPE_SITE, text);
    if (!is_taken) {
        g_autofree char *notice = g_strdup_printf(
            "Some heap blocks may have '%s' but were not watched, since their type could not be inferred. `ichnaea "
            "info` lists the lines that allocated them.",
            request->text);
        trace_report(trace, NOTICE_UNJUDGED_SITE, 0, notice);
    }
}

static const struct request *alloc_request_of(const struct site_judge *judge, uint32_t class_id)
{
    for (guint i = 0; class_id != 0 && i < judge->requests->len; i++) {
        const struct request *request = judge->requests->pdata[i];
        if (request->kind == REQUEST_ALLOC && request->label != NULL && request->label->id == class_id) {
            return request;
        }
    }
    return NULL;
}

/* False if the block's type is unknown. The caller frees the shape. */
static bool describe_block(struct site_judge *judge, const struct request *alloc, const struct block_type *inferred,
                           struct typed_block *block)
{
    for (guint i = 0; alloc != NULL && alloc->given_type != NULL && i < judge->modules->modules->len; i++) {
        const struct known_module *module = judge->modules->modules->pdata[i];
        if (module->id != 0 && module->stays_open && given_type_describe(alloc->given_type, module, block)) {
            block->elements.home = (struct type_home){module->file, module->id};
            return true;
        }
    }
    const struct type_candidate *candidate = inferred->candidate;
    if (candidate == NULL || (alloc != NULL && alloc->given_type != NULL)) {
        return false;
    }
    block->elements = (struct subobject){.type = candidate->clue.type,
                                         .offset = candidate->clue.offset,
                                         .count = inferred->count,
                                         .stride = candidate->size,
                                         .home = candidate->home};
    block->may_grow = candidate->may_be_array && inferred->is_exact;
    block->is_inferred = true;
    block->shape = block_type_shape(inferred);
    return true;
}

/* Any memory may be used as bytes, and a header says nothing of what follows it. */
static bool accounts_for_block(const struct block_type *type)
{
    Dwarf_Die resolved = type->candidate->resolved;
    return !type->candidate->is_bytes && (type->candidate->flexible_offset != 0 ||
                                          (type->is_exact && (type->count == 1 || !type_has_members(&resolved))));
}

static bool may_ever_hold(const struct site_judge *judge, const struct wanted_type *wanted,
                          const struct allocation_site *site)
{
    for (guint i = 0; i < site->candidates->len; i++) {
        struct type_candidate candidate = g_array_index(site->candidates, struct type_candidate, i);
        if (block_parts_may_hold(wanted, &judge->homes, candidate.home, &candidate.clue.type)) {
            return true;
        }
    }
    return false;
}

static uint64_t write_answer(struct trace_header *trace, uint32_t frames_used, bool is_general, const GArray *parts)
{
    struct site_answer *answer = trace_begin_meta(trace, sizeof *answer + parts->len * sizeof *answer->parts);
    if (answer == NULL) {
        return 0;
    }
    answer->frames_used = frames_used;
    answer->is_general = is_general;
    answer->count = parts->len;
    for (guint i = 0; i < parts->len; i++) {
        answer->parts[i] = g_array_index(parts, struct block_part, i);
    }
    trace_publish_meta(answer, META_PLAN);
    return trace_offset_of(trace, answer);
}

uint64_t site_judge_answer(struct site_judge *judge, struct trace_header *trace, const struct site_question *asked)
{
    /* The program can write over the question. */
    struct site_question question;
    memcpy(&question, asked, sizeof question);
    question.count = MIN(question.count, QUESTION_MAX_FRAMES);
    const struct allocation_site *site = type_inference_site(judge->inference, question.frames, question.count);
    const struct block_type inferred = block_type_choose(site, question.size);
    const struct request *alloc = alloc_request_of(judge, question.whole);
    struct typed_block block = {.homes = &judge->homes, .size = MIN(question.size, OBJECT_MAX_SIZE)};
    const bool is_known = describe_block(judge, alloc, &inferred, &block);
    const bool is_judged = site->is_string || (is_known && (!block.is_inferred || accounts_for_block(&inferred)));

    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct block_part));
    bool is_general = alloc == NULL || alloc->given_type == NULL;
    for (guint i = 0; i < judge->requests->len; i++) {
        struct request *request = judge->requests->pdata[i];
        if (request->wanted == NULL || (request->wanted->site != NULL && request->wanted->site != alloc)) {
            continue;
        }
        const guint before = parts->len;
        const bool is_all = !is_known || block_parts_add(trace, judge->modules, request, &block, parts);
        const bool is_taken = parts->len > before;
        request->planned |= is_taken;
        if (is_taken) {
            note_site(judge, trace, &question, inferred.site, true, request);
        }
        if (!is_all || (!is_taken && !is_judged &&
                        (request->wanted->site != NULL || wanted_type_has_size(request->wanted, question.size)))) {
            note_site(judge, trace, &question, inferred.site, false, request);
        }
        is_general = is_general && !may_ever_hold(judge, request->wanted, site);
    }
    g_free(block.shape);
    return write_answer(trace, site->depth, is_general, parts);
}
