#include "runtime/gate/terminal.h"

#include "runtime/arch/sys.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/program_memory.h"
#include "runtime/unwind/walk.h"

#include <asm/ioctls.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

static bool is_noting(void)
{
    return runtime.trace != NULL && runtime_has(OPTION_HUNTED) && runtime.trace->lacked_terminal == 0;
}

/* stdio asks only to choose how to buffer. The program's own question is at most two frames of libc away. */
static bool is_from_stdio(struct thread *thread)
{
    enum { FRAMES = 3 };
    const uintptr_t pc = thread->regs.rip - SYSCALL_SIZE;
    const struct module *module = module_at(pc);
    struct walk walk;
    bool is_inside = module != NULL && walk_start(&walk, &thread->regs, pc, NULL);
    for (unsigned depth = 1; is_inside && depth < FRAMES; depth++) {
        is_inside = walk_to_caller(&walk) && module_at(walk.pc) == module &&
                    (module->libc == LIBC_NONE || range_holds(module->libc_code, walk.pc));
    }
    return is_inside;
}

void terminal_note_ioctl(struct thread *thread, const struct syscall_call *call, int64_t result)
{
    const uint32_t request = (uint32_t)call->args[1];
    if (result == -ENOTTY && (int)call->args[0] == 0 && request >= TCGETS && request <= TCSETSF && is_noting() &&
        !is_from_stdio(thread)) {
        runtime.trace->lacked_terminal = 1;
    }
}

void terminal_note_open(const struct syscall_call *call, int64_t result)
{
    static const char terminal[] = "/dev/tty";
    const uint64_t *args = call->args + (call->number == SYS_openat);
    char path[sizeof terminal];
    /* bash tries it without blocking whenever it starts. */
    if (result == -ENXIO && (args[1] & O_NONBLOCK) == 0 && is_noting() &&
        program_read(path, args[0], sizeof path) == sizeof path && memcmp(path, terminal, sizeof path) == 0) {
        runtime.trace->lacked_terminal = 1;
    }
}
