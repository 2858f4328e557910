/* A program with no libc and no unwind rules, which sets up its own thread-locals and has its own malloc. */
#include <asm/prctl.h>
#include <ichnaea.h>
#include <sys/syscall.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

volatile long counter;
static __thread volatile long visits;
static volatile long marked;

static long call_kernel(long number, long first, long second)
{
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second) : "rcx", "r11", "memory");
    return number;
}

APART void *malloc(size_t size);
void *malloc(size_t size)
{
    static char pool[256] __attribute__((aligned(16)));
    static size_t used;
    used += size;
    return pool + used - size;
}

static APART void store(volatile long *place)
{
    *place = 7;
}

static APART void work(void)
{
    volatile long local = 0;
    store(&counter);
    store(&visits);
    store(&marked);
    store(malloc(sizeof(long)));
    store(&local);
}

static __attribute__((used)) void begin(void)
{
    static void *area[16];
    area[8] = &area[8];
    call_kernel(SYS_arch_prctl, ARCH_SET_FS, (long)&area[8]);
    ichnaea_register_object(&marked, sizeof marked, "marked", "long");
    work();
    call_kernel(SYS_exit_group, 0, 0);
}

__asm__(".text\n.globl _start\n.type _start, @function\n_start: call begin\n.size _start, . - _start");
