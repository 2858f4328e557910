/* Runs one instruction on a given state of the processor. Every address is fixed, so that two processes agree. */
#ifndef ICHNAEA_TESTS_MACHINE_H
#define ICHNAEA_TESTS_MACHINE_H

#define MACHINE_EXTENDED_SIZE 2688
#define MACHINE_REGISTERS MACHINE_EXTENDED_SIZE
#define MACHINE_FLAGS (MACHINE_REGISTERS + 16 * 8)

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A case is an instruction followed by a jump out, in a slot of its own. The arena's second and third pages are
 * guarded. The object crosses the edge between them, and two small objects lie at their outer edges. */
enum {
    CODE = 0x10000000,
    SLOT_SIZE = 64,
    ARENA = 0x20000000,
    ARENA_SIZE = 5 * 4096,
    GUARDED = ARENA + 4096,
    GUARDED_END = GUARDED + 2 * 4096,
    OBJECT = GUARDED + 3072,
    OBJECT_SIZE = 3072,
    EDGE_OBJECT_SIZE = 32,
    UNGUARDED = GUARDED_END + 2048,
    EXIT_POINTER = ARENA + ARENA_SIZE, /* holds the address that a case jumps to at its end */
};

enum { RAX, RCX, RDX, RBX, RSP, REGISTER_COUNT = 16, DIRECTION_FLAG = 0x400, STATUS_FLAGS = 0x8d5 };

struct machine {
    _Alignas(64) uint8_t extended[MACHINE_EXTENDED_SIZE]; /* as xsave lays it out */
    uint64_t registers[REGISTER_COUNT];
    uint64_t flags;
    uint64_t signal; /* that the case raised, or 0 */
    uint64_t signal_rip;
};

/* The sets of registers in `extended`, as xsave numbers them. */
extern uint32_t machine_components;

void machine_init(void);
void machine_randomise(struct machine *machine);
void machine_run(uintptr_t code, const struct machine *before, struct machine *after);

/* Where a byte of a vector register lies in `extended`. */
uint8_t *machine_vector_byte(struct machine *machine, unsigned number, unsigned byte);

void random_seed(uint64_t seed);
uint64_t random_word(void);
uint64_t random_below(uint64_t limit);
void random_fill(void *bytes, size_t size);

#endif
#endif
