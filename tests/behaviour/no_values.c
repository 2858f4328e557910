/*
 * --no-values keeps who touched what, and no contents.
 *
 * record: -w secret --no-values
 * info: verified=false
 * history: none
 */
#include "expect.h"

volatile uint64_t secret[2];

int main(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    for (int i = 0; i < ROUNDS; i++) {
        secret[0] = 0x5ec2e75ec2e75ec2;
        EXPECT("write secret offset=0 size=8 old=none new=none stack=main");
        CHECK(write(ends[1], (void *)secret, 8) == 8 && read(ends[0], (void *)&secret[1], 8) == 8);
        EXPECT("read secret offset=0 size=8 value=none via=syscall:write");
        EXPECT("write secret offset=8 size=8 old=none new=none via=syscall:read");
    }
    return 0;
}
