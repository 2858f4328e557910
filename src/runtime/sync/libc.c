#include "runtime/sync/libc.h"

#include "runtime/arch/sys.h"
#include "runtime/modules/symbols.h"

static const struct module *libc;
static struct range syscall_function;
static bool is_musl;

void sync_libc_note(const struct module *module)
{
    if (libc == NULL) {
        libc = module;
        is_musl = symbol_in(module, "_dlstart") != 0;
    }
}

void sync_libc_note_syscall(uintptr_t start, uintptr_t end)
{
    if (syscall_function.end == 0) {
        syscall_function = (struct range){start, end};
    }
}

bool sync_libc_is_musl(void)
{
    return is_musl;
}

bool sync_libc_has(uintptr_t pc)
{
    if (libc != NULL && pc >= libc->start && pc < libc->end) {
        return true;
    }
    const struct module *module = module_at(pc);
    return module != NULL && module->is_linker;
}

bool sync_libc_calls_for_itself(uintptr_t pc)
{
    return sync_libc_has(pc) && (pc < syscall_function.start || pc >= syscall_function.end);
}
