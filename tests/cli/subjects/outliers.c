/* Regular accesses with one value, 7777 or its like, that stands out. The argument names the scene. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define STEP __attribute__((noinline))

enum { TURNS = 2000, ODD_TURN = 1234, ODD = 7777, CELLS = 200, ODD_CELL = 57, TEXT = 1000 };
enum phase { IDLE, LOADING, FAILED, DONE };

struct pair {
    int key;
    int weight;
};

struct wide {
    int a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t;
};

struct {
    volatile long limit;
    volatile long hits;
    volatile double level;
    volatile enum phase phase;
    volatile uint8_t small;
    int cells[CELLS];
    struct pair pairs[CELLS];
    char text[TEXT];
    struct wide wide;
} state;

static void *(*volatile copy)(void *, const void *, size_t) = memcpy;

static STEP void set(long value)
{
    state.limit = value;
}

static void repeat(void)
{
    for (long i = 0; i < TURNS; i++) {
        set(i == ODD_TURN ? ODD : 10);
    }
}

static void loop(void)
{
    for (long i = 0; i < TURNS; i++) {
        set(i == ODD_TURN ? ODD : 10);
        state.hits += state.limit != 0;
    }
}

static void climb(void)
{
    for (long i = 1; i <= TURNS; i++) {
        set(i == ODD_TURN ? ODD : i);
    }
}

static void marathon(void)
{
    for (long i = 0; i < 100L * TURNS; i++) {
        set(i == 100L * ODD_TURN ? -ODD : i);
    }
}

static void leap(void)
{
    for (long i = 0; i < TURNS; i++) {
        set(ODD + i);
    }
}

static void toggle(void)
{
    for (long i = 0; i < TURNS; i++) {
        set(i == ODD_TURN ? ODD : i % 2);
    }
}

static void reals(void)
{
    for (int i = 0; i < TURNS; i++) {
        state.level = i == ODD_TURN ? NAN : 0.1 * i;
    }
}

static void phases(void)
{
    for (enum phase phase = LOADING; phase <= DONE; phase++) {
        state.phase = phase;
    }
}

static void wrap(void)
{
    for (int i = 1; i < 300; i++) {
        state.small = (uint8_t)i;
    }
}

static void steps(void)
{
    for (int i = 0; i < CELLS; i++) {
        state.cells[i] = i == ODD_CELL ? ODD : i;
    }
}

static void scan(void)
{
    long sum = 0;
    state.cells[ODD_CELL] = ODD;
    for (int i = 0; i < CELLS; i++) {
        sum += state.cells[i];
    }
    set(sum != 0);
}

static void irregular(void)
{
    for (int i = 0; i < CELLS; i++) {
        state.cells[i] = 1000 + i * i;
    }
}

static void letters(void)
{
    for (int i = 0; i < TEXT; i++) {
        ((volatile char *)state.text)[i] = i == TEXT / 2 ? '@' : 'x';
    }
}

static void copies(void)
{
    struct pair pairs[CELLS];
    char text[TEXT];
    for (int i = 0; i < CELLS; i++) {
        pairs[i] = (struct pair){i + 1, i == ODD_CELL ? ODD : 5};
    }
    memset(text, 'x', sizeof text);
    text[TEXT / 2] = '@';
    copy(state.pairs, pairs, sizeof pairs);
    set(1);
    copy(state.text, text, sizeof text);
}

static void scatter(void)
{
    for (int i = 0; i < CELLS; i++) {
        copy(&state.pairs[i].weight, &(int){i == ODD_CELL ? ODD : 5}, sizeof(int));
    }
}

static void overlap(void)
{
    for (int i = 0; i < 3; i++) {
        copy(&state.cells[i], (int[]){1, i == 1 ? ODD : 1}, 2 * sizeof(int));
    }
}

static void wide(void)
{
    const struct wide values = {3, 1, 4, 1, 5, 9, 2, 6, 5, ODD, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4};
    copy(&state.wide, &values, sizeof values);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        {"repeat", repeat},     {"loop", loop},       {"climb", climb},         {"leap", leap},
        {"toggle", toggle},     {"reals", reals},     {"phases", phases},       {"wrap", wrap},
        {"steps", steps},       {"scan", scan},       {"irregular", irregular}, {"letters", letters},
        {"copies", copies},     {"scatter", scatter}, {"overlap", overlap},     {"wide", wide},
        {"marathon", marathon},
    };
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 1;
}
