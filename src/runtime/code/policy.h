/* When to patch, and when to redo or remove a patch. A patch changes speed only, so any of this may fail quietly. */
#ifndef ICHNAEA_RUNTIME_CODE_POLICY_H
#define ICHNAEA_RUNTIME_CODE_POLICY_H

#include "runtime/code/site.h"

/* These have the guard open. */

/* Counts a trap at the site: a fault at `fault_address`, or a system call if that is 0. Patches the site once it is
 * hot. */
void patch_note_trap(struct site *site, uintptr_t fault_address, bool was_write);

/* Gives a site whose stub is out of date a new one. Holds no line lock. */
void patch_renew(struct site *site);

/* For SIGILL at `address`: where to go on, or 0 if the opcode there is the program's own. */
uintptr_t patch_resolve_trap(struct thread *thread, uintptr_t address);

/* Patches the sites that other processes have found hot, so that the next child starts with the patches. */
void patch_learn(void);

/* Takes out the patches that serve accesses, or all of them. Needs the runtime lock. */
void patch_undo_accesses(void);
void patch_undo_all(void);

/* Where a thread must go to run the instruction at `address` without a trap. */
uintptr_t patch_stand_in(uintptr_t address);

#endif
