/* The machine code that a trace's frames lead to. Files stay open from one run to the next. */
#ifndef ICHNAEA_HUNT_CODE_H
#define ICHNAEA_HUNT_CODE_H

#include "base/id_map.h"
#include "symbols/callees.h"
#include "symbols/frame_variables.h"
#include "symbols/operation.h"
#include "trace/query/history.h"

struct code_module {
    char *name; /* as frames have it */
    char *real_name;
    char *version;
    bool is_libc;
    struct module_file *file;
    struct code_map *map;
    GArray *imports; /* from linkage_imports */
    struct id_map sites;
    struct id_map functions;
    bool has_bias; /* a trace of --all gives it, as does a fault in the module */
    uint64_t bias;
};

struct code_site {
    struct operation operation;
    struct code_module *module;
    bool in_libc;
};

struct code;

struct code *code_create(void);
void code_destroy(struct code *code);

/* Takes the modules as they were loaded at that moment. The trace must outlive its use. */
void code_use_trace(struct code *code, struct trace *trace, const struct history *history, struct moment moment);

/* Each struct code_module that has been opened. */
const GPtrArray *code_modules(const struct code *code);

/* These give NULL for code in no file that can be read. */
const struct code_site *code_site_at(struct code_module *module, uint64_t offset);
const struct code_site *code_site_of_frame(struct code *code, const struct frame *frame);
const struct code_site *code_site_of_event(struct code *code, const struct event *event);
const struct code_site *code_site_in_process(struct code *code, uint64_t address);
/* The call that returns to a frame other than the innermost. */
const struct code_site *code_call_of_frame(struct code *code, const struct frame *frame);

struct callee code_callee(const struct code_site *call);

/* The function that holds the site, or NULL if its code cannot be followed. */
const struct frame_variables *code_function_of(const struct code_site *site);

/* The module that has something at an address of the process, or NULL. */
struct code_module *code_module_at(struct code *code, uint64_t address);
/* Copies bytes that the process cannot change, such as a string literal. */
bool code_read_constant(struct code *code, uint64_t address, void *out, size_t size);

/* "parse parser.c:12" or "parser+0x11a9"; safe for a terminal. */
void code_append_place(GString *out, const struct code_site *site);

#endif
