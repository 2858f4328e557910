/* USDT notes written out by hand, so that each form of argument is certain to occur. */
#define NOTE(site, semaphore, name, arguments)                                                                         \
    ".pushsection .note.stapsdt,\"\",@note\n"                                                                          \
    ".balign 4\n.4byte 8, 3f-2f, 3\n.asciz \"stapsdt\"\n"                                                              \
    "2: .8byte " site ", probe_base + " BASE_SHIFT ", " semaphore "\n"                                                 \
    ".asciz \"shop\", \"" name "\", \"" arguments "\"\n"                                                               \
    "3: .balign 4\n.popsection\n"

/* As if the file had been moved after linking. */
#define BASE_SHIFT "4096"
#define PROBE(name, arguments) "1: nop\n" NOTE("1b + " BASE_SHIFT, "0", name, arguments)

__asm__(".pushsection .stapsdt.base,\"a\",@progbits\nprobe_base: .space 1\n.popsection");

volatile unsigned short guarded_semaphore;
long table[3] = {100, -200, 300};

int main(void)
{
    __asm__ volatile(PROBE("registers", "-4@%%eax 1@%%ah 8@%%rcx -1@%%cl")::"a"(-0x1234), "c"(0x1ff));
    __asm__ volatile(PROBE("constants", "-4@$-5 8@$0x10")::);
    __asm__ volatile(PROBE("in__memory", "-8@8(%%rdx) 8@(%%rdx,%%rcx,8) 8@table(%%rip) -8@8+table(%%rip)")::"d"(table),
                     "c"(2L)
                     : "memory");
    if (guarded_semaphore != 0) {
        __asm__ volatile("1: nop\n" NOTE("1b + " BASE_SHIFT, "guarded_semaphore + " BASE_SHIFT, "guarded", "")::);
    }
#ifdef MALFORMED
    __asm__ volatile(NOTE("table + " BASE_SHIFT, "0", "misplaced", "")::);
    __asm__ volatile(PROBE("garbled", "4@%%nonsense 4@$7")::);
#endif
    return 0;
}
