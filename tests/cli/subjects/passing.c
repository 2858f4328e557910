/* Each way in which the System V ABI passes a value. For each call it prints what the log should say. */
#include "passing.h"

#include <complex.h>
#include <stdarg.h>

typedef float four_floats __attribute__((vector_size(16)));
typedef int two_ints __attribute__((vector_size(8)));

struct pair {
    int x, y;
};
struct longs {
    long a, b;
};
struct mixed {
    double weight;
    int count;
};
struct floats {
    float a, b, c;
};
struct shared_word {
    float ratio;
    char tag[4];
};
struct big {
    long a, b, c;
};
struct huge {
    long cells[20];
};
struct __attribute__((packed)) squeezed {
    char tag;
    int value;
};
struct bits {
    unsigned low : 3;
    int high : 5;
    float ratio;
};
struct aligned {
    _Alignas(16) long a;
};
struct extended {
    long double value;
};
union either {
    double real;
    int whole;
};
typedef union {
    const int *whole;
    const float *real;
} any_pointer __attribute__((transparent_union));
enum colour { RED, GREEN };

TRACED double t_floats(float a, int b, double c, signed char d)
{
    return a + (float)b + c + d;
}

TRACED long t_many(int a, int b, int c, int d, int e, int f, short g, long h)
{
    return a + b + c + d + e + f + g + h;
}

TRACED float t_many_floats(double a, double b, double c, double d, double e, double f, double g, double h, float i,
                           int j)
{
    return (float)(a + b + c + d + e + f + g + h + i + j);
}

TRACED struct pair t_pair(struct pair p, int after)
{
    return (struct pair){p.y + after, p.x};
}

TRACED struct longs t_no_room(int a, int b, int c, int d, int e, struct longs s, int last)
{
    return (struct longs){a + b + c + d + e + s.a, s.b + last};
}

TRACED struct mixed t_mixed(struct mixed m, int after, double more)
{
    return (struct mixed){m.weight + more, m.count + after};
}

TRACED struct floats t_three(struct floats f, struct shared_word w, float after)
{
    return (struct floats){f.c + w.ratio, f.b + (float)w.tag[2], f.a + after};
}

TRACED struct big t_big(int before, struct big b, int after)
{
    return (struct big){b.a + before, b.b, b.c + after};
}

TRACED struct huge t_huge(struct huge h, struct big b, int after)
{
    h.cells[0] += after + b.a;
    return h;
}

TRACED struct squeezed t_packed(struct squeezed s, int after)
{
    return (struct squeezed){s.tag, s.value + after};
}

TRACED enum colour t_odd(struct bits b, struct aligned a, union either e, any_pointer p, _Bool after)
{
    return b.high + a.a + e.whole + (p.whole == NULL) + after != 0 ? GREEN : RED;
}

TRACED __int128 t_wide(int before, __int128 w, int after)
{
    return -w - before - after;
}

TRACED long double t_extended(struct big first, long double v, int after, struct extended e)
{
    return v + after + e.value + first.a;
}

TRACED double complex t_complex(float complex a, double complex b, double after)
{
    return a + b + after;
}

TRACED long double complex t_long_complex(long double complex z, int after)
{
    return z + after;
}

TRACED four_floats t_vectors(four_floats v, two_ints w, double after)
{
    return v + (float)(after + w[1]);
}

TRACED unsigned long t_variadic(double scale, int count, ...)
{
    va_list rest;
    va_start(rest, count);
    const int first = va_arg(rest, int);
    va_end(rest);
    return -(unsigned long)(first * scale);
}

TRACED void t_nothing(void)
{
    __asm__ volatile("" ::: "memory");
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        CASE(t_floats(0.1F, -2, 2.5, -4), "t_floats(a=0.1, b=-2, c=2.5, d=-4) = -3.399999976158142*");
        CASE(t_many(1, 2, 3, 4, 5, 6, -7, 8), "t_many(a=1, b=2, c=3, d=4, e=5, f=6, g=-7, h=8) = 22");
        CASE(t_many_floats(1, 2, 3, 4, 5, 6, 7, 8, 9.5F, 10),
             "t_many_floats(a=1.0, b=2.0, c=3.0, d=4.0, e=5.0, f=6.0, g=7.0, h=8.0, i=9.5, j=10) = 55.5");
        CASE(t_pair((struct pair){1, -2}, 3), "t_pair(p={x=1, y=-2}, after=3) = {x=1, y=1}");
        CASE(t_no_room(1, 2, 3, 4, 5, (struct longs){6, 7}, 8),
             "t_no_room(a=1, b=2, c=3, d=4, e=5, s={a=6, b=7}, last=8) = {a=21, b=15}");
        CASE(t_mixed((struct mixed){1.5, 2}, 3, 4),
             "t_mixed(m={weight=1.5, count=2}, after=3, more=4.0) = {weight=5.5, count=5}");
        CASE(t_three((struct floats){1, 2, 3}, (struct shared_word){4, "ab"}, 5),
             "t_three(f={a=1.0, b=2.0, c=3.0}, w={ratio=4.0, tag=\"ab\"}, after=5.0) = {a=7.0, b=2.0, c=6.0}");
        CASE(t_big(1, (struct big){2, 3, 4}, 5), "t_big(before=1, b={a=2, b=3, c=4}, after=5) = {a=3, b=3, c=9}");
        CASE(t_huge((struct huge){{1}}, (struct big){2, 3, 4}, 5),
             "t_huge(h={...}, b={a=2, b=3, c=4}, after=5) = {...}");
        CASE(t_packed((struct squeezed){1, 2}, 3), "t_packed(s={tag=1, value=2}, after=3) = {tag=1, value=5}");
        CASE(t_odd((struct bits){1, -2, 3}, (struct aligned){4}, (union either){.real = 5}, (const int *)NULL, 1),
             "t_odd(b={low=1, high=-2, ratio=3.0}, a={a=4}, e={real=5.0}, p=*, after=true) = GREEN");
        CASE(t_wide(1, (__int128)1 << 100, 2),
             "t_wide(before=1, w=1267650600228229401496703205376, after=2) = -1267650600228229401496703205379");
        CASE(t_extended((struct big){1, 2, 3}, 1e400L, 2, (struct extended){0.1L}),
             "t_extended(first={a=1, b=2, c=3}, v=1e+400, after=2, e={value=0.1}) = 1e+400");
        CASE(t_complex(1 + 2 * I, 3 + 4 * I, 5), "t_complex(a={1.0, 2.0}, b={3.0, 4.0}, after=5.0) = {9.0, 6.0}");
        CASE(t_long_complex(1 + 2 * I, 3), "t_long_complex(z={1.0, 2.0}, after=3) = {4.0, 2.0}");
        CASE(t_vectors((four_floats){1, 2, 3, 4}, (two_ints){5, 6}, 7),
             "t_vectors(v={1.0, 2.0, 3.0, 4.0}, w={5, 6}, after=7.0) = {14.0, 15.0, 16.0, 17.0}");
        CASE(t_variadic(2, 2, 1, 30),
             "t_variadic(scale=2.0, count=2, ..., rsi=1, rdx=30, rcx=*, r8=*, r9=*) = 18446744073709551614");
        t_nothing();
        puts("t_nothing()");
    }
    return 0;
}
