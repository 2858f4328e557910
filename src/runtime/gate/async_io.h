/* io_uring and kernel AIO touch memory outside any system call, where the gate cannot see it. */
#ifndef ICHNAEA_RUNTIME_GATE_ASYNC_IO_H
#define ICHNAEA_RUNTIME_GATE_ASYNC_IO_H

/* Tells the user if a ring is already there. */
void async_io_object_added(void);

/* The process is known to have a ring. */
void async_io_note_ring(void);

#endif
