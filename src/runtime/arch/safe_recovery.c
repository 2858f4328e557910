#include "runtime/arch/safe_memory.h"

extern const char safe_begin[], safe_end[], safe_failed[];
extern const struct safe_load first_safe_load[] __asm__("__start_safe_loads") __attribute__((visibility("hidden")));
extern const struct safe_load safe_loads_end[] __asm__("__stop_safe_loads") __attribute__((visibility("hidden")));

static uintptr_t target_of(const int32_t *distance)
{
    return (uintptr_t)distance + (uintptr_t)(intptr_t)*distance;
}

uintptr_t safe_recovery(uintptr_t rip)
{
    for (const struct safe_load *entry = first_safe_load; entry < safe_loads_end; entry++) {
        if (target_of(&entry->load) == rip) {
            return target_of(&entry->recovery);
        }
    }
    return rip >= (uintptr_t)safe_begin && rip < (uintptr_t)safe_end ? (uintptr_t)safe_failed : 0;
}
