#include "machine.h"

#include <cpuid.h>
#include <err.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

enum { X87_REGISTERS = 32, XMM = 160, LEGACY_END = 416, HEADER = 512, HEADER_END = 576 };
enum { YMM_COMPONENT = 2, ZMM_COMPONENT = 6, HIGH_ZMM_COMPONENT = 7, USER_COMPONENTS = 0xe7 };

_Static_assert(offsetof(struct machine, flags) == MACHINE_FLAGS, "enter.S has the layout wrong");

void machine_enter(uintptr_t code);
void machine_leave(void);

struct machine machine_live;
uint32_t machine_components;

static struct {
    unsigned offset;
    unsigned size;
} components[HIGH_ZMM_COMPONENT + 1];
static uint64_t random_state;

void random_seed(uint64_t seed)
{
    random_state = seed * 0xd1342543de82ef95;
}

uint64_t random_word(void)
{
    random_state += 0x9e3779b97f4a7c15;
    unsigned __int128 product = (unsigned __int128)random_state * (random_state ^ 0xa0761d6478bd642f);
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

uint64_t random_below(uint64_t limit)
{
    return random_word() % limit;
}

void random_fill(void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = random_word();
        memcpy((char *)bytes + at, &word, size - at < sizeof word ? size - at : sizeof word);
    }
}

/* A fault is one more outcome to compare: the case ends there, with the registers that the handler was shown. */
static void end_case(int number, siginfo_t *info, void *context)
{
    (void)info;
    greg_t *rip = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    if (*rip < CODE || *rip >= ARENA)
        errx(1, "signal %d at %#llx, which is outside the cases", number, *rip);
    machine_live.signal = (uint64_t)number;
    machine_live.signal_rip = (uint64_t)*rip;
    *rip = (greg_t)machine_leave;
}

static void catch_faults(void)
{
    static char room[1 << 16];
    const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    for (size_t i = 0; i < sizeof signals / sizeof signals[0]; i++)
        sigaction(signals[i], &(struct sigaction){.sa_sigaction = end_case, .sa_flags = SA_SIGINFO | SA_ONSTACK}, NULL);
}

void machine_init(void)
{
    unsigned unused = 0;
    __asm__("xgetbv" : "=a"(machine_components), "=d"(unused) : "c"(0));
    machine_components &= USER_COMPONENTS;
    for (unsigned i = YMM_COMPONENT; i <= HIGH_ZMM_COMPONENT; i++) {
        if (machine_components >> i & 1)
            __cpuid_count(0xd, i, components[i].size, components[i].offset, unused, unused);
    }
    if (mmap((void *)ARENA, ARENA_SIZE + sizeof(void *), PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
        err(1, "cannot map the arena");
    *(uintptr_t *)EXIT_POINTER = (uintptr_t)machine_leave;
    catch_faults();
}

static void randomise_x87(uint8_t *area)
{
    const uint16_t all_masked = 0x37f;
    memcpy(area, &all_masked, sizeof all_masked);
    area[4] = 0x0f; /* four registers are in use, so that both a push and a pop succeed */
    for (size_t i = 0; i < 8; i++) {
        long double number = (long double)(int64_t)random_word() / 0x1p50L;
        memcpy(area + X87_REGISTERS + 16 * i, &number, 10);
    }
}

void machine_randomise(struct machine *machine)
{
    const uint32_t sse_control = 0x1f80;
    memset(machine, 0, sizeof *machine);
    randomise_x87(machine->extended);
    memcpy(machine->extended + 24, &sse_control, sizeof sse_control);
    random_fill(machine->extended + XMM, LEGACY_END - XMM);
    memcpy(machine->extended + HEADER, &machine_components, sizeof machine_components);
    for (unsigned i = YMM_COMPONENT; i <= HIGH_ZMM_COMPONENT; i++)
        random_fill(machine->extended + components[i].offset, components[i].size);
    /* Small values let divisions succeed and comparisons come out equal. */
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        machine->registers[i] = random_word() >> (random_below(3) ? 0 : 62);
    machine->registers[RSP] = UNGUARDED;
    machine->flags = random_word() & (STATUS_FLAGS | DIRECTION_FLAG);
}

void machine_run(uintptr_t code, const struct machine *before, struct machine *after)
{
    machine_live = *before;
    machine_enter(code);
    *after = machine_live;
    /* Clears what processors do not save consistently: the last x87 opcode and its addresses, and the XSAVE header. */
    memset(after->extended + 6, 0, 18);
    memset(after->extended + LEGACY_END, 0, HEADER_END - LEGACY_END);
}

uint8_t *machine_vector_byte(struct machine *machine, unsigned number, unsigned byte)
{
    if (number >= 16)
        return machine->extended + components[HIGH_ZMM_COMPONENT].offset + (number - 16) * 64 + byte;
    if (byte >= 32)
        return machine->extended + components[ZMM_COMPONENT].offset + number * 32 + byte - 32;
    return machine->extended + (byte < 16 ? XMM : components[YMM_COMPONENT].offset - 16) + number * 16 + byte;
}
