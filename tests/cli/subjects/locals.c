/* Each function stores values of its own to its locals, and others to whatever takes their place. */
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
#define INLINED static inline __attribute__((always_inline))

struct conn {
    int id;
    int hits;
    struct conn *peer;
};

struct wide {
    int words[10];
};

volatile int zero;
static jmp_buf back;

APART void put(volatile int *place, int value)
{
    *place = value;
    __asm__ volatile("" : : "r"(place) : "memory");
}

/* Covers the frames of the calls that have ended. */
APART void scribble(void)
{
    volatile int all[600];
    for (int i = 0; i < 600; i++) {
        all[i] = -1;
    }
    put(all, -2);
}

APART int plain(int start)
{
    int total = start + zero;
    put(&total, start + 10);
    return total;
}

APART int leaf(int start)
{
    volatile int count = start;
    count = start + 1;
    return count;
}

APART int element(int start)
{
    int cells[8];
    for (int i = 0; i < 8 + zero; i++) {
        put(&cells[i], start + i);
    }
    return zero;
}

APART int descend(int levels)
{
    int mark;
    put(&mark, levels + 1);
    if (levels > 0) {
        descend(levels - 1);
    }
    put(&mark, levels + 101);
    return mark;
}

APART int scopes(void)
{
    {
        int first[32];
        put(first, 1);
    }
    {
        int second[32];
        put(second, 2);
    }
    {
        int first[32];
        put(first, 3);
    }
    int last[32];
    put(last, 4);
    return zero;
}

APART int choose(int way)
{
    switch (way) {
    case 0: {
        int one[32];
        put(one, 5);
        break;
    }
    case 1: {
        int other[32];
        put(other, 6);
    } /* fall through */
    case 2:
        zero = 0;
        break;
    case 3:
        return puts("");
    case 4:
        return plain(0) - 10;
    case 5:
        scribble();
        break;
    default:
        break;
    }
    return zero;
}

APART int in_loop(void)
{
    for (int i = 1; i <= 3 + zero; i++) {
        int step;
        put(&step, i);
    }
    return zero;
}

INLINED int helper(int value)
{
    int kept[4];
    put(kept, value);
    return kept[0];
}

APART int hosts(void)
{
    return helper(7) + helper(8);
}

APART int aligned(int value)
{
    _Alignas(64) int block[16];
    put(block, value);
    return block[0];
}

APART int aligned_and_growing(int value)
{
    _Alignas(64) int block[16];
    put(alloca(16 + (size_t)zero), -3);
    put(block, value);
    return block[0];
}

APART int large(int value)
{
    int pages[9000];
    put(pages, value);
    return pages[0];
}

APART int wrapped(int value)
{
    if (value == 0) {
        return 0;
    }
    int late;
    put(&late, value);
    return late;
}

__attribute__((cold)) APART void rarely(int *place)
{
    put(place, 12);
}

APART int with_cold(int value)
{
    int state;
    put(&state, 11);
    if (value != 0) {
        rarely(&state);
        put(&state, 13);
    }
    return state;
}

APART int stacked(int a, int b, int c, int d, int e, int f, struct wide passed)
{
    put(&passed.words[2], a + b + c + d + e + f);
    return passed.words[2];
}

APART int pushes(void)
{
    int before;
    put(&before, 14);
    stacked(1, 2, 3, 4, 5, 6, (struct wide){{zero}});
    put(&before, 15);
    return before;
}

APART int variable(int length)
{
    int run[length];
    put(&run[1], length);
    return run[1];
}

APART void tail(void)
{
    {
        int gone;
        put(&gone, 16);
    }
    scribble();
}

APART void jumps(void)
{
    int left;
    put(&left, 17);
    longjmp(back, 1);
}

APART void on_signal(int number)
{
    int seen;
    put(&seen, number);
}

APART int forks(void)
{
    int copy;
    put(&copy, 18);
    if (fork() == 0) {
        put(&copy, 19);
        _exit(0);
    }
    wait(NULL);
    put(&copy, 20);
    return copy;
}

APART void serve(struct conn *conn)
{
    put(&conn->hits, conn->hits + 1);
    if (conn->peer != NULL) {
        put(&conn->peer->id, 21);
    }
}

