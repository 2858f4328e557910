/* The guard by one protection key. The program may have keys of its own, so only our two bits ever change. */
#include "runtime/arch/xstate.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/backend.h"
#include "runtime/guard/guard.h"

#include <sys/mman.h>

uint32_t guard_key_bits;
uint32_t guard_key_closed;

#define KEYS_CLOSED_BY_DEFAULT 0x55555554U

static int key = -1;
static uint32_t freed_key_bits;

int64_t pkey_tag(uintptr_t start, size_t size, int protection)
{
    return SYS(pkey_mprotect, start, size, protection, key);
}

static int64_t untag(uintptr_t start, size_t size, int protection)
{
    return SYS(pkey_mprotect, start, size, protection, 0);
}

static bool owns_fault(const siginfo_t *info, const struct kernel_context *context)
{
    if (info->si_code != SEGV_PKUERR) {
        return false;
    }
    /* The kernel reports the key that the page has by now, which is 0 if another thread has just unguarded it. */
    return (int)info->si_pkey == key || (info->si_pkey == 0 && (xstate_key_rights(context->vector_state) & 3U) == 0);
}

const struct guard_backend *pkey_backend_start(void)
{
    static const struct guard_backend backend = {.guard = pkey_tag, .unguard = untag, .owns_fault = owns_fault};
    const uint32_t closed = runtime_has(OPTION_WRITES) ? PKEY_DISABLE_WRITE : PKEY_DISABLE_ACCESS;
    if (key < 0) {
        key = (int)SYS(pkey_alloc, 0, closed);
    }
    if (key < 0) {
        return NULL;
    }
    guard_key_bits = 3U << (2 * key);
    guard_key_closed = closed << (2 * key);
    return &backend;
}

void guard_stop(void)
{
    if (key >= 0) {
        SYS(pkey_free, key);
    }
    key = -1;
    freed_key_bits = guard_key_bits;
    guard_key_bits = 0;
    guard_key_closed = 0;
}

void guard_clear_context(struct kernel_context *context)
{
    if (freed_key_bits != 0) {
        const uint32_t others = xstate_key_rights(context->vector_state) & ~freed_key_bits;
        xstate_set_key_rights(context->vector_state, others | (KEYS_CLOSED_BY_DEFAULT & freed_key_bits));
    }
}

bool guard_owns_key(int candidate)
{
    return key >= 0 && candidate == key;
}

void pkey_open_in(struct kernel_context *context)
{
    xstate_set_key_rights(context->vector_state, xstate_key_rights(context->vector_state) & ~guard_key_bits);
}

void pkey_report_opened(void)
{
    if (guard_is_up()) {
        report(GAP_KEY_OPENED, "The program overwrote its protection key rights, which left watched pages unprotected "
                               "for a while, so accesses may be missing; use --backend mprotect.");
    }
}
