#include "symbols/names.h"

#include "base/wildcard.h"
#include "symbols/fortran_names.h"
#include "symbols/rust_names.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

#define IDENTIFIER_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* Rust's function types have arrows, which close nothing. */
static bool is_arrow_tip(const char *text, const char *at)
{
    return *at == '>' && at > text && at[-1] == '-';
}

/* Just past the bracket that closes the one at `open`, or NULL. */
static const char *past_group(const char *open, char close)
{
    int depth = 0;
    for (const char *at = open; *at != '\0'; at++) {
        depth += (*at == *open) - (*at == close && !is_arrow_tip(open, at));
        if (depth == 0) {
            return at + 1;
        }
    }
    return NULL;
}

/* Skips a part of a demangled name that people do not type, such as an ABI tag. Returns `at` if there is none. */
static const char *past_decoration(const char *at)
{
    static const char anonymous[] = "(anonymous namespace)::";
    if (g_str_has_prefix(at, anonymous)) {
        return at + strlen(anonymous);
    }
    const char *end = NULL;
    if (g_str_has_prefix(at, "[abi:")) {
        end = past_group(at, ']');
    } else if (*at == '(') {
        /* The parameters of a function that is only a scope here. */
        end = past_group(at, ')');
        end = end != NULL && g_str_has_prefix(end, " const") ? end + strlen(" const") : end;
        end = end != NULL && g_str_has_prefix(end, "::") ? end : NULL;
    }
    return end != NULL ? end : at;
}

bool symbol_is_mangled(const char *symbol)
{
    g_autofree char *fortran = fortran_module_name(symbol);
    return g_str_has_prefix(symbol, "_Z") || fortran != NULL || symbol_is_rust(symbol);
}

bool symbol_is_cold_part(const char *symbol)
{
    return strstr(symbol, COLD_SUFFIX) != NULL;
}

/* NULL unless the symbol is Rust's or from a Fortran module. */
static char *demangle_other_language(const char *symbol, bool in_full)
{
    g_autofree char *rust = rust_full_name(symbol);
    if (rust == NULL) {
        return fortran_module_name(symbol);
    }
    return in_full ? g_steal_pointer(&rust) : rust_path(rust);
}

static char *readable(const char *symbol, int options)
{
    char *other = demangle_other_language(symbol, false);
    if (other != NULL) {
        return other;
    }
    char *bare = g_strndup(symbol, strcspn(symbol + (symbol[0] == '.'), ".") + (symbol[0] == '.'));
    char *demangled = g_str_has_prefix(bare, "_Z") ? cplus_demangle_v3(bare, options) : NULL;
    if (demangled == NULL) {
        return bare;
    }
    g_free(bare);
    GString *name = g_string_new(NULL);
    for (const char *at = demangled; *at != '\0';) {
        const char *next = past_decoration(at);
        if (next == at) {
            g_string_append_c(name, *next++);
        }
        at = next;
    }
    free(demangled);
    return g_string_free(name, FALSE);
}

char *name_of_function(const char *symbol)
{
    return readable(symbol, DMGL_ANSI);
}

char *name_with_parameters(const char *symbol)
{
    return readable(symbol, DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP);
}

char *name_of_variable(const char *symbol)
{
    static const char *const suffixes[] = {"lto_priv", "llvm", "__uniq", NULL};
    const char *dot = strchr(symbol, '.');
    if (dot == NULL || dot == symbol || symbol_is_mangled(symbol)) {
        return name_of_function(symbol);
    }
    /* clang calls a C function's static `function.name`; gcc calls it `name.NUMBER`. */
    g_auto(GStrv) parts = g_strsplit(symbol, ".", 3);
    if (g_ascii_isdigit(parts[1][0]) || parts[1][0] == '\0' || g_strv_contains(suffixes, parts[1])) {
        return g_strdup(parts[0]);
    }
    return g_strconcat(parts[0], "::", parts[1], NULL);
}

char *symbol_source_name(const char *symbol, bool with_parameters)
{
    char *other = demangle_other_language(symbol, with_parameters);
    if (other != NULL) {
        return other;
    }
    char *name = g_strndup(symbol, symbol[0] == '\0' ? 0 : 1 + strcspn(symbol + 1, "."));
    char *demangled = g_str_has_prefix(name, "_Z")
                          ? cplus_demangle_v3(name, with_parameters ? DMGL_PARAMS | DMGL_RET_DROP : 0)
                          : NULL;
    if (demangled != NULL) {
        g_free(name);
        name = g_strdup(demangled);
        free(demangled);
    }
    return name;
}

const char *name_past_operator(const char *name)
{
    const char *at = g_str_has_prefix(name, "operator") ? name + strlen("operator") : NULL;
    if (at == NULL || g_str_has_prefix(at, "()") || g_str_has_prefix(at, "[]")) {
        return at != NULL ? at + 2 : NULL;
    }
    const size_t length = strspn(at, "+-*/%^&|~!=<>,");
    return length != 0 ? at + length : NULL;
}

bool name_has_parameters(const char *symbol, const char *parameters)
{
    char *demangled =
        g_str_has_prefix(symbol, "_Z") && !symbol_is_rust(symbol) ? symbol_source_name(symbol, true) : NULL;
    if (demangled == NULL) {
        return true;
    }
    g_autoptr(GString) name = g_string_new(demangled);
    g_autoptr(GString) typed = g_string_new(parameters);
    g_free(demangled);
    /* `const` may stand on either side of its type, and may be left out behind the list. */
    static const char *const noise[] = {"const", " ", "std::", "__cxx11::"};
    g_string_replace(typed, "(void)", "()", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(noise); i++) {
        g_string_replace(name, noise[i], "", 0);
        g_string_replace(typed, noise[i], "", 0);
    }
    g_string_replace(name, "basic_string<char,char_traits<char>,allocator<char>>", "string", 0);
    g_string_replace(typed, "basic_string<char,char_traits<char>,allocator<char>>", "string", 0);
    return strstr(name->str, typed->str) != NULL;
}

