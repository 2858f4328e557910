/* The crossings between the program and the runtime, written in entry.S. */
#ifndef ICHNAEA_RUNTIME_X86_ENTRY_H
#define ICHNAEA_RUNTIME_X86_ENTRY_H

#include <stdbool.h>
#include <stdint.h>

struct thread;

/* Jumped to with thread->site set and the program's registers intact. Saves them and calls site_run. */
extern const char runtime_enter[];

/* Loads thread->regs and jumps to thread->resume. A signal in here finishes the job by itself. */
extern const char runtime_leave[], runtime_leave_trap[], runtime_leave_end[];

/* What ichnaea.h calls. Its action does the return, as does that of start_enter, for a block that is new. */
extern const char api_enter[];
void start_enter(void);

/* A thread that is stopped in api_enter or heap_enter before these must start that function again. */
extern const char api_entered[], heap_entered[];

/* Runs a thunk on the program's flags. False if it faulted: the handler then resumes at thunk_failed. */
bool thunk_run(uintptr_t address, const void *thunk);
extern const char thunk_failed[];

/* The same, and quicker, for an instruction that changes no flags but the arithmetic ones. */
bool thunk_run_plain(uintptr_t address, const void *thunk);

/* Thunks that move thread->spill from and to the address. */
extern const char thunk_load_word[], thunk_store_word[];

/* The program's system call. Returns CALL_RESTART if a signal came before the call took effect. */
int64_t gate_syscall(uint64_t number, const uint64_t args[6]);
extern const char gate_window[], gate_window_end[], gate_restart[];

/* Makes a 32-bit call with the program's registers. */
int64_t gate_legacy_syscall(void);

/* A clone that shares memory. The child calls clone_child_start on `child`'s stack, then leaves to the program. */
int64_t gate_clone(uint64_t number, const uint64_t args[6], struct thread *child);

/* A clone with CLONE_VM and CLONE_VFORK, whose child calls the function on the caller's stack and then exits. */
int64_t clone_and_call(uint64_t flags, void (*function)(void *), void *argument);

/* Needs every signal blocked. */
_Noreturn void gate_exit(uint64_t number, uint64_t status);

void signal_restorer(void);

/* In safe_memory.S: a fault between these resumes at safe_failed. */
extern const char safe_begin[], safe_end[], safe_failed[];

/* Whether the word at base + offsets[i] equals values[i] for every i. */
bool safe_words_match(uintptr_t base, const uint32_t *offsets, const uint64_t *values, uint32_t count);

/* In vectors.S: the program's vector and mask registers, which the runtime never changes. */
void vector_read_mm(unsigned number, void *out);
void vector_read_xmm(unsigned number, void *out);
void vector_read_ymm(unsigned number, void *out);
void vector_read_zmm(unsigned number, void *out);
void vector_read_mask(unsigned number, void *out);

#endif
