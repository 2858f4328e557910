/* The layout of the area that xsave writes and that signal frames carry. */
#ifndef ICHNAEA_RUNTIME_ARCH_XSTATE_H
#define ICHNAEA_RUNTIME_ARCH_XSTATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define XSTATE_HEADER 512U
#define XSTATE_KEY_RIGHTS 9U

/* Where a component lies in an area that holds `components`; with `component` 64, where the area ends. */
size_t xstate_offset(uint64_t components, bool compacted, unsigned component);

/* These take a signal frame's area. */
size_t xstate_frame_size(const void *area);
uint32_t xstate_key_rights(const void *area);
void xstate_set_key_rights(void *area, uint32_t rights);

/* Early Linux 6.12 stores the key rights without marking them present. On AMD, sigreturn then opens every key. */
static inline void xstate_keep_key_rights(void *area)
{
    *(uint64_t *)((uint8_t *)area + XSTATE_HEADER) |= UINT64_C(1) << XSTATE_KEY_RIGHTS;
}

bool cpu_has_bmi2(void);

#endif
