/* Zeroed memory for many small things that are all freed together. An all-zero arena is empty. */
#ifndef ICHNAEA_BASE_ARENA_H
#define ICHNAEA_BASE_ARENA_H

#include <glib.h>

struct arena {
    GSList *blocks;
    char *next;
    size_t left;
};

void *arena_alloc(struct arena *arena, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

/* NULL stays NULL. */
const char *arena_string(struct arena *arena, const char *text);
const char *arena_printf(struct arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Takes over memory from g_malloc, and returns it. */
void *arena_adopt(struct arena *arena, void *block);

void arena_deinit(struct arena *arena);

#endif
