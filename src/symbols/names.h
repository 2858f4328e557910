/* Names as the source spells them, and the patterns that people type for them. */
#ifndef ICHNAEA_SYMBOLS_NAMES_H
#define ICHNAEA_SYMBOLS_NAMES_H

#include <glib.h>
#include <stdbool.h>

/* Whether the symbol spells out its scopes, as those of C++, of Rust and of Fortran's modules do. */
bool symbol_is_mangled(const char *symbol);

/* The compiler moves a function's unlikely code into a part that is named after the function, with this suffix. */
#define COLD_SUFFIX ".cold"
bool symbol_is_cold_part(const char *symbol);

/* A symbol demangled, without parameters, ABI tags, hashes, anonymous namespaces and suffixes such as `.isra.0`. */
char *name_of_function(const char *symbol);
/* The same with its parameters, if it is a C++ function. */
char *name_with_parameters(const char *symbol);
/* The same as name_of_function, but a function's static becomes `function::name` if the symbol names the function. */
char *name_of_variable(const char *symbol);

/* A symbol demangled for display. Unlike the names above, which are matched against what people type, it keeps ABI tags
 * and anonymous namespaces, and loses only the suffix of a compiler's clone. Free it with g_free. */
char *symbol_source_name(const char *symbol, bool with_parameters);

/* What follows `operator+=` or the like if the name starts with that; or NULL. */
const char *name_past_operator(const char *name);

/* False if the symbol is of a C++ function, or of a static of one, whose parameter list is not that one. */
bool name_has_parameters(const char *symbol, const char *parameters);

/* What follows the last `::` outside template arguments. */
const char *name_last_part(const char *name);

/* Whether `typed` is the path, or its last whole components. */
bool path_ends_with(const char *path, const char *typed);

enum name_match {
    MATCH_NONE,
    MATCH_TAIL, /* the pattern leaves out some enclosing scopes */
    MATCH_WHOLE,
};

/* A name in which `*` and `?` are wildcards. Spaces do not count, and template arguments may be left out. */
struct name_pattern {
    char *text;
    char *hint;        /* every matching symbol contains this, mangled or not */
    char *folded_hint; /* or this, in lower case, if it is Fortran's; NULL if that is the same */
    bool rooted;       /* typed with a leading `::` */
    bool is_glob;
};

void name_pattern_init(struct name_pattern *pattern, const char *typed);
void name_pattern_deinit(struct name_pattern *pattern);

/* A quick test that rules out most symbols without demangling them. */
bool name_pattern_may_match(const struct name_pattern *pattern, const char *symbol);
enum name_match name_pattern_match(const struct name_pattern *pattern, const char *name);
/* The same for a name of Fortran's, in which letter case does not count. */
enum name_match name_pattern_match_any_case(const struct name_pattern *pattern, const char *name);
/* The same for the `name` that was made of a symbol, by the rules of the symbol's language. The symbol itself matches
 * too. A name without any scope is never meant for Rust's standard library, which every Rust program holds. */
enum name_match name_pattern_match_symbol(const struct name_pattern *pattern, const char *symbol, const char *name);

#endif
