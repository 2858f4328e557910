/* What assembly and generated code know of struct thread, which GS points to. thread.h checks each offset. */
#ifndef ICHNAEA_RUNTIME_ARCH_OFFSETS_H
#define ICHNAEA_RUNTIME_ARCH_OFFSETS_H

#include "format/call_tag.h"

#define THREAD_REGS 0
#define THREAD_FLAGS 128
#define THREAD_RIP 136
#define THREAD_RESUME 144
#define THREAD_SELF 152
#define THREAD_STACK_TOP 160
#define THREAD_ENTER 168
#define THREAD_SPILL 176
#define THREAD_THUNK_RSP 184
#define THREAD_SITE 192
#define THREAD_DEFERRED 196
#define THREAD_IN_USE 200
#define THREAD_SECOND_SPILL 208
#define THREAD_CALL_RESULT 216
#define THREAD_ATTEMPT_RSP 224

#define FLAG_TRAP 0x100
#define FLAG_DIRECTION 0x400
#define FLAG_RESUME 0x10000
#define FLAG_ALIGNMENT 0x40000

/* Values of THREAD_SITE that name no instruction. */
#define SITE_INDEX_API 1
#define SITE_INDEX_STARTING 2
#define SITE_INDEX_SYSCALL 3
#define SITE_INDEX_HEAP 8
#define SITE_INDEX_FIRST 16

/* What gate_syscall returns when the call did not take place. The kernel never returns these to a program. */
#define CALL_RESTART (-512)
#define CALL_TRAPPED (-513)

#endif
