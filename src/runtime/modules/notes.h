/* The ELF notes of a loaded module. */
#ifndef ICHNAEA_RUNTIME_MODULES_NOTES_H
#define ICHNAEA_RUNTIME_MODULES_NOTES_H

#include "format/meta.h"
#include "runtime/base/module.h"

/* Returns the size of the build id, or 0. */
uint32_t notes_build_id(const struct module *module, uint8_t out[static MODULE_BUILD_ID_MAX]);

/* Whether the module includes ichnaea.h. */
bool notes_are_annotated(const struct module *module);
bool notes_mark_pointers(const struct module *module);
void notes_set_hook(const struct module *module, const void *hook);

/* Whether Go's linker has left its build id. */
bool notes_are_of_go(const struct module *module);

#endif
