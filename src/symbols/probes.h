/* A module's SystemTap (USDT) probes, from its .note.stapsdt. */
#ifndef ICHNAEA_SYMBOLS_PROBES_H
#define ICHNAEA_SYMBOLS_PROBES_H

#include "symbols/module_file.h"
#include "symbols/probe_arguments.h"

/* One site. The strings live as long as the file is open. */
struct probe {
    const char *provider;
    const char *name;
    const char *arguments;
    uint64_t address;
    uint64_t semaphore; /* or 0 */
};

/* An array of struct probe, each with a `nop` to replace and a writable semaphore. For each note that fails that, or
 * cannot be read, a sentence is added to `problems`, which frees its strings. */
GArray *probes_read(const struct module_file *file, GPtrArray *problems);

/* By PROVIDER:NAME or NAME. A dash may stand for the two underscores that notes have in its place. */
bool probe_is_named(const struct probe *probe, const char *glob);

void probe_parse_arguments(struct module_file *file, const struct probe *probe, struct probe_arguments *arguments);

#endif
