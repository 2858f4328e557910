/* Single instructions that C cannot express. */
#ifndef ICHNAEA_RUNTIME_ARCH_CPU_H
#define ICHNAEA_RUNTIME_ARCH_CPU_H

#include <stdint.h>

enum gpr { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15, GPR_COUNT, NO_GPR = 0xff };

struct registers {
    uint64_t gpr[GPR_COUNT];
    uint64_t flags;
    uint64_t rip;
};

static inline int64_t cpu_syscall(uint64_t number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                                  uint64_t f)
{
    register uint64_t r10 __asm__("r10") = d;
    register uint64_t r8 __asm__("r8") = e;
    register uint64_t r9 __asm__("r9") = f;
    int64_t result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}

static inline uint64_t cpu_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

static inline void cpu_relax(void)
{
    __asm__ volatile("pause");
}

static inline void cpu_allow_misalignment(void)
{
    __asm__ volatile("pushfq; btrq $18, (%%rsp); popfq" : : : "cc", "memory");
}

static inline uint32_t cpu_key_rights(void)
{
    uint32_t rights;
    __asm__ volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
    return rights;
}

static inline void cpu_set_key_rights(uint32_t rights)
{
    __asm__ volatile("wrpkru" : : "a"(rights), "c"(0), "d"(0) : "memory");
}

static inline uintptr_t cpu_fs_base(void)
{
    uintptr_t base;
    __asm__ volatile("rdfsbase %0" : "=r"(base));
    return base;
}

static inline void cpu_set_fs_base(uintptr_t base)
{
    __asm__ volatile("wrfsbase %0" : : "r"(base) : "memory");
}

static inline uintptr_t cpu_gs_base(void)
{
    uintptr_t base;
    __asm__ volatile("rdgsbase %0" : "=r"(base));
    return base;
}

static inline void cpu_set_gs_base(uintptr_t base)
{
    __asm__ volatile("wrgsbase %0" : : "r"(base) : "memory");
}

/* The state components that the kernel has switched on. */
static inline uint64_t cpu_enabled_state(void)
{
    uint32_t low;
    uint32_t high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return (uint64_t)high << 32 | low;
}

struct sse_state {
    _Alignas(16) uint8_t bytes[512];
};

static inline void cpu_save_sse(struct sse_state *state)
{
    __asm__ volatile("fxsave64 %0" : "=m"(*state) : : "memory");
}

static inline void cpu_restore_sse(const struct sse_state *state)
{
    __asm__ volatile("fxrstor64 %0" : : "m"(*state) : "memory");
}

#endif
