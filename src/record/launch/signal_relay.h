/*
 * Passes the signals that are meant for the program on to it, and to the daemons that it left, exactly once.
 *
 * A signal sent to the whole process group, as by Ctrl-C, has reached the program already. Nothing in the signal says
 * how it was addressed, so an idle process in the same group serves as a witness: it gets only those sent to the group.
 */
#ifndef ICHNAEA_RECORD_LAUNCH_SIGNAL_RELAY_H
#define ICHNAEA_RECORD_LAUNCH_SIGNAL_RELAY_H

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

struct signal_relay {
    pid_t witness;
    int witness_socket;
    int termination_signal; /* the last signal that asked the run to end, or 0 */
    GHashTable *signalled;  /* the children that have received `termination_signal` */
};

/* The signals to relay, which the caller blocks and waits for. */
void signal_relay_signals(sigset_t *signals);

void signal_relay_init(struct signal_relay *relay);
void signal_relay_deinit(struct signal_relay *relay);

/* `program` is 0 once it has ended. */
void signal_relay_pass(struct signal_relay *relay, const siginfo_t *signal, pid_t program);

/* Sends the termination signal to children that were adopted after it came. */
void signal_relay_catch_up(struct signal_relay *relay);

#endif
