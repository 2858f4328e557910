/* Which C library a module is, or has linked into it. */
#ifndef ICHNAEA_RUNTIME_MODULES_LIBC_H
#define ICHNAEA_RUNTIME_MODULES_LIBC_H

#include "runtime/base/module.h"

/* Whether the recorder has more to say of the module than its image does (format/description.h). */
bool module_needs_description(const struct module *module);

/* Takes in the description, which may be NULL, and fills in what the module has of a libc. This reads its code, so it
 * must come before any patch. The guard is open. */
void libc_identify(struct module *module, const struct description *description);

/* The first module that has a libc, or NULL. */
const struct module *libc_module(void);

#endif
