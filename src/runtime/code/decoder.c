#include "runtime/code/decoder.h"

#include "runtime/base/assertions.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/program_memory.h"
#include "runtime/modules/rebind.h"

#include <string.h>

/* The memcpy, memset and strlen that the decoder was linked to may be a sanitizer's, use vector state that we do not
 * save, or be patched. So it gets ours. */
static void isolate(void)
{
    struct import imports[] = {
        {.name = "memcpy", .to = (uintptr_t)memcpy}, {.name = "__memcpy_chk", .to = (uintptr_t)memcpy},
        {.name = "memset", .to = (uintptr_t)memset}, {.name = "__memset_chk", .to = (uintptr_t)memset},
        {.name = "strlen", .to = (uintptr_t)strlen},
    };
    for (const struct module *module = modules_first(); module != NULL; module = module->next) {
        if (decoder_owns(module->start)) {
            rebind_imports(module, imports, COUNT_OF(imports));
        }
    }
}

bool decoder_read(struct instruction *instruction, uintptr_t address)
{
    static bool is_isolated;
    ASSERT(runtime_lock_is_held());
    if (!is_isolated) {
        isolate();
        is_isolated = true;
    }
    uint8_t bytes[INSTRUCTION_MAX];
    const size_t available = program_read(bytes, address, sizeof bytes);

    /* The decoder has a stack protector, and the program's canary may share a page with a watched thread-local. */
    static const uint64_t control_block[8];
    struct thread *thread = thread_self();
    thread->program_fs = cpu_fs_base();
    cpu_set_fs_base((uintptr_t)control_block);
    const bool is_valid = instruction_decode(instruction, address, bytes, available);
    cpu_set_fs_base(thread->program_fs);
    thread->program_fs = 0;
    return is_valid;
}

bool decoder_owns(uintptr_t address)
{
    const struct module *module = module_at(address);
    return module != NULL && module->is_ours && !runtime_owns(address);
}
