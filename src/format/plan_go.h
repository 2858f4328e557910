/* What the runtime needs to know of a module's Go code: the DETAIL_GO of a PLAN_GO, whose range is that code. */
#ifndef ICHNAEA_FORMAT_PLAN_GO_H
#define ICHNAEA_FORMAT_PLAN_GO_H

#include <stdint.h>

/* A row of the index of Go's function table. One more row gives the end of the last function. */
struct go_function_row {
    uint32_t entry;  /* from the start of the Go code */
    uint32_t header; /* a go_function_header, from the start of the index */
};

/* What has been the same since Go 1.18. The tables give a value for each of the function's instructions. */
struct go_function_header {
    uint32_t entry;
    uint32_t name;
    uint32_t argument_size;
    uint32_t defer_return;
    uint32_t frame_size_table; /* the distance from rsp to the return address; 0 for a function in C */
    uint32_t file_table;
    uint32_t line_table;
    uint32_t further_table_count;
    uint32_t first_file;
};

enum go_function_flag { GO_IS_OUTERMOST = 1U << 0, GO_WRITES_RSP = 1U << 1 };

/* The functions whose caller is not simply found above their frame. */
enum go_role {
    GO_NO_ROLE = 0,
    GO_OUTERMOST,
    GO_GOROUTINE_EXIT, /* stands as the return address of a goroutine's first function, which it never called */
    GO_SYSTEM_STACK,   /* calls a function on the thread's stack, g0, and comes back */
    GO_SCHEDULER,      /* saves the goroutine's place, and leaves for g0 */
    GO_CALL_TO_C,
    GO_CALL_FROM_C,
    GO_CALL_TO_VDSO,
    GO_INJECTED, /* a signal handler has faked a call of it, so it returns to an instruction that has yet to run */
    GO_SIGNAL_ENTRY,
    GO_SIGNAL_RETURN,
};

#define GO_MAX_ROLES 16U

/* The same in every version: the offsets in a `g` of its stack's bounds, and in a `gobuf` of a saved place. */
enum { GO_STACK_LOW = 0, GO_STACK_HIGH = 8, GO_SAVED_RSP = 0, GO_SAVED_PC = 8 };

/* Offsets in Go's `g`, a goroutine, and `m`, a thread. They change from one version to the next. */
struct go_layout {
    uint32_t g_m;
    uint32_t g_sched;
    uint32_t g_goid;
    uint32_t m_g0;
    uint32_t m_curg;
    uint32_t m_vdso_sp;
    uint32_t m_vdso_pc;
    uint32_t c_call_slot; /* above rsp in a GO_CALL_TO_C: how deep the caller's stack was, and then its `g` */
};

struct plan_go {
    uint64_t rows; /* the addresses of the index, and of the tables that headers refer to */
    uint64_t tables;
    uint32_t function_count;
    uint32_t flags_offset; /* of a function's enum go_function_flag, from its header */
    /* The running `g` is at this distance from the FS base. In a library it is in the word at `g_offset_slot`. Both
     * are 0 if that, or the layout, is unknown. */
    int64_t g_offset;
    uint64_t g_offset_slot;
    struct go_layout layout;
    struct {
        uint32_t entry;
        uint32_t role; /* enum go_role */
    } roles[GO_MAX_ROLES];
};

#endif
