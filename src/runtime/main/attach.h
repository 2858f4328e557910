/* The runtime's side of format/attach.h, and the ways in and out that attach_entry.S has. */
#ifndef ICHNAEA_RUNTIME_MAIN_ATTACH_H
#define ICHNAEA_RUNTIME_MAIN_ATTACH_H

#include "format/attach.h"
#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

extern struct attach_abi attach_abi __asm__(ATTACH_ABI_SYMBOL) __attribute__((visibility("default")));

/* Where the recorder points each thread, with rsp at its attach_frame. It calls the next two. */
extern const char attach_entry[];

/* Runs on the stack that holds the frame. Returns the thread's new block, or NULL if the thread is to resume untraced.
 */
struct thread *arrival_take_block(struct attach_frame *frame);

/* On the block's stack. True to leave the runtime as usual, false to go back untraced. */
bool arrival_join(struct thread *thread, struct attach_frame *frame);

/* Resumes the program from the frame, which must have free stack below it, with these vector registers
 * and this signal stack. Unlike rt_sigreturn, this lets the kernel keep the time left of an interrupted sleep. */
_Noreturn void depart_without_sigreturn(const struct attach_frame *frame, const void *vector_state,
                                        const stack_t *stack);

/* rt_sigreturn from a context that is not on the signal stack, so that the kernel lets it replace that. */
_Noreturn void depart_by_sigreturn(const struct kernel_context *context);

/* Gives the thread its system calls, its rseq area and GS back. Every signal is blocked. The block is free after. */
void departure_disarm(struct thread *thread);

/* Leaves the signal handler for the program, which runs untraced from there. */
_Noreturn void departure_from_handler(struct thread *thread, struct kernel_context *context);

#endif
