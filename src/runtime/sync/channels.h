/* Descriptors through which threads and processes wake one another: pipes, sockets, eventfd and signalfd. */
#ifndef ICHNAEA_RUNTIME_SYNC_CHANNELS_H
#define ICHNAEA_RUNTIME_SYNC_CHANNELS_H

#include "runtime/sync/keys.h"

enum direction { SENDING, RECEIVING };

struct channel {
    struct sync_operand operand; /* its primitive is PRIMITIVE_NONE for any other file */
    bool is_network;
};

/* What is sent at one end has the key of what is received at the other. */
struct channel channel_of(const struct thread *thread, uint32_t descriptor, enum direction direction);

/* The key of a socket that listens at the address, which is in the program's memory. */
uint64_t channel_key_of_listener(uintptr_t address, uint32_t length);

/* Call when the descriptors in the range may have come to mean something else. */
void channels_forget(uint32_t first, uint32_t last);

static inline uint64_t key_of_signals(void)
{
    return key_hashed(PRIMITIVE_SIGNAL, 0, 0);
}

#endif
