/* An aborted session leaves its idle timer running. When it fires, the block belongs to the operator's session. */
#include "workload.h"

#include <stdlib.h>

enum { TIMERS = 8, TRIGGER = 1300 };

struct session {
    long user;
    long timer;
    long expired;
};

struct session *timers[TIMERS];
struct session *console;

static struct session *session_open(long user)
{
    struct session *session = malloc(sizeof *session);
    *session = (struct session){.user = user};
    return session;
}

static void timer_start(struct session *session, long now)
{
    session->timer = (now + TIMERS - 1) % TIMERS;
    timers[session->timer] = session;
}

static void session_close(struct session *session)
{
    timers[session->timer] = NULL;
    free(session);
}

static void session_abort(struct session *session)
{
#ifdef FIXED
    timers[session->timer] = NULL;
#endif
    free(session);
}

static void run_timers(long now)
{
    struct session *idle = timers[now % TIMERS];
    timers[now % TIMERS] = NULL;
    if (idle != NULL) {
        idle->expired = 1;
    }
}

static void serve(long now)
{
    struct session *session = session_open(now);
    timer_start(session, now);
    process_payload(PAYLOAD_SIZE);
    if (now == TRIGGER) {
        session_abort(session);
    } else {
        session_close(session);
    }
}

static int check_console(void)
{
    return expect_equal("the console's expired flag", console->expired, 0);
}

int main(void)
{
    for (long now = 0; now < REQUESTS; now++) {
        run_timers(now);
        serve(now);
        if (now == TRIGGER) {
            console = session_open(0);
        }
    }
    return check_console();
}
