/* The two ways to guard a page. Only guard/ uses this. */
#ifndef ICHNAEA_RUNTIME_GUARD_BACKEND_H
#define ICHNAEA_RUNTIME_GUARD_BACKEND_H

#include "runtime/base/thread.h"
#include "runtime/guard/pages.h"

#include <sys/mman.h>

struct guard_backend {
    /* Each takes whole pages, and the protection that the program gave them, and runs under the leaf lock. */
    int64_t (*guard)(uintptr_t start, size_t size, int protection);
    int64_t (*unguard)(uintptr_t start, size_t size, int protection);
    bool (*owns_fault)(const siginfo_t *info, const struct kernel_context *context);
};

/* NULL if the machine has no key to give. */
const struct guard_backend *pkey_backend_start(void);

/* Our two bits of PKRU, or 0 under mprotect, and their value when closed. */
extern uint32_t guard_key_bits;
extern uint32_t guard_key_closed;

/* Opens our key in an interrupted context. */
int64_t pkey_tag(uintptr_t start, size_t size, int protection);
void pkey_open_in(struct kernel_context *context);
void pkey_report_opened(void);

/* Tells the user if these rights, which the program ran with, let it past our key. */
static inline void pkey_check_closed(uint32_t rights)
{
    /* Either bit stops writes, and the lower one reads too. */
    const uint32_t closing = guard_key_closed | (guard_key_closed >> 1 & guard_key_bits);
    if (unlikely((rights & closing) == 0 && closing != 0)) {
        pkey_report_opened();
    }
}

const struct guard_backend *mprotect_backend_start(void);

/* Brings the range's pages back and opens them, with the other threads stopped. A page stays open until each thread
 * that has opened it has closed. */
void mprotect_open_range(struct thread *thread, uintptr_t start, size_t size);
void mprotect_close(struct thread *thread);

/* What a guarded page has while it is closed and in place. */
int mprotect_closed_protection(const struct page *page);

/* What the kernel has for the page now. Only a hint without the leaf lock. */
int mprotect_present_protection(const struct page *page);

/* Whether the guard, and nothing else, stops such an access to the page now. This too is only a hint. */
bool mprotect_is_in_the_way(const struct page *page, bool is_write);

/* Whether the program's own protection allows the access. On x86, a page that can be written or executed can be read.
 */
static inline bool page_allows(const struct page *page, bool is_write)
{
    return (page->protection & (is_write ? PROT_WRITE : PROT_READ | PROT_WRITE | PROT_EXEC)) != 0;
}

#endif
