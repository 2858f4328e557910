/*
 * A busy page of a module's data is made shared memory and mapped a second time, unguarded, in the module's mirror.
 * Views and shortcuts lead there, so the guard need not be opened. With keys, so is a busy page of memory that the
 * runtime has handed to the program, since opening and closing a key doubles an event's cost. Only guard/ uses this.
 *
 * Such a page needs a private copy at fork, which no other thread may write meanwhile. So all of it is undone before a
 * second thread starts. mirror_policy.c decides, and mirror.c does the mapping.
 */
#ifndef ICHNAEA_RUNTIME_GUARD_MIRROR_H
#define ICHNAEA_RUNTIME_GUARD_MIRROR_H

#include "runtime/base/module.h"
#include "runtime/base/runtime.h"
#include "runtime/base/thread.h"
#include "runtime/guard/pages.h"

#define MIRRORS 32U
#define ACCESSES_PER_REQUEST 127U

/* Address space as large as one module, in reach of its code, or else as one offered region. Number 0 stands for none.
 */
struct mirror {
    const struct module *module; /* or NULL */
    uintptr_t start;             /* of the module or the region */
    intptr_t distance;           /* from there */
};

extern struct mirror mirrors[MIRRORS];

/* Gives the address's page a second mapping if that is due, and says whether it has one. */
bool mirror_request(uintptr_t address);

/* Whether the address's page has a second mapping, or would get one if it were busy. */
bool mirror_is_possible(uintptr_t address);

static inline void mirror_count_access(uintptr_t address)
{
    static unsigned accesses;
    if (!runtime_is_threaded() && unlikely(++accesses % ACCESSES_PER_REQUEST == 0)) {
        mirror_request(address);
    }
}

bool mirror_exists(void);

/* Whether the page is of a kind that can have a second mapping, and there is room for one more. */
bool mirror_suits(const struct page *page);

/* The rest needs the runtime lock. */

/* Gives the page a second mapping if it can have one and has none. Without a module, it lies in an offered region. */
void mirror_create(struct page *page, uintptr_t address, const struct module *module);

/* Makes the pages private again. */
void mirror_undo(uintptr_t start, uintptr_t end);
void mirror_undo_offered(void);

/* Whether the program has locked all of its memory. */
void mirror_expect_locks(bool locks);

/* Before a fork, makes the child's copy. After it, the child moves that in and the parent drops it. */
void mirror_before_fork(void);
void mirror_after_fork(bool in_child);

/* For guard_unpin. */
void mirror_after_unpin(uintptr_t start, size_t size);

#endif