APART void serve_seventh(long a, long b, long c, long d, long e, long f, struct conn *conn)
{
    put(&conn->id, (int)(a + b + c + d + e + f));
}

INLINED void touch(struct conn *conn)
{
    put(&conn->id, 23);
}

APART void serve_in_frame(void)
{
    struct conn near = {0};
    serve(&near);
}

APART void aim(struct conn **pointer, struct conn *target)
{
    *pointer = target;
    __asm__ volatile("" : : "r"(pointer) : "memory");
}

APART void arguments(void)
{
    struct conn *conns[2] = {calloc(1, sizeof **conns), calloc(1, sizeof **conns)};
    serve(conns[0]);
    serve(conns[1]);
    conns[0]->peer = conns[1];
    serve(conns[0]);
    put(&conns[0]->hits, 9);
    serve_seventh(zero, 1, 2, 3, 4, 12, conns[0]);
    touch(conns[0]);
    free(conns[0]);
    free(conns[1]);
    serve_in_frame();
}

APART void follows(void)
{
    static struct conn targets[2];
    struct conn *cursor;
    aim(&cursor, &targets[0]);
    put(&targets[0].hits, 24);
    aim(&cursor, &targets[1]);
    put(&targets[0].hits, -4);
    put(&targets[1].hits, 25);
}

APART void *work(void *shared)
{
    int own;
    put(&own, 26);
    put(shared, 27);
    return NULL;
}

APART void shares(void)
{
    int shared = zero;
    pthread_t thread;
    pthread_create(&thread, NULL, work, &shared);
    pthread_join(thread, NULL);
}

APART int in_registers(int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++) {
        sum += i * zero;
    }
    return sum;
}

APART int fetch(int value)
{
    zero = 0;
    return value + zero;
}

/* Has more values alive across its calls than there are registers. */
#define NINE(each) each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7) each(8)
APART void spills(void)
{
#define FETCH_EARLY(n) const int early##n = fetch(40 + (n));
#define FETCH_LATE(n) const int late##n = fetch(50 + (n));
#define USE_EARLY(n) fetch(early##n);
#define USE_LATE(n) fetch(late##n);
    NINE(FETCH_EARLY)
    NINE(USE_EARLY)
    NINE(FETCH_LATE)
    NINE(USE_LATE)
}

/* gcc makes a clone of this for its one constant argument. */
static __attribute__((noinline)) void cloned(int value, struct conn *conn)
{
    int inside;
    put(&inside, value);
    put(&conn->id, inside + 1);
}

#define THEN_SCRIBBLE(call) ((void)(call), scribble())

int main(void)
{
    THEN_SCRIBBLE(plain(1 + zero));
    THEN_SCRIBBLE(plain(2 + zero));
    THEN_SCRIBBLE(leaf(3 + zero));
    THEN_SCRIBBLE(element(30 + zero));
    THEN_SCRIBBLE(descend(2 + zero));
    THEN_SCRIBBLE(scopes());
    for (int way = 0; way < 3 + zero; way++) {
        THEN_SCRIBBLE(choose(way));
    }
    THEN_SCRIBBLE(in_loop());
    THEN_SCRIBBLE(hosts());
    THEN_SCRIBBLE(aligned(9 + zero));
    THEN_SCRIBBLE(aligned_and_growing(10 + zero));
    THEN_SCRIBBLE(large(31 + zero));
    THEN_SCRIBBLE(wrapped(zero) + wrapped(32 + zero));
    THEN_SCRIBBLE(with_cold(1 + zero));
    THEN_SCRIBBLE(pushes());
    THEN_SCRIBBLE(variable(33 + zero));
    THEN_SCRIBBLE(tail());
    if (setjmp(back) == 0) {
        jumps();
    }
    scribble();
    signal(SIGUSR1, on_signal);
    THEN_SCRIBBLE(raise(SIGUSR1));
    THEN_SCRIBBLE(forks());
    THEN_SCRIBBLE(arguments());
    THEN_SCRIBBLE(follows());
    THEN_SCRIBBLE(shares());
    THEN_SCRIBBLE(spills());
    struct conn *conn = calloc(1, sizeof *conn);
    THEN_SCRIBBLE(cloned(34, conn));
    free(conn);
    return in_registers(5 + zero);
}
