/* The files behind a raw trace's modules. Each is opened on first use, and only if it is still the file that ran. */
#ifndef ICHNAEA_TRACE_REPLAY_MODULES_H
#define ICHNAEA_TRACE_REPLAY_MODULES_H

#include "symbols/code_map.h"
#include "symbols/go_names.h"
#include "trace/model/tables.h"
#include "trace/replay/meta_store.h"

struct module {
    const struct module_meta *meta;
    const char *name;
    const char *build_id;         /* as hex */
    struct go_strings go_strings; /* all zeros until they are needed */
    bool is_libc;
    bool is_system;
    bool is_ichnaea;
    struct module_file *file; /* NULL if it is missing or has changed */
    struct code_map *code;    /* likewise */
};

struct modules {
    struct trace *trace;
    struct meta_store *meta;
    bool use_files;
    struct id_map by_id;
};

void modules_deinit(struct modules *modules);

/* NULL for an id that the trace does not describe. A file that cannot be used adds a warning to the trace. */
struct module *modules_get(struct modules *modules, uint32_t id);

/* "name", "name+8" or NULL, in the trace's arena. */
const char *modules_name_address(struct modules *modules, uint32_t id, uint64_t address, const char *data_prefix);

/* What tells one build of a file from another: its build id in hex, or else an @ and its date. The caller frees it. */
char *module_version(const struct module_meta *meta);
bool module_has_version(const struct module_file *file, const char *version);

/* Whether the file is part of the C library. */
bool module_path_is_libc(const char *path);
bool module_path_is_ichnaea(const char *path);

/* As the source has it. The caller frees it. */
char *module_symbol_name(const struct module *module, const struct module_symbol *symbol);

#endif
