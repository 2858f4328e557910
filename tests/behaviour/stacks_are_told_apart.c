/*
 * Hundreds of deep stacks that end at the same instruction and stack pointer are each recognised when they come again:
 * with and without frame pointers, and also while their page is guarded.
 *
 * record: -w counter --depth 200
 */
#include "expect.h"

#include <alloca.h>

enum { LEVELS = 7, PATHS = 1 << LEVELS, PADDING = 100, PASSES = 4 };

volatile int counter;

static volatile size_t frame_bytes = 16;
static const char *names[LEVELS];
static int path;

static void go_on(int level);

static OPAQUE void left(int level)
{
    names[level] = "left";
    go_on(level + 1);
    __asm__ volatile("");
}

static OPAQUE void right(int level)
{
    names[level] = "right";
    go_on(level + 1);
    __asm__ volatile("nop");
}

static OPAQUE void store(int padding)
{
    if (padding > 1)
        store(padding - 1);
    else
        counter = path;
    __asm__ volatile("");
}

static OPAQUE void go_on(int level)
{
    /* A frame of variable size is found by its frame pointer. */
    __asm__ volatile("" : : "r"(alloca(frame_bytes)));
    if (level == LEVELS)
        store(PADDING);
    else
        ((path >> level & 1) != 0 ? left : right)(level);
    __asm__ volatile("");
}

static void expect_path(void)
{
    char stack[2048] = "";
    char *end = stack;
    for (int i = 0; i < PADDING; i++)
        end = stpcpy(end, "store,");
    for (int level = LEVELS; level-- > 0;)
        end = stpcpy(stpcpy(stpcpy(end, "go_on,"), names[level]), ",");
    EXPECT("write counter new=%d stack=%sgo_on,main", path, stack);
}

int main(void)
{
    long beside = 0;
    for (int pass = 0; pass < PASSES; pass++) {
        if (pass == 2)
            watch(&beside, sizeof beside, "beside");
        if (pass == 3)
            CHECK(ichnaea_unregister_object(&beside) == 0);
        for (int i = 0; i < PATHS; i++) {
            path = (i * (2 * pass + 1) + pass) % PATHS;
            go_on(0);
            expect_path();
        }
    }
    return 0;
}
