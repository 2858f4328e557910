/* What the functions of format/sync_functions.def do. */
#ifndef ICHNAEA_RUNTIME_SYNC_ROLES_H
#define ICHNAEA_RUNTIME_SYNC_ROLES_H

#include <stdbool.h>
#include <stdint.h>

/* The first argument is the operand, and a result of 0 is success. */
enum role {
    ROLE_LOCK,
    ROLE_SURE_LOCK, /* it has no result */
    ROLE_TEST_LOCK, /* a result of 0 is failure */
    ROLE_READ_LOCK,
    ROLE_UNLOCK,
    ROLE_WAIT, /* the second argument is a mutex */
    ROLE_RELEASE,
    ROLE_ACQUIRE,
    ROLE_RESET,
    ROLE_BARRIER,
    ROLE_ONCE,    /* the second argument is a routine */
    ROLE_ROUTINE, /* such a routine. Its end is the release, since other threads go on before pthread_once returns */
    ROLE_BEGIN_STATIC,
    ROLE_END_STATIC,
    ROLE_JOIN,
    ROLE_SYSCALL,

    /* The rest are those of openmp.c, and have no operand. */
    ROLE_PARALLEL, /* a team runs the first argument, a body, and passes it the second */
    ROLE_BODY,
    ROLE_SPAWN, /* some thread will run the first argument, a task */
    ROLE_SPAWN_AND_WAIT,
    ROLE_TASK,
    ROLE_TASK_WAIT,
    ROLE_TEAM_BARRIER,
    ROLE_TEAM_RELEASE,
    ROLE_TEAM_ACQUIRE,
    ROLE_BEGIN_CRITICAL,
    ROLE_END_CRITICAL,
    ROLE_BEGIN_ATOMIC,
    ROLE_END_ATOMIC,
};

/* Values of point.sync for the program's own functions. The rows of the table follow. */
enum { NO_FUNCTION, ONCE_ROUTINE, TEAM_BODY, TASK_BODY, FIRST_ROW };

/* Sets the point on one of those, or tells the user that it cannot. The guard is open. */
void sync_function_follow(uintptr_t address, uint8_t function);

#endif
