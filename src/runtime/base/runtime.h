/* What is true of this whole address space. */
#ifndef ICHNAEA_RUNTIME_BASE_RUNTIME_H
#define ICHNAEA_RUNTIME_BASE_RUNTIME_H

#include "format/header.h"

#include <stdbool.h>
#include <stddef.h>

struct runtime {
    struct trace_header *trace; /* NULL while there is nothing to write to */
    uint32_t options;           /* enum trace_option */
    uint32_t depth;
    uint32_t space;
    _Atomic uint32_t threads; /* that can run at once; with one, private memory needs no lock */
    uint32_t pause_requests;  /* the header's count when this space last obeyed it */
    bool paused;
    bool ended;    /* the last contents are logged, or we have given up: record nothing more */
    bool frozen;   /* a thread keeps the runtime lock for its exit or exec, with nothing half changed */
    bool filtered; /* some option or state needs a look at each access before it is logged */
    const char *library_path;
    uintptr_t stack_end; /* about where the main thread's rsp stood at the start */
};

extern struct runtime runtime;

static inline bool runtime_has(enum trace_option option)
{
    return (runtime.options & option) != 0;
}

static inline bool runtime_is_threaded(void)
{
    return atomic_load_explicit(&runtime.threads, memory_order_relaxed) > 1;
}

static inline bool runtime_is_recording(void)
{
    return runtime.trace != NULL && !runtime.paused && !runtime.ended;
}

/* Whether the caller may patch code or map pages anew for the sake of speed. A process that runs in its parent's memory
 * may not: it can be killed halfway, and the parent would be left with the damage. */
bool runtime_may_optimise(void);

/* Call after changing `options`, `paused` or `ended`. */
void runtime_refresh(void);

/* Tells the user, in a whole sentence. */
void report(enum diagnostic_code code, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For when there is no trace to carry a diagnostic. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether the address lies in the runtime's own code. */
bool runtime_owns(uintptr_t address);
uintptr_t runtime_text_start(void);
uintptr_t runtime_text_end(void);

/* Marks our functions that only the program runs. They fault if the program's stack is guarded, and so may be
 * patched. */
#define PROGRAM_CODE __attribute__((section("program_code")))
bool runtime_may_run(uintptr_t address);

#endif
