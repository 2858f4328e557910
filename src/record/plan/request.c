#include "record/plan/request.h"

#include "record/plan/allocator_syntax.h"
#include "record/plan/comparison.h"
#include "symbols/linked_libc.h"

#include <string.h>

static bool parse_probe(struct request *request, GError **error)
{
    if (request->text[0] == '\0' || request->text[0] == ':' || g_str_has_suffix(request->text, ":")) {
        return fail_with(error, "expected PROVIDER:NAME; `ichnaea probes FILE` lists them");
    }
    request->spec.name = g_strdup(request->text);
    return true;
}

/* A type may have its keyword, and the star of a pointer to it. */
static bool parse_type(struct request *request, GError **error)
{
    g_autoptr(GRegex) extras = g_regex_new("\\b(struct|class|union|const)\\s+(?![^<]*>)|\\s+\\*\\s*$", 0, 0, NULL);
    g_autofree char *bare = g_regex_replace_literal(extras, request->text, -1, 0, "", 0, NULL);
    return spec_parse(bare != NULL ? bare : request->text, &request->spec, error) &&
           (request->spec.name != NULL || fail_with(error, "expected TYPE or TYPE.MEMBER; -w watches an address"));
}

static bool parse(struct request *request, GError **error)
{
    if (request->breaks && !comparison_split(request->text, &request->comparison, error)) {
        return false;
    }
    if (request->kind == REQUEST_ALLOCATOR || request->kind == REQUEST_DEALLOCATOR) {
        return allocator_parse(request, error);
    }
    if (request->kind == REQUEST_PROBE) {
        return parse_probe(request, error);
    }
    if (request->kind == REQUEST_WATCH || request->kind == REQUEST_ALL || request->kind == REQUEST_HOLDERS) {
        return spec_parse(request->text, &request->spec, error);
    }
    if (request->kind == REQUEST_TYPE) {
        return parse_type(request, error);
    }
    return spec_parse_site(request->text, &request->spec, error) &&
           ((request->kind != REQUEST_CALL && request->kind != REQUEST_FRAME) || request->spec.line == 0 ||
            fail_with(error, "--%s takes a function's name, not a line",
                      request->kind == REQUEST_CALL ? "call" : "frame"));
}

struct request *request_create(enum request_kind kind, const char *text, bool breaks, GError **error)
{
    struct request *request = g_new0(struct request, 1);
    request->kind = kind;
    request->breaks = breaks;
    request->text = g_strdup(text);
    request->bindings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, candidate_free);
    if (!parse(request, error)) {
        g_autofree char *prefix = request_error_prefix(request);
        g_prefix_error(error, "%s: ", prefix);
        request_free(request);
        return NULL;
    }
    g_strstrip(request->text);
    if (request->spec.name != NULL) {
        name_pattern_init(&request->pattern, request->spec.name);
    }
    suggestions_init(&request->suggestions, request->spec.name != NULL ? request->spec.name : "");
    return request;
}

static void clear_label(gpointer label)
{
    g_free(((struct label *)label)->name);
    g_free(((struct label *)label)->shape);
}

static void release_label(struct label *label)
{
    if (label != NULL) {
        g_rc_box_release_full(label, clear_label);
    }
}

void request_free(gpointer data)
{
    struct request *request = data;
    suggestions_deinit(&request->suggestions);
    release_label(request->label);
    g_clear_pointer(&request->class_ids, g_array_unref);
    wanted_type_destroy(request->wanted);
    g_hash_table_unref(request->bindings);
    name_pattern_deinit(&request->pattern);
    spec_deinit(&request->spec);
    g_free(request->failure_reason);
    g_free(request->first_explanation);
    g_free(request->comparison);
    g_free(request->parameters);
    g_free(request->text);
    g_free(request);
}

char *request_error_prefix(const struct request *request)
{
    static const char *const actions[] = {
        [REQUEST_WATCH] = "watch",
        [REQUEST_ALLOC] = "watch the blocks from",
        [REQUEST_IGNORE] = "ignore",
        [REQUEST_CALL] = "trace the calls of",
        [REQUEST_PROBE] = "set the probe",
        [REQUEST_TYPE] = "watch the type",
        [REQUEST_FRAME] = "watch the frames of",
        [REQUEST_ALLOCATOR] = "follow the allocator",
        [REQUEST_DEALLOCATOR] = "follow the deallocator",
        [REQUEST_ALL] = "watch",
        [REQUEST_HOLDERS] = "watch",
    };
    return g_strdup_printf("cannot %s '%s'", request->breaks ? "break on" : actions[request->kind], request->text);
}

