/*
 * Locked operations and xchg are atomic updates. A compare-and-exchange that fails writes back what it found.
 *
 * record: -w word -w pair
 * compile: -mcx16
 */
#include "expect.h"

long word;
unsigned __int128 pair;

int main(void)
{
    for (long i = 0; i < ROUNDS; i++) {
        __atomic_exchange_n(&word, 10, __ATOMIC_SEQ_CST);
        EXPECT("update word new=10 atomic=true");
        CHECK(__atomic_fetch_add(&word, 5, __ATOMIC_SEQ_CST) == 10);
        EXPECT("update word old=10 new=15 atomic=true");
        CHECK(__sync_val_compare_and_swap(&word, 15, 20) == 15);
        EXPECT("update word old=15 new=20 atomic=true");
        CHECK(__sync_val_compare_and_swap(&word, 15, 30) == 20);
        EXPECT("update word old=20 new=20 atomic=true");
        __asm__ volatile("addq $1, %0" : "+m"(word) : : "cc");
        EXPECT("update word old=20 new=21 atomic=none loaded=none");

        CHECK(__sync_bool_compare_and_swap(&pair, (unsigned __int128)i << 64, (unsigned __int128)(i + 1) << 64));
        EXPECT("update pair size=16 new=0x%lx0000000000000000 atomic=true", i + 1);
        CHECK(!__sync_bool_compare_and_swap(&pair, 1, 2));
        EXPECT("update pair size=16 new=0x%lx0000000000000000 atomic=true", i + 1);
    }
    return 0;
}
