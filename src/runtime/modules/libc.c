#include "runtime/modules/libc.h"

#include "runtime/modules/cancellation.h"
#include "runtime/modules/symbols.h"

static bool is_musl(const struct module *module)
{
    return (module->is_linker || module->is_program) && symbol_in(module, MUSL_LINKER_SYMBOL) != 0;
}

bool module_needs_description(const struct module *module)
{
    return !module->is_ours && module->path[0] != '[' &&
           (module->frame_index.header == 0 || module_is_static(module) || is_musl(module));
}

void libc_identify(struct module *module, const struct description *description)
{
    module->description = description;
    module->libc_code = (struct range){module->start, module->end};
    if (description != NULL) {
        module->frame_index.bias = module->bias;
        atomic_store(&module->frame_index.description, description);
    }
    if (description != NULL && description->libc != LIBC_NONE) {
        const uintptr_t start = module->bias + description->libc_code.start;
        module->libc = description->libc;
        module->libc_code = (struct range){start, start + description->libc_code.size};
    } else if (is_musl(module)) {
        module->libc = LIBC_MUSL;
        module->is_linker = true;
    } else if (!module->is_program && symbol_in(module, "gnu_get_libc_version") != 0) {
        module->libc = LIBC_GLIBC;
    } else {
        module->libc_code = (struct range){0};
        return;
    }
    cancel_helpers_find(module);
}

const struct module *libc_module(void)
{
    const struct module *module = modules_first();
    while (module != NULL && module->libc == LIBC_NONE) {
        module = module->next;
    }
    return module;
}
