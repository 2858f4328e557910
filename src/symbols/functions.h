/* Finds a module's code by function name or by source line. `source` is a file as typed, or NULL for any. */
#ifndef ICHNAEA_SYMBOLS_FUNCTIONS_H
#define ICHNAEA_SYMBOLS_FUNCTIONS_H

#include "symbols/machine_code.h"
#include "symbols/names.h"

enum function_part {
    PART_ENTRY,    /* the function, a specialised clone of it, or one of an IFUNC's choices */
    PART_OUTLINED, /* its `.part`: called after the rest was inlined */
    PART_COLD,     /* jumped to, never called */
};

struct function {
    char *name;
    struct code_range code;
    enum function_part part;
    enum name_match match;
    bool exported;
    bool in_libc; /* it is part of the C library that is linked into a static program */
};

/* Matches the pattern against the function's source name, its name with parameters, or its symbol. */
enum name_match function_symbol_match(const struct name_pattern *pattern, const char *symbol);

/* The first STT_FUNC symbol with exactly that mangled name, or NULL. */
const struct module_symbol *function_symbol_named(struct module_file *file, const char *name);

/* An array of struct function from the symbol tables, each address once. */
GArray *functions_find(struct module_file *file, const struct name_pattern *pattern, const char *source);

/* Appends a code_range for each place where a matching function was inlined. It reads all of the debug info. */
void functions_add_inlined(struct module_file *file, const struct name_pattern *pattern, const char *source,
                           GArray *ranges);

/* The part of that which comes from Go's function table, and needs no debug info. */
void functions_add_inlined_go(struct module_file *file, const struct name_pattern *pattern, GArray *ranges);

/* The lines with code on either side of one that was asked for; 0 where there is none. */
struct line_neighbours {
    bool file_known;
    int before;
    int after;
};

/* Appends a code_range for each run of code from that line, and for what was inlined into it. */
void functions_add_line(struct module_file *file, const char *source, int line, GArray *ranges,
                        struct line_neighbours *neighbours);

#endif
