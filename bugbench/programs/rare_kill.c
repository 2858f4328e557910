/*
 * One job in a long run is cancelled just as it ends, and its slot is released twice. The free list becomes a cycle,
 * and the health check answers that with SIGKILL, as a supervisor would.
 */
#include "workload.h"

#include <signal.h>

enum { SLOTS = 64, NONE = -1, JOBS = 250000, TRIGGER = 200123 };

int free_head = NONE;
static int next_free[SLOTS];

static int slot_take(void)
{
    const int slot = free_head;
    free_head = next_free[slot];
    return slot;
}

static void slot_release(int slot)
{
    next_free[slot] = free_head;
    free_head = slot;
}

/* Returns the slot that the job still holds. */
static int cancel_job(int slot)
{
    slot_release(slot);
#ifdef FIXED
    slot = NONE;
#endif
    return slot;
}

static void run_job(bool cancelled)
{
    int slot = slot_take();
    process_payload(PAYLOAD_SIZE / 32);
    if (cancelled) {
        slot = cancel_job(slot);
    }
    if (slot != NONE) {
        slot_release(slot);
    }
}

static int check_health(void)
{
    int length = 0;
    for (int slot = free_head; slot != NONE; slot = next_free[slot]) {
        if (++length > SLOTS) {
            raise(SIGKILL);
        }
    }
    return length;
}

int main(void)
{
    for (int slot = 0; slot < SLOTS; slot++) {
        slot_release(slot);
    }
    for (int job = 1; job <= JOBS; job++) {
        run_job(job == TRIGGER);
        if (job % 250 == 0) {
            check_health();
        }
    }
    return expect_equal("the number of free slots", check_health(), SLOTS);
}
