/* Stores values that are easily misread. */
#include <ichnaea.h>
#include <math.h>
#include <stdint.h>
#include <uchar.h>

volatile int mode;
volatile char letter;
volatile signed char small;
volatile char32_t wide;
volatile uint64_t mask;
volatile unsigned __int128 huge;
volatile float single;
volatile double energy;
volatile long double extended;
volatile struct {
    _Atomic double only[1];
} wrapped;
volatile struct {
    unsigned low : 3;
    int high : 9;
} bits;
volatile int cells[16];

uint64_t complement(uint64_t value);
__attribute__((noinline)) uint64_t complement(uint64_t value)
{
    return ~value;
}

int main(int argc, char **argv)
{
    mode = 644, mode = 0644, mode = -8, mode = 5, mode = INT32_MIN;
    letter = '\n', letter = '\'', letter = (char)0xff, letter = '=', letter = 0;
    small = -128;
    wide = 0xe9;
    mask = UINT64_MAX, mask = complement(1), mask = complement(3), mask = INT64_MAX, mask = (uint64_t)INT64_MAX + 1;
    huge = 1, huge = (unsigned __int128)1 << 64 | 1;
    single = 0.1F, single = -NAN, single = 8, single = 10;
    energy = NAN, energy = -nan("7"), energy = INFINITY, energy = -INFINITY, energy = -0.0, energy = 0.0;
    energy = 0.1, energy = 0.1F, energy = 12, energy = 0x1p-1074;
    extended = 0.1L, extended = 0.1, extended = -NAN, extended = 1e400L, extended = 1;
    wrapped.only[0] = 1;
    bits.high = -3, bits.low = 7;
    cells[8] = 8, cells[10] = 10;
    for (int i = 1; i < argc; i++) {
        ichnaea_mark(argv[i]);
    }
    return 0;
}