bool request_is_address(const struct request *request)
{
    return request->kind == REQUEST_WATCH && request->spec.name == NULL;
}

bool request_is_one_variable(const struct request *request)
{
    return request->kind == REQUEST_WATCH && request->wanted == NULL && !request->pattern.is_glob &&
           !request_is_address(request);
}

static bool names_linked_libc(const struct request *request, const struct known_module *module)
{
    static const char *const names[] = {"libc", "libc.so", "libc.so.6", NULL};
    return request->spec.qualifiers[0] != NULL && g_strv_contains(names, request->spec.qualifiers[0]) &&
           module->file != NULL && module_file_libc(module->file)->kind != LIBC_NONE;
}

bool request_names_module(const struct request *request, const struct known_module *module)
{
    return request->spec.qualifiers[0] != NULL &&
           (known_module_is_named(module, request->spec.qualifiers[0]) || names_linked_libc(request, module));
}

bool request_allows_part(const struct request *request, const struct known_module *module, bool in_libc)
{
    return in_libc || !names_linked_libc(request, module);
}

bool request_allows_module(const struct request *request, const struct known_module *module, const char **source)
{
    char *const *qualifiers = request->spec.qualifiers;
    const bool named = request_names_module(request, module);
    *source = qualifiers[named];
    return named || qualifiers[0] == NULL || (qualifiers[1] == NULL && strstr(qualifiers[0], ".so") == NULL);
}

enum rank request_rank(const struct request *request, const struct known_module *module, enum name_match match,
                       bool exported, bool in_libc)
{
    const bool is_named = in_libc ? names_linked_libc(request, module) : request_names_module(request, module);
    if (!(module->is_system_library || in_libc) || is_named) {
        return match == MATCH_WHOLE ? RANK_EXACT : RANK_INNER_SCOPE;
    }
    return match == MATCH_WHOLE && exported ? RANK_SYSTEM_EXPORT : RANK_SYSTEM_PRIVATE;
}

void request_note_failure(struct request *request, const char *format, ...)
{
    if (request->failure_reason == NULL) {
        va_list arguments;
        va_start(arguments, format);
        request->failure_reason = g_strdup_vprintf(format, arguments);
        va_end(arguments);
    }
}

struct label *label_create(const char *name)
{
    struct label *label = g_rc_box_new0(struct label);
    label->name = g_strdup(name);
    return label;
}

struct candidate *candidate_add(GPtrArray *candidates, struct request *request, enum rank rank, struct plan_item item,
                                struct label *label)
{
    struct candidate *candidate = g_new(struct candidate, 1);
    *candidate = (struct candidate){.request = request, .rank = rank, .item = item, .label = label};
    g_ptr_array_add(candidates, candidate);
    return candidate;
}

void candidate_add_detail(struct candidate *candidate, enum plan_detail_kind kind, const void *data, size_t size)
{
    static const uint8_t padding[sizeof(uint64_t)];
    const struct plan_detail head = {.kind = kind, .size = (uint32_t)RECORD_ALIGN(size)};
    if (candidate->details == NULL) {
        candidate->details = g_byte_array_new();
    }
    g_byte_array_append(candidate->details, (const uint8_t *)&head, sizeof head);
    g_byte_array_append(candidate->details, data, (guint)size);
    g_byte_array_append(candidate->details, padding, (guint)(head.size - size));
}

void candidate_take_label(struct candidate *candidate, struct label *shared)
{
    release_label(candidate->label);
    candidate->label = g_rc_box_acquire(shared);
}

struct candidate *candidate_copy(const struct candidate *candidate)
{
    struct candidate *copy = g_memdup2(candidate, sizeof *candidate);
    copy->label = candidate->label == NULL ? NULL : g_rc_box_acquire(candidate->label);
    copy->details = candidate->details == NULL ? NULL : g_byte_array_ref(candidate->details);
    copy->qualified_name = g_strdup(candidate->qualified_name);
    return copy;
}

void candidate_free(gpointer data)
{
    struct candidate *candidate = data;
    release_label(candidate->label);
    g_clear_pointer(&candidate->details, g_byte_array_unref);
    g_free(candidate->qualified_name);
    g_free(candidate);
}
