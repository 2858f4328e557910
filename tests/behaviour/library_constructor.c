/*
 * Accesses from a library's constructor and destructor are recorded.
 *
 * record: -w alpha_state
 * link: alpha
 */
#include "expect.h"

void library_set(int value);

int main(void)
{
    EXPECT("write alpha_state old=0 new=1 stack=alpha_start module=libalpha.so");
    library_set(5);
    EXPECT("write alpha_state new=5 stack=library_set,main");
    EXPECT("write alpha_state new=-1 stack=alpha_end");
    return 0;
}
