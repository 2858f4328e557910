/* The name of a new trace, in which %p stands for a process id. The tool and the runtime expand it alike. */
#ifndef ICHNAEA_FORMAT_OUTPUT_NAME_H
#define ICHNAEA_FORMAT_OUTPUT_NAME_H

#include <stdbool.h>
#include <stddef.h>

static inline bool output_name_is_pattern(const char *name)
{
    while (name[0] != '\0' && (name[0] != '%' || name[1] != 'p')) {
        name++;
    }
    return name[0] != '\0';
}

/* Replaces %p with the digits in `pid`, and in a name that has a %p also %% with %. Any other % stays, so names from
 * before there was a %p keep their meaning. What does not fit is cut off, so make `size` more than PATH_MAX, and such a
 * name will be refused as too long. */
static inline void output_name_expand(char *out, size_t size, const char *name, const char *pid)
{
    const bool is_pattern = output_name_is_pattern(name);
    char *const last = out + size - 1;
    while (*name != '\0' && out != last) {
        const bool escapes = is_pattern && name[0] == '%';
        if (escapes && name[1] == 'p') {
            for (const char *digit = pid; *digit != '\0' && out != last; digit++) {
                *out++ = *digit;
            }
            name += 2;
        } else {
            *out++ = *name;
            name += escapes && name[1] == '%' ? 2 : 1;
        }
    }
    *out = '\0';
}

#endif
