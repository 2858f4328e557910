#include "symbols/go_names.h"

#include "base/wildcard.h"

#include <string.h>

bool symbol_is_go(const struct module_symbol *symbol)
{
    return strpbrk(symbol->name, ".:") != NULL && !symbol_is_mangled(symbol->name) &&
           (symbol->source == NULL || strcmp(symbol->source, GO_SYMBOL_SOURCE) == 0);
}

bool go_symbol_is_generated(const char *symbol)
{
    static const char *const patterns[] = {"*..*",          "go:*",        "type:*",     "go.itab.*",
                                           "go.buildinfo*", "$*",          "*._cgo*",    "*.__cgo*",
                                           "*._Cvar_*",     "*._Cfpvar_*", "*.arginfo*", "*.args_stackmap"};
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        if (wildcard_matches(patterns[i], symbol)) {
            return true;
        }
    }
    return false;
}

/* One symbol of no size marks them, and they run up to the next. */
struct go_strings go_strings_find(struct module_file *file)
{
    struct go_strings strings = {UINT64_MAX, UINT64_MAX};
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(file, &count);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(symbols[i].name, "go:string.*") == 0 || strcmp(symbols[i].name, "go.string.*") == 0) {
            strings.start = symbols[i].address;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (symbols[i].address > strings.start) {
            strings.end = MIN(strings.end, symbols[i].address);
        }
    }
    return strings;
}

char *go_source_name(const char *symbol)
{
    GString *name = g_string_new(symbol);
    g_string_replace(name, "%2e", ".", 0);
    return g_string_free(name, FALSE);
}

/* `main::Quota::Raise` for `main.(*Quota[...]).Raise`. Functions in assembly have a suffix in the symbol table. */
static char *with_scopes(const char *symbol)
{
    g_autofree char *name = go_source_name(symbol);
    GString *scoped = g_string_new(NULL);
    int depth = 0;
    for (const char *at = name; *at != '\0' && strcmp(at, ".abi0") != 0; at++) {
        depth += *at == '[';
        if (depth == 0 && *at == '.') {
            g_string_append(scoped, "::");
        } else if (depth == 0 && g_str_has_prefix(at, "(*")) {
            at++;
        } else if (depth == 0 && *at != ')') {
            g_string_append_c(scoped, *at);
        }
        depth -= *at == ']' && depth > 0;
    }
    return g_string_free(scoped, FALSE);
}

enum name_match go_name_match(const struct name_pattern *pattern, const char *symbol)
{
    g_autofree char *name = with_scopes(symbol);
    g_autofree char *text = with_scopes(pattern->text);
    struct name_pattern scoped = *pattern;
    scoped.text = text;
    return name_pattern_match(&scoped, name);
}

enum name_match go_function_match(const struct name_pattern *pattern, const char *symbol)
{
    const bool is_bare = !pattern->is_glob && strpbrk(pattern->text, ".:") == NULL;
    return is_bare && !g_str_has_prefix(symbol, "main.") ? MATCH_NONE : go_name_match(pattern, symbol);
}
