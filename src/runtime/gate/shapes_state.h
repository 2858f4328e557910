/* What a call's arguments do not tell, but its sizes depend on. Each asks the kernel, so only rare calls use them. */
#ifndef ICHNAEA_RUNTIME_GATE_SHAPES_STATE_H
#define ICHNAEA_RUNTIME_GATE_SHAPES_STATE_H

#include <stdbool.h>
#include <stdint.h>

bool descriptor_is_open(int descriptor);
bool descriptor_is_writable(int descriptor);
bool descriptor_is_tcp(int descriptor);
bool descriptor_is_ipv6(int descriptor);

/* The size of the caller's table of descriptors, in words of 64, or `most` if that is less. */
uint32_t descriptor_table_words(uint32_t most);

/* 0 if there is no such set. */
uint64_t semaphore_count(int set);

bool sched_getattr_clears_room(void);

/* Both in bytes. */
uint64_t queue_message_limit(void);
uint64_t cpu_mask_size(void);

#endif
