/*
 * With --alloc, --type or a pointer, only their blocks are watched. Other objects are recorded as ever.
 *
 * record: --misuse --alloc chosen --type ticket.price -w '*cursor' -w counter
 * compile: -fno-builtin -w
 * info: verified=false
 * history: none
 * varies: values
 * glibc: musl's malloc unmaps or checks what this program misuses, so it crashes natively
 */
#include "misuse.h"

struct ticket {
    long number;
    char seat[28];
    int price;
};

int counter;
char *volatile cursor;

static OPAQUE char *chosen(size_t size)
{
    return malloc(size);
}

static OPAQUE struct ticket *issue(void)
{
    struct ticket *ticket = malloc(sizeof *ticket);
    ticket->number = 1;
    return ticket;
}

static void misuse(char *block, const char *name)
{
    used(block, 30);
    release(block);
    poke(block + 20, 2);
    if (name != NULL)
        EXPECT("write %s freed=true offset=20", name);
}

int main(void)
{
    ALLOW("access cursor");
    for (int i = 0; i < ROUNDS; i++) {
        misuse(make(30), NULL);
        misuse(chosen(30), "chosen");
        misuse((char *)issue(), "ticket.price");
        char *pointed_at = make(30);
        cursor = pointed_at;
        cursor = NULL;
        misuse(pointed_at, "?cursor");
        poke_word((char *)&counter, 5);
        EXPECT("write counter new=5");
    }
    return 0;
}
