/* Parses the argument list of a USDT note, such as "-4@%edi 8@16(%rsp) 4@count(%rip)". It touches nothing else. */
#ifndef ICHNAEA_SYMBOLS_PROBE_ARGUMENTS_H
#define ICHNAEA_SYMBOLS_PROBE_ARGUMENTS_H

#include "format/plan.h"

#include <stdbool.h>

/* What the assembler makes of `name`, `name@tpoff`, `name@dtpoff` and `name@GOTPCREL`. */
enum symbol_use { SYMBOL_ADDRESS, SYMBOL_THREAD_OFFSET, SYMBOL_BLOCK_OFFSET, SYMBOL_GOT_SLOT };

/* Gives that number for a symbol that an argument names. */
typedef bool probe_symbol_lookup(const char *name, enum symbol_use use, void *context, uint64_t *number);

struct probe_arguments {
    uint32_t count;
    struct probe_argument list[PLAN_MAX_PROBE_ARGS];
    bool understood; /* if not, some are PROBE_ARG_UNKNOWN, or there were too many */
};

void probe_arguments_parse(const char *text, probe_symbol_lookup *lookup, void *context,
                           struct probe_arguments *arguments);

#endif
