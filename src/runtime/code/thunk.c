#include "runtime/code/thunk.h"

#include "runtime/arch/emit.h"
#include "runtime/arch/sys.h"
#include "runtime/base/memory.h"
#include "runtime/code/code_memory.h"

#include <sys/mman.h>

#define THUNK_MAX 256U
#define SLAB_SIZE ((size_t)64 << 10)

static void emit_thunk(struct emitter *emitter, const struct instruction *instruction)
{
    const enum gpr spare = instruction_spare_register(instruction, NO_GPR);
    if (instruction->is_explicit && spare != RDI) {
        emit_move(emitter, spare, RDI);
    }
    for (unsigned reg = 0; reg < GPR_COUNT; reg++) {
        if ((instruction->used_registers >> reg & 1U) != 0) {
            emit_load_field(emitter, reg, THREAD_REGS + 8 * reg);
        }
    }
    if (instruction->is_explicit) {
        emit_through(emitter, instruction, spare);
    } else {
        emit_copy(emitter, instruction, 0);
    }
    for (unsigned reg = 0; reg < GPR_COUNT; reg++) {
        if ((instruction->written_registers >> reg & 1U) != 0) {
            emit_store_field(emitter, THREAD_REGS + 8 * reg, reg);
        }
    }
    if ((instruction->used_registers >> RSP & 1U) != 0) {
        emit_load_field(emitter, RSP, THREAD_THUNK_RSP);
    }
    emit_return(emitter);
}

const void *thunk_build(const struct instruction *instruction)
{
    static uintptr_t next;
    static uintptr_t end;

    if (end - next < THUNK_MAX) {
        const int64_t slab =
            sys_mmap(memory_far_address(SLAB_SIZE), SLAB_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
        if (sys_failed(slab) || !code_memory_prepare((uintptr_t)slab, SLAB_SIZE)) {
            return NULL;
        }
        next = (uintptr_t)slab;
        end = next + SLAB_SIZE;
    }
    const void *thunk = (const void *)next;
    uint8_t code[THUNK_MAX];
    struct emitter emitter = emitter_for(code, next);
    emit_thunk(&emitter, instruction);
    if (!code_memory_write(next, code, (size_t)(emitter.at - code))) {
        return NULL;
    }
    next = (emit_here(&emitter) + 15) & ~(uintptr_t)15;
    return thunk;
}
