/*
 * Stack, string, save-area and plain operands work across both edges of a page that other threads are using.
 *
 * record: --depth 1
 * needs: xsave
 * varies: count
 */
#include "company.h"

enum { SAVE_AREA = 576, SAVED_XMM0 = 160, SSE_STATE = 2 };

static char *page;

static OPAQUE void use_stack(char *top, long value)
{
    long popped = 0;
    char *stack = top;
    __asm__ volatile("xchg %1, %%rsp\n"
                     "push %2\n"
                     "call 2f\n"
                     "jmp 3f\n"
                     "2: enter $16, $0\n"
                     "leave\n"
                     "ret\n"
                     "3: pop %0\n"
                     "xchg %1, %%rsp"
                     : "=&a"(popped), "+c"(stack)
                     : "d"(value)
                     : "memory");
    CHECK(popped == value && stack == top);
    for (int slot = 1; slot <= 3; slot++)
        expect_at_edge("write", page, top - 8L * slot, 8, "stack=use_stack");
    for (int slot = 3; slot >= 1; slot--)
        expect_at_edge("read", page, top - 8L * slot, 8, "stack=use_stack");
}

static OPAQUE void use_strings(char *place, char filler)
{
    static const char text[] = "0123456789abcdefghijklmn";
    const long size = sizeof text - 1;
    char *to = place;
    long count = size;
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(filler) : "memory");
    CHECK(to == place + size && count == 0);
    expect_at_edge("write", page, place, size, "stack=use_strings");

    const char *from = text + size - 8;
    to = place + size - 8;
    count = size / 8;
    __asm__ volatile("std\nrep movsq\ncld" : "+S"(from), "+D"(to), "+c"(count) : : "memory");
    CHECK(to == place - 8 && holds(place, text, size));
    expect_at_edge("write", page, place, size, "stack=use_strings");

    to = place;
    count = 100;
    __asm__ volatile("repne scasb" : "+D"(to), "+c"(count) : "a"('n') : "memory", "cc");
    CHECK(to == place + size && count == 100 - size);
    expect_at_edge("read", page, place, size, "stack=use_strings");
}

static OPAQUE void use_plainly(char *place, long value)
{
    long found = 0;
    __asm__ volatile("mov %2, (%1)\nadd %2, (%1)\nmov (%1), %0"
                     : "=r"(found)
                     : "r"(place), "r"(value)
                     : "memory", "cc");
    CHECK(found == 2 * value);
    expect_at_edge("write", page, place, 8, "stack=use_plainly");
    expect_at_edge("update", page, place, 8, "stack=use_plainly");
    expect_at_edge("read", page, place, 8, "stack=use_plainly");
}

static OPAQUE void save_and_restore(char *area, long value)
{
    static const char zeros[SAVE_AREA];
    long restored = 0;
    copy_aside(area, zeros, SAVE_AREA);
    __asm__ volatile("movq %2, %%xmm0\nxsave (%1)\npxor %%xmm0, %%xmm0\nxrstor (%1)\nmovq %%xmm0, %0"
                     : "=r"(restored)
                     : "r"(area), "r"(value), "a"(SSE_STATE), "d"(0)
                     : "memory", "xmm0");
    CHECK(restored == value && holds(area + SAVED_XMM0, &value, sizeof value));
}

int main(void)
{
    page = company_start_between_edges();
    for (long i = 1; i <= ROUNDS; i++) {
        const long value = i * 0x0101010101010101;
        char *const edges[] = {page, page + EDGE_SIZE / 2, page + PAGE};
        for (size_t j = 0; j < LENGTH(edges); j++) {
            use_stack(edges[j] + 2 * i + 1, value);
            use_strings(edges[j] - i, (char)i);
            use_plainly(edges[j] - 1 - i % 7, value);
        }
        save_and_restore(page - 192, value);
        save_and_restore(page + PAGE - 192, value);
        company_await();
    }
    company_stop();
    ALLOW("access stack=copy_aside");
    EXPECT_SOME("write|update head stack=save_and_restore");
    EXPECT_SOME("write|update tail stack=save_and_restore");
    EXPECT_SOME("read head stack=save_and_restore");
    EXPECT_SOME("read tail stack=save_and_restore");
    return 0;
}
