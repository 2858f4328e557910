/* Workers keep a scoreboard in shared memory. A replacement worker takes a slot past its end, which is the quota. */
#include "workload.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SLOTS = 3, WORKERS = 4, QUOTA = 5000 };

struct scoreboard {
    long served[SLOTS];
    long quota;
};

struct scoreboard *board;

static void publish_total(long *slot, long served)
{
    *slot = served;
}

static void run_worker(long *slot)
{
    long served = 0;
    while (served < REQUESTS / WORKERS && served < board->quota) {
        process_payload(PAYLOAD_SIZE);
        served++;
    }
    publish_total(slot, served);
}

static void spawn_worker(int number)
{
#ifdef FIXED
    number %= SLOTS;
#endif
    if (fork() == 0) {
        run_worker(board->served + number);
        _exit(0);
    }
}

static int check_quota(void)
{
    return expect_equal("the quota", board->quota, QUOTA);
}

int main(void)
{
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    board->quota = QUOTA;
    for (int number = 0; number < WORKERS; number++) {
        if (number >= SLOTS) {
            wait(NULL);
        }
        spawn_worker(number);
    }
    while (wait(NULL) > 0) {
    }
    return check_quota();
}