/* Past the next `::` outside brackets, or the next folder of a Go package's path; or NULL. */
static const char *next_part(const char *name)
{
    int depth = 0;
    const char *past_operator = name_past_operator(name);
    for (const char *at = past_operator != NULL ? past_operator : name; *at != '\0'; at++) {
        depth += (*at == '<' || *at == '(') - ((*at == '>' && !is_arrow_tip(name, at)) || *at == ')');
        if (depth == 0 && at[0] == ':' && at[1] == ':') {
            return at + 2;
        }
        if (depth == 0 && at[0] == '/' && g_ascii_isalpha(at[1])) {
            return at + 1;
        }
    }
    return NULL;
}

const char *name_last_part(const char *name)
{
    for (const char *next = next_part(name); next != NULL; next = next_part(name)) {
        name = next;
    }
    return name;
}

bool path_ends_with(const char *path, const char *typed)
{
    if (path == NULL) {
        return false;
    }
    /* Resolving both against "/" removes `./` and `../`, and makes the match start at a whole component. */
    g_autofree char *whole = g_canonicalize_filename(path, "/");
    g_autofree char *end = g_canonicalize_filename(typed, "/");
    return g_str_has_suffix(whole, end);
}

static char *without_spaces(const char *name, bool keep_templates)
{
    GString *out = g_string_sized_new(strlen(name));
    for (const char *at = name; *at != '\0';) {
        const char *end = *at == '<' && !keep_templates ? past_group(at, '>') : NULL;
        if (end == NULL && !g_ascii_isspace(*at)) {
            g_string_append_c(out, *at);
        }
        at = end != NULL ? end : at + 1;
    }
    return g_string_free(out, FALSE);
}

static char *longest_word(const char *text)
{
    const char *best = text;
    size_t best_length = 0;
    for (const char *at = text; *at != '\0' && *at != '('; at++) {
        const size_t length = strspn(at, IDENTIFIER_LETTERS);
        if (length > best_length) {
            best = at;
            best_length = length;
        }
    }
    return g_strndup(best, best_length);
}

void name_pattern_init(struct name_pattern *pattern, const char *typed)
{
    pattern->rooted = g_str_has_prefix(typed, "::");
    g_autofree char *path = rust_path(pattern->rooted ? typed + 2 : typed);
    /* Symbols have the crate's own name there. */
    pattern->text = without_spaces(g_str_has_prefix(path, "crate::") ? path + strlen("crate::") : path, true);
    g_autofree char *plain = without_spaces(pattern->text, false);
    plain[strcspn(plain, "(")] = '\0';
    pattern->is_glob =
        strpbrk(plain, "*?") != NULL && strstr(plain, "operator*::") == NULL && strstr(plain, "operator*=::") == NULL;
    /* An operator's name is mangled to two letters, so it gives no hint. */
    pattern->hint = longest_word(strstr(plain, "operator") != NULL ? "" : name_last_part(plain));
    pattern->folded_hint = strpbrk(pattern->hint, G_CSET_A_2_Z) != NULL ? g_ascii_strdown(pattern->hint, -1) : NULL;
}

void name_pattern_deinit(struct name_pattern *pattern)
{
    g_clear_pointer(&pattern->text, g_free);
    g_clear_pointer(&pattern->hint, g_free);
    g_clear_pointer(&pattern->folded_hint, g_free);
}

bool name_pattern_may_match(const struct name_pattern *pattern, const char *symbol)
{
    return strstr(symbol, pattern->hint) != NULL ||
           (pattern->folded_hint != NULL && strstr(symbol, pattern->folded_hint) != NULL);
}

enum name_match name_pattern_match(const struct name_pattern *pattern, const char *name)
{
    g_autofree char *plain = without_spaces(name, strchr(pattern->text, '<') != NULL);
    for (const char *part = plain; part != NULL; part = pattern->rooted ? NULL : next_part(part)) {
        if (pattern->is_glob ? wildcard_matches(pattern->text, part) : strcmp(pattern->text, part) == 0) {
            return part == plain ? MATCH_WHOLE : MATCH_TAIL;
        }
    }
    return MATCH_NONE;
}

enum name_match name_pattern_match_any_case(const struct name_pattern *pattern, const char *name)
{
    g_autofree char *text = g_ascii_strdown(pattern->text, -1);
    g_autofree char *folded_name = g_ascii_strdown(name, -1);
    struct name_pattern folded = *pattern;
    folded.text = text;
    return name_pattern_match(&folded, folded_name);
}

enum name_match name_pattern_match_symbol(const struct name_pattern *pattern, const char *symbol, const char *name)
{
    if (strcmp(pattern->text, symbol) == 0) {
        return MATCH_WHOLE;
    }
    g_autofree char *fortran = fortran_module_name(symbol);
    if (fortran != NULL) {
        const enum name_match match = name_pattern_match_any_case(pattern, name);
        return match != MATCH_NONE ? match : name_pattern_match(pattern, symbol);
    }
    const enum name_match match = name_pattern_match(pattern, name);
    const bool is_bare = match == MATCH_TAIL && !pattern->is_glob && strstr(pattern->text, "::") == NULL;
    return is_bare && rust_symbol_is_standard(symbol) ? MATCH_NONE : match;
}
