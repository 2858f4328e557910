/* The other functions of libc that compilers call. memcpy.S has memcpy and memset. */
#include <stdint.h>
#include <string.h>

/* Defined under assembler names, since glibc's header has declared them visible. */
__attribute__((used)) int own_memcmp(const void *a, const void *b, size_t size) __asm__("memcmp");
__attribute__((used)) size_t own_strlen(const char *text) __asm__("strlen");
__attribute__((used)) void *own_memmove(void *to, const void *from, size_t size) __asm__("memmove");

/* Only the compiler calls it. The bytes are volatile, or it would turn this loop into a call too. */
void *own_memmove(void *to, const void *from, size_t size)
{
    if ((uintptr_t)to - (uintptr_t)from >= size && (uintptr_t)from - (uintptr_t)to >= size) {
        return memcpy(to, from, size);
    }
    for (size_t done = 0; done < size; done++) {
        const size_t at = (uintptr_t)to < (uintptr_t)from ? done : size - 1 - done;
        ((volatile uint8_t *)to)[at] = ((const uint8_t *)from)[at];
    }
    return to;
}

int own_memcmp(const void *a, const void *b, size_t size)
{
    const uint8_t *left = a;
    const uint8_t *right = b;
    for (size_t i = 0; i < size; i++) {
        if (left[i] != right[i]) {
            return left[i] - right[i];
        }
    }
    return 0;
}

size_t own_strlen(const char *text)
{
    size_t length = 0;
    while (text[length] != '\0') {
        length++;
    }
    return length;
}
