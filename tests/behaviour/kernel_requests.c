/*
 * ioctl, by a legacy number or an encoded size, and futex words.
 *
 * record: -w word
 * varies: values
 */
#include "expect.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/ioctl.h>

int word;

int main(void)
{
    int ends[2];
    int terminal = open("/dev/ptmx", O_RDWR | O_NOCTTY);
    skip_unless(terminal >= 0, "no pseudo-terminals");
    CHECK(pipe(ends) == 0 && write(ends[1], "abc", 3) == 3);
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(ioctl(terminal, TIOCGPTN, &word) == 0);
        EXPECT("write word size=4 via=syscall:ioctl");
        CHECK(ioctl(ends[0], FIONREAD, &word) == 0);
        EXPECT("write word new=3 via=syscall:ioctl");
        CHECK(ioctl(terminal, TIOCSPTLCK, &word) == 0);
        EXPECT("read word value=3 via=syscall:ioctl");

        CHECK(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL) == -1 && errno == EAGAIN);
        EXPECT("read word value=3 via=syscall:futex");
        CHECK(syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1) == 0);
        CHECK(syscall(SYS_futex, ends, FUTEX_WAKE_OP_PRIVATE, 1, 1, &word, FUTEX_OP(FUTEX_OP_ADD, 2, 0, 0)) == 0);
        EXPECT("update word old=3 new=5 atomic=true via=syscall:futex");
    }
    return 0;
}
