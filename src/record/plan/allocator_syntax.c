#include "record/plan/allocator_syntax.h"

#include <errno.h>
#include <string.h>

static bool is_name(const char *text)
{
    const char *at = text;
    while (g_ascii_isalnum(*at) || *at == '_' || *at == '$' || *at == ':' || (unsigned char)*at > SCHAR_MAX) {
        at++;
    }
    return at != text && *at == '\0';
}

static bool parse_argument(const char *key, char *text, struct typed_argument *argument, GError **error)
{
    g_strstrip(text);
    if (!g_ascii_isdigit(text[0])) {
        *argument = (struct typed_argument){.form = ARGUMENT_NAME, .name = g_strdup(text)};
        return is_name(text) ||
               fail_with(error, "%s= takes a parameter's name or its position from 1%s, and not '%s'", key,
                         strcmp(key, "size") == 0 ? ", 'N bytes', or a product of two of those" : "", text);
    }
    char *unit = NULL;
    errno = 0;
    argument->number = g_ascii_strtoull(text, &unit, g_ascii_strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    const bool is_too_large = errno != 0;
    unit += strspn(unit, " \t");
    argument->form = *unit == '\0' ? ARGUMENT_POSITION : ARGUMENT_BYTES;
    if (argument->form == ARGUMENT_POSITION) {
        return argument->number != 0 || fail_with(error, "positions count from 1, so the first parameter is %s=1", key);
    }
    if (strcmp(key, "size") != 0) {
        return fail_with(error, "%s= takes a parameter's name or its position from 1, and not '%s'", key, text);
    }
    if (g_ascii_strcasecmp(unit, "bytes") != 0 && g_ascii_strcasecmp(unit, "byte") != 0 && strcmp(unit, "B") != 0) {
        return fail_with(
            error, "'%s' is not a size; write a position as in size=2, or a fixed size as in size=64 bytes", text);
    }
    return (argument->number != 0 && argument->number <= OBJECT_MAX_SIZE && !is_too_large) ||
           fail_with(error, "a fixed size must be at least 1 byte and less than 4 GiB");
}

static bool parse_size(const char *text, struct allocator_arguments *arguments, GError **error)
{
    g_auto(GStrv) factors = g_strsplit(text, "*", ALLOCATOR_FACTORS);
    for (size_t i = 0; factors[i] != NULL; i++) {
        if (!parse_argument("size", factors[i], &arguments->size[i], error)) {
            return false;
        }
    }
    return true;
}

static bool parse_pair(char *pair, struct allocator_arguments *arguments, GError **error)
{
    char *value = strchr(pair, '=');
    if (value == NULL) {
        return fail_with(error, "'%s' needs a key before it: size=, block= or pool=", g_strstrip(pair));
    }
    *value++ = '\0';
    const char *key = g_strstrip(pair);
    struct typed_argument *argument = strcmp(key, "size") == 0    ? arguments->size
                                      : strcmp(key, "block") == 0 ? &arguments->block
                                      : strcmp(key, "pool") == 0  ? &arguments->pool
                                                                  : NULL;
    if (argument == NULL) {
        return fail_with(error, "'%s' is not a key; the keys are size, block and pool, as in size=2", key);
    }
    if (argument->form != ARGUMENT_ABSENT) {
        return fail_with(error, "%s= is given twice", key);
    }
    if (*g_strstrip(value) == '\0') {
        return fail_with(error, "%s= needs a parameter's name, or its position from 1", key);
    }
    return argument == arguments->size ? parse_size(value, arguments, error)
                                       : parse_argument(key, value, argument, error);
}

bool allocator_arguments_parse(const char *text, struct allocator_arguments *arguments, GError **error)
{
    *arguments = (struct allocator_arguments){0};
    g_auto(GStrv) pairs = g_strsplit(text, ",", -1);
    for (char **pair = pairs; *pair != NULL; pair++) {
        if (*g_strstrip(*pair) != '\0' && !parse_pair(*pair, arguments, error)) {
            return false;
        }
    }
    return true;
}

void allocator_arguments_deinit(struct allocator_arguments *arguments)
{
    for (size_t i = 0; i < ALLOCATOR_FACTORS; i++) {
        g_free(arguments->size[i].name);
    }
    g_free(arguments->block.name);
    g_free(arguments->pool.name);
}

static bool check_keys(const struct request *request, const char *function, const struct allocator_arguments *arguments,
                       GError **error)
{
    const bool has_size = arguments->size[0].form != ARGUMENT_ABSENT;
    const bool has_block = arguments->block.form != ARGUMENT_ABSENT;
    if (request->kind == REQUEST_ALLOCATOR) {
        return has_size ||
               fail_with(error,
                         "say how large its blocks are, as in '%s(size=ARG)', where ARG is a parameter's "
                         "name or its position from 1, or as in '%s(size=64 bytes)'%s",
                         function, function, has_block ? "; a function that only frees is a --deallocator" : "");
    }
    if (has_size && has_block) {
        return fail_with(error, "a deallocator takes no size=; a function that resizes a block is an --allocator");
    }
    return (!has_size && (has_block || arguments->pool.form != ARGUMENT_ABSENT)) ||
           fail_with(error,
                     "say what it frees, as in '%s(block=ARG)', where ARG is a parameter's name or its position from "
                     "1; a function that resets a pool takes pool=ARG or pool=all",
                     function);
}

bool allocator_parse(struct request *request, GError **error)
{
    /* A C++ name may have brackets of its own, so the last pair counts. */
    g_autofree char *function = g_strstrip(g_strdup(request->text));
    char *open = strrchr(function, '(');
    if (open != NULL && !g_str_has_suffix(open, ")")) {
        return fail_with(error, "it must end with the ) that closes its arguments");
    }
    request->parameters = open != NULL ? g_strndup(open + 1, strlen(open) - 2) : g_strdup("");
    if (open != NULL) {
        *open = '\0';
    }
    if (*g_strchomp(function) == '\0') {
        return fail_with(error, "expected a function's name, as in '%s'",
                         request->kind == REQUEST_ALLOCATOR ? "pool_get(size=2)" : "pool_put(block=2)");
    }
    if (strchr(function, '=') != NULL) {
        return fail_with(error, "its arguments go in one pair of brackets after the function's name");
    }
    if (!spec_parse_site(function, &request->spec, error)) {
        return false;
    }
    if (request->spec.line != 0) {
        return fail_with(error, "expected a function's name, not a line");
    }
    struct allocator_arguments arguments;
    const bool fine = allocator_arguments_parse(request->parameters, &arguments, error) &&
                      check_keys(request, function, &arguments, error);
    allocator_arguments_deinit(&arguments);
    return fine;
}
