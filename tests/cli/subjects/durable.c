/* Stores into a record, writes it to the file that it is given and syncs that. With a count, it then makes that many
 * cheap system calls while its parent is stopped. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

volatile char record[16];

int main(int argc, char **argv)
{
    const int file = open(argv[1], O_WRONLY | O_CREAT, 0600);
    record[0] = 'x';
    if (write(file, (const char *)record, sizeof record) < 0 || fsync(file) != 0) {
        return 1;
    }
    if (argc > 2 && kill(getppid(), SIGSTOP) == 0) {
        for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
            getpgrp();
        }
        kill(getppid(), SIGCONT);
    }
    return 0;
}
