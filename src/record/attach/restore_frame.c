#include "record/attach/restore_frame.h"

#include "base/file_io.h"
#include "format/attach.h"

#include <cpuid.h>
#include <elf.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <ucontext.h>

#define VECTOR_STATE_MAX 32768U
#define VECTOR_ALIGNMENT 64U
#define STATE_LEAF 0xdU
#define LEGACY_COMPONENTS 3U
#define NOTE_OFFSET (sizeof(struct _fpstate) - sizeof(struct _fpx_sw_bytes))
#define STACK_SEGMENT_SHIFT 48
/* rt_sigreturn leaves the thread's signal stack alone if the flags in the frame are invalid. */
#define INVALID_STACK_FLAGS (SS_ONSTACK | SS_DISABLE)

struct signal_frame {
    uint64_t restorer;
    ucontext_t context;
};

/* The size of an XSAVE area with only the components in use. A thread without AMX state may not restore any. */
static uint32_t used_size(uint64_t components)
{
    uint32_t end = sizeof(struct _fpstate) + sizeof(struct _xsave_hdr);
    for (unsigned number = 2; number < 64; number++) {
        unsigned size = 0;
        unsigned offset = 0;
        unsigned unused = 0;
        if ((components >> number & 1U) != 0 &&
            __get_cpuid_count(STATE_LEAF, number, &size, &offset, &unused, &unused)) {
            end = MAX(end, offset + size);
        }
    }
    return end;
}

/* Writes the vector state below `top`. Returns its address, or 0. */
static uint64_t push_vector_state(const struct restore_frame *restore, const struct target *target, uint64_t top)
{
    const uint32_t end_mark = FP_XSTATE_MAGIC2;
    struct _fpx_sw_bytes note = {.magic1 = FP_XSTATE_MAGIC1};
    memcpy(&note.xstate_bv, restore->vector_state + sizeof(struct _fpstate), sizeof note.xstate_bv);
    note.xstate_bv |= LEGACY_COMPONENTS;
    note.xstate_size = used_size(note.xstate_bv);
    note.extended_size = note.xstate_size + (uint32_t)sizeof end_mark;
    const uint64_t start = (top - note.extended_size) & ~(uint64_t)(VECTOR_ALIGNMENT - 1);
    return file_write_at(target->memory, start, restore->vector_state, note.xstate_size) &&
                   file_write_at(target->memory, start + NOTE_OFFSET, &note, sizeof note) &&
                   file_write_at(target->memory, start + note.xstate_size, &end_mark, sizeof end_mark)
               ? start
               : 0;
}

static void fill_registers(greg_t *slots, const struct user_regs_struct *regs)
{
    const uint64_t values[NGREG] = {
        [REG_R8] = regs->r8,
        [REG_R9] = regs->r9,
        [REG_R10] = regs->r10,
        [REG_R11] = regs->r11,
        [REG_R12] = regs->r12,
        [REG_R13] = regs->r13,
        [REG_R14] = regs->r14,
        [REG_R15] = regs->r15,
        [REG_RDI] = regs->rdi,
        [REG_RSI] = regs->rsi,
        [REG_RBP] = regs->rbp,
        [REG_RBX] = regs->rbx,
        [REG_RDX] = regs->rdx,
        [REG_RAX] = regs->rax,
        [REG_RCX] = regs->rcx,
        [REG_RSP] = regs->rsp,
        [REG_EFL] = regs->eflags,
        [REG_RIP] = regs->rip,
        [REG_CSGSFS] = regs->cs | regs->ss << STACK_SEGMENT_SHIFT,
    };
    memcpy(slots, values, sizeof values);
}

bool restore_frame_init(struct restore_frame *restore, const struct target *target, const struct tracee *tracee,
                        uint64_t restorer)
{
    *restore = (struct restore_frame){.vector_state = g_malloc0(VECTOR_STATE_MAX)};
    struct iovec area = {restore->vector_state, VECTOR_STATE_MAX};
    if (ptrace(PTRACE_GETREGSET, tracee->tid, (void *)NT_X86_XSTATE, &area) != 0) {
        return false;
    }
    restore->vector_size = area.iov_len;
    const uint64_t vectors = push_vector_state(restore, target, tracee->regs.rsp - ATTACH_RED_ZONE);

    const struct user_regs_struct regs = tracee_resume_registers(tracee);
    struct signal_frame frame = {.restorer = restorer};
    fill_registers(frame.context.uc_mcontext.gregs, &regs);
    frame.context.uc_mcontext.fpregs = (fpregset_t)vectors;
    frame.context.uc_stack.ss_flags = INVALID_STACK_FLAGS;
    memcpy(&frame.context.uc_sigmask, &tracee->mask, sizeof tracee->mask);

    const size_t size = offsetof(struct signal_frame, context.uc_sigmask) + sizeof tracee->mask;
    restore->stack_pointer = vectors - size;
    return vectors != 0 && file_write_at(target->memory, restore->stack_pointer, &frame, size);
}

void restore_frame_deinit(struct restore_frame *restore)
{
    g_free(restore->vector_state);
}

void restore_frame_bypass(const struct restore_frame *restore, struct tracee *tracee)
{
    struct iovec area = {restore->vector_state, restore->vector_size};
    ptrace(PTRACE_SETREGSET, tracee->tid, (void *)NT_X86_XSTATE, &area);
    tracee_restore_and_detach(tracee);
}
