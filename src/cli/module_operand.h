/* The FILE of `symbols` and `probes`. */
#ifndef ICHNAEA_CLI_MODULE_OPERAND_H
#define ICHNAEA_CLI_MODULE_OPERAND_H

#include "symbols/module_file.h"

/* Opens a path, or a program on PATH. NULL after printing the error. */
struct module_file *module_operand_open(const char *name, const char *const *debug_dirs);

#endif
