#include "base/arena.h"

#include <string.h>

enum { BLOCK_SIZE = 32 * 1024, ALIGNMENT = 8 };

void *arena_adopt(struct arena *arena, void *block)
{
    arena->blocks = g_slist_prepend(arena->blocks, block);
    return block;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (MAX(size, 1) + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size > BLOCK_SIZE / 4) {
        return arena_adopt(arena, g_malloc0(size));
    }
    if (size > arena->left) {
        arena->next = arena_adopt(arena, g_malloc0(BLOCK_SIZE));
        arena->left = BLOCK_SIZE;
    }
    void *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memory;
}

const char *arena_string(struct arena *arena, const char *text)
{
    if (text == NULL) {
        return NULL;
    }
    const size_t size = strlen(text) + 1;
    return memcpy(arena_alloc(arena, size), text, size);
}

const char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_adopt(arena, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    return text;
}

void arena_deinit(struct arena *arena)
{
    g_slist_free_full(arena->blocks, g_free);
    *arena = (struct arena){0};
}
