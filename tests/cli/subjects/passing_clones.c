/* Functions whose interface the optimiser changes. Each argument is named after its value. */
#include <stdio.h>

#define LOCAL static __attribute__((noinline))

struct box {
    long padding[4];
    int content;
};

volatile int sink;
volatile int five = 5;
volatile int seven = 7;

LOCAL int t_unused(int is_3, int is_5, int is_7)
{
    (void)is_3;
    return sink = is_5 * is_7;
}

LOCAL int t_constant(int is_9, int is_5, double is_7)
{
    for (int i = 0; i < is_9; i++) {
        sink = is_5 + (int)is_7;
    }
    return 5 * is_5 + 10;
}

LOCAL int t_reads_one(const struct box *box, int is_7)
{
    return box->content * is_7;
}

LOCAL int t_ignored(int is_5, int is_7)
{
    for (int i = 0; i < is_5; i++) {
        sink = is_7 + i;
    }
    return is_5 * is_7;
}

LOCAL int t_always(int is_7)
{
    sink = is_7 + 1;
    return 35;
}

int t_exported(int is_3, int is_7);
__attribute__((noinline)) int t_exported(int is_3, int is_7)
{
    (void)is_3;
    return sink = 5 * is_7;
}

__attribute__((ms_abi, noinline)) int t_windows(int is_5, int is_7);
__attribute__((ms_abi, noinline)) int t_windows(int is_5, int is_7)
{
    return is_5 * is_7;
}

int main(void)
{
    for (int i = 0; i < seven - five; i++) {
        const struct box box = {.content = five};
        sink = t_unused(five - 2, five, seven) + t_constant(9, five, seven) + t_reads_one(&box, seven);
        t_ignored(5, seven);
        sink = t_always(seven) + t_exported(five - 2, seven) + t_windows(five, seven);
    }
    return 0;
}
