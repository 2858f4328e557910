#include "runtime/arch/xstate.h"

#include "runtime/arch/sys.h"

#include <cpuid.h>

#define STATE_LEAF 0xdU
#define FIRST_EXTENDED 2U
#define HEADER_END (XSTATE_HEADER + 64U)
#define FRAME_NOTE_OFFSET 464U
#define FRAME_NOTE_MAGIC 0x46505853U

struct component {
    uint32_t size;
    uint32_t offset;
    bool aligned;
    bool known;
};

/* The answers are cached, since cpuid costs microseconds in a virtual machine. */
static const struct component *component_at(unsigned number)
{
    static struct component components[64];
    struct component *component = &components[number];
    if (!__atomic_load_n(&component->known, __ATOMIC_ACQUIRE)) {
        unsigned flags;
        unsigned unused;
        __cpuid_count(STATE_LEAF, number, component->size, component->offset, flags, unused);
        component->aligned = (flags & 2U) != 0;
        __atomic_store_n(&component->known, true, __ATOMIC_RELEASE);
    }
    return component;
}

size_t xstate_offset(uint64_t components, bool compacted, unsigned component)
{
    size_t end = HEADER_END;
    for (unsigned number = FIRST_EXTENDED; number < 64; number++) {
        if ((components >> number & 1U) == 0) {
            continue;
        }
        const struct component *layout = component_at(number);
        size_t start = layout->offset;
        if (compacted) {
            start = layout->aligned ? (end + 63) & ~(size_t)63 : end;
        }
        if (number == component) {
            return start;
        }
        end = max_u64(end, start + layout->size);
    }
    return end;
}

size_t xstate_frame_size(const void *area)
{
    const uint32_t *note = (const uint32_t *)((const uint8_t *)area + FRAME_NOTE_OFFSET);
    return note[0] == FRAME_NOTE_MAGIC ? note[1] : XSTATE_HEADER;
}

uint32_t xstate_key_rights(const void *area)
{
    const uint8_t *bytes = area;
    const bool present = (*(const uint64_t *)(bytes + XSTATE_HEADER) >> XSTATE_KEY_RIGHTS & 1U) != 0;
    return present ? *(const uint32_t *)(bytes + component_at(XSTATE_KEY_RIGHTS)->offset) : 0;
}

void xstate_set_key_rights(void *area, uint32_t rights)
{
    uint8_t *bytes = area;
    xstate_keep_key_rights(area);
    *(uint32_t *)(bytes + component_at(XSTATE_KEY_RIGHTS)->offset) = rights;
}

bool cpu_has_bmi2(void)
{
    static enum { UNKNOWN, ABSENT, PRESENT } answer;
    if (answer == UNKNOWN) {
        unsigned features[4] = {0};
        __get_cpuid_count(7, 0, &features[0], &features[1], &features[2], &features[3]);
        answer = (features[1] & bit_BMI2) != 0 ? PRESENT : ABSENT;
    }
    return answer == PRESENT;
}
