/* What is kept of a thread at a signal that ends its process, or at a fault that the program's own handler catches. */
#ifndef ICHNAEA_FORMAT_CRASH_H
#define ICHNAEA_FORMAT_CRASH_H

#include "format/records.h"

#include <stdatomic.h>
#include <stdint.h>

/* The general registers come first, numbered as the instruction set does. */
enum crash_register { CRASH_RSP = 4, CRASH_RIP = 16, CRASH_FLAGS = 17, CRASH_REGISTERS = 18 };

#define CRASH_RED_ZONE 128U
#define CRASH_STACK 128U /* the bytes that are kept above the stack pointer */

enum crash_flag {
    CRASH_HAS_VALUES = 1U << 0, /* the registers, the operand, the message and the stack's bytes */
    CRASH_HAS_OPERAND = 1U << 1,
    CRASH_CAUGHT = 1U << 2,
    CRASH_SURVIVED = 1U << 3, /* the program went on after its handler */
    CRASH_UNLOGGED = 1U << 4, /* there was no room for the signal's event */
};

/* How the thread came to an address that holds no code. */
enum crash_arrival { ARRIVAL_NONE, ARRIVAL_CALL, ARRIVAL_JUMP, ARRIVAL_RETURN, ARRIVAL_UNKNOWN };

/* Sealed traces store it as it is. */
struct crash_state {
    uint64_t time;    /* ticks */
    uint64_t address; /* of a fault, also where the kernel gives none because it is not canonical */
    uint64_t registers[CRASH_REGISTERS];
    uint64_t instruction; /* the address of the one that faulted or, after a wild call, of that call; or 0 */
    uint64_t operand_address;
    uint64_t operand; /* the first 8 bytes of that instruction's memory operand */
    uint64_t stack_start;
    uint32_t stack_size;
    uint32_t stack; /* the call stack from `instruction`: an id, or in the tool an index */
    uint32_t tid;
    int32_t signal;
    int32_t code;    /* si_code */
    uint16_t flags;  /* enum crash_flag */
    uint8_t arrival; /* enum crash_arrival */
    uint8_t instruction_size;
    uint8_t instruction_bytes[16];
    char message[256]; /* glibc's reason for an abort */
    /* The stack's bytes follow. */
};

/* A process has at most one that is caught, which each further fault overwrites, and one that is not. */
struct crash_meta {
    _Atomic uint32_t head;
    uint32_t pid;
    uint32_t space;
    uint32_t only_reports;  /* for the runtime alone: the handler is for one use */
    uint64_t handler_frame; /* likewise: the stack pointer with which the handler began */
    struct crash_state state;
};

static inline uint32_t crash_record_size(const struct crash_state *state)
{
    return sizeof(struct signal_record) + ((state->flags & CRASH_HAS_VALUES) != 0 ? sizeof state->registers : 0);
}

/* Fills all that follows `timed`. */
static inline void crash_fill_record(struct signal_record *record, const struct crash_state *state, uint64_t flags)
{
    record->number = state->signal;
    record->code = state->code;
    record->address = state->address;
    record->flags = flags;
    __builtin_memcpy(record->registers, state->registers, crash_record_size(state) - sizeof *record);
}

#endif
