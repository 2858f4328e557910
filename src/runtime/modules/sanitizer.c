#include "runtime/modules/sanitizer.h"

#include "runtime/base/memory.h"
#include "runtime/base/text.h"
#include "runtime/modules/rebind.h"

typedef const char *options_function(void);

static options_function *programs_options;

static const char *sanitizer_options(void)
{
    LARGE_STATIC static char options[4096];
    text_format(options, sizeof options, "verify_asan_link_order=0:%s", programs_options() ?: "");
    return options;
}

void sanitizer_allow_preload(void)
{
    for (const struct module *module = modules_first(); module != NULL; module = module->next) {
        if (programs_options == NULL && text_contains(module->path, "/libasan.so")) {
            struct import import = {.name = "__asan_default_options", .to = (uintptr_t)sanitizer_options};
            rebind_imports(module, &import, 1);
            programs_options = (options_function *)import.before;
        }
    }
}
