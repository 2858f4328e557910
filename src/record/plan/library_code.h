/* The functions of the C++ library that were compiled into a module, which the runtime cannot tell from the user's. */
#ifndef ICHNAEA_RECORD_PLAN_LIBRARY_CODE_H
#define ICHNAEA_RECORD_PLAN_LIBRARY_CODE_H

#include "symbols/module_file.h"

/* Appends a PLAN_SYSTEM_CODE plan_item for each. */
void library_code_find(struct module_file *file, GArray *items);

#endif
