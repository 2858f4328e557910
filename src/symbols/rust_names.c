#include "symbols/rust_names.h"

#include "symbols/names.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

#define HASH_DIGITS 16U
#define HEX_DIGITS G_CSET_DIGITS "abcdef"

/* Without a suffix such as `.llvm.123`; 0 if the symbol is not Rust's. A legacy symbol differs from a C++ one only in
 * that its last part is a hash. */
static size_t mangled_length(const char *symbol)
{
    if (g_str_has_prefix(symbol, "_R")) {
        return symbol[2] != '\0' && strchr("CIMNXY", symbol[2]) != NULL ? strcspn(symbol, ".") : 0;
    }
    for (const char *at = g_str_has_prefix(symbol, "_ZN") ? strstr(symbol, "17h") : NULL; at != NULL;
         at = strstr(at + 1, "17h")) {
        const char *digits = at + strlen("17h");
        if (strspn(digits, HEX_DIGITS) == HASH_DIGITS && digits[HASH_DIGITS] == 'E' &&
            (digits[HASH_DIGITS + 1] == '\0' || digits[HASH_DIGITS + 1] == '.')) {
            return (size_t)(digits - symbol) + HASH_DIGITS + 1;
        }
    }
    return 0;
}

char *rust_full_name(const char *symbol)
{
    const size_t length = mangled_length(symbol);
    g_autofree char *mangled = length != 0 ? g_strndup(symbol, length) : NULL;
    char *demangled = length != 0 ? rust_demangle(mangled, DMGL_RUST) : NULL;
    char *name = g_strdup(demangled);
    free(demangled);
    return name;
}

bool symbol_is_rust(const char *symbol)
{
    g_autofree char *name = rust_full_name(symbol);
    return name != NULL;
}

/* The first `word` from `text` on that no bracket opened there encloses, or NULL. */
static const char *find_outside_brackets(const char *text, const char *word)
{
    int depth = 0;
    for (const char *at = text; *at != '\0' && depth >= 0; at++) {
        const bool is_arrow = *at == '>' && at > text && at[-1] == '-';
        if (depth == 0 && !is_arrow && g_str_has_prefix(at, word)) {
            return at;
        }
        depth += (*at == '<') - (*at == '>' && !is_arrow);
    }
    return NULL;
}

/* A method belongs to its type, whether that is given as `<Type>`, `<Type as Trait>`, `module::<impl Type>` or
 * `module::<impl Trait for Type>`. */
static GString *with_plain_type(const char *name)
{
    const char *impl = find_outside_brackets(name, "::<impl ");
    const char *type = impl != NULL ? impl + strlen("::<impl ") : name + 1;
    const char *close = impl != NULL || name[0] == '<' ? find_outside_brackets(type, ">") : NULL;
    if (close == NULL) {
        return g_string_new(name);
    }
    const char *after_trait = find_outside_brackets(type, " for ");
    type = after_trait != NULL ? after_trait + strlen(" for ") : type;
    const char *before_trait = find_outside_brackets(type, " as ");
    return g_string_append(g_string_new_len(type, (before_trait != NULL ? before_trait : close) - type), close + 1);
}

#define CLOSURE "::{closure#"

/* A function's closure may have a static of its own. Only the capitals of the name before it tell the macro's apart. */
static bool ends_in_constant(const char *start, const char *end)
{
    while (end > start && (g_ascii_isupper(end[-1]) || g_ascii_isdigit(end[-1]) || end[-1] == '_')) {
        end--;
    }
    return end > start && end[-1] == ':';
}

/* Each release has nested the macro's static in its own way. */
static void cut_thread_local_wrapping(GString *path)
{
    static const char *const statics[] = {"VAL", "__KEY", "__RUST_STD_INTERNAL_VAL", NULL};
    static const char *const wrappers[] = {"::__getit::", "::{{constant}}::{{closure}}::", "::{K#", "::{constant#",
                                           CLOSURE};
    for (size_t i = 0; i < G_N_ELEMENTS(wrappers) && g_strv_contains(statics, name_last_part(path->str)); i++) {
        const char *wrapper = g_strrstr(path->str, wrappers[i]);
        if (wrapper != NULL && (!g_str_has_prefix(wrapper, CLOSURE) || ends_in_constant(path->str, wrapper))) {
            g_string_truncate(path, (gsize)(wrapper - path->str));
            return;
        }
    }
}

char *rust_path(const char *full_name)
{
    GString *path = with_plain_type(full_name);
    g_string_replace(path, "::<", "<", 0);
    cut_thread_local_wrapping(path);
    /* Debuggers and full backtraces show the hash, and people paste it. */
    const char *last = name_last_part(path->str);
    if (last != path->str && last[0] == 'h' && strspn(last + 1, HEX_DIGITS) == HASH_DIGITS &&
        last[1 + HASH_DIGITS] == '\0') {
        g_string_truncate(path, (gsize)(last - path->str) - strlen("::"));
    }
    return g_string_free(path, FALSE);
}

/* Goes by the first path in the text. A type without one, such as `&T`, is built in. */
static bool starts_in_standard_crate(const char *text)
{
    static const char *const crates[] = {
        "std",         "core",         "alloc",       "__rustc",    "addr2line", "adler",
        "adler2",      "gimli",        "hashbrown",   "memchr",     "object",    "rustc_demangle",
        "miniz_oxide", "panic_unwind", "panic_abort", "std_detect", NULL};
    const char *end = strstr(text, "::");
    const char *start = end;
    while (start != NULL && start > text && (g_ascii_isalnum(start[-1]) || start[-1] == '_' || start[-1] < 0)) {
        start--;
    }
    g_autofree char *crate = start != end ? g_strndup(start, (size_t)(end - start)) : NULL;
    return crate == NULL || g_strv_contains(crates, crate);
}

bool rust_symbol_is_standard(const char *symbol)
{
    g_autofree char *name = rust_full_name(symbol);
    const char *trait = name != NULL && name[0] == '<' ? find_outside_brackets(name + 1, " as ") : NULL;
    return name != NULL && starts_in_standard_crate(name) && (trait == NULL || starts_in_standard_crate(trait));
}
