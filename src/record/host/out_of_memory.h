/* When an allocation fails, GLib aborts, libdw exits, and other code may crash. Under a memory limit the recorder
 * turns each of those into a message and its own exit status. */
#ifndef ICHNAEA_RECORD_HOST_OUT_OF_MEMORY_H
#define ICHNAEA_RECORD_HOST_OUT_OF_MEMORY_H

/* Cleans up without allocating. Returns a line that tells the user what became of the trace, or NULL. */
typedef const char *out_of_memory_handler(void *data);

/* Both do nothing unless memory is limited. */
void out_of_memory_watch(out_of_memory_handler *handler, void *data);
void out_of_memory_end_watch(void);

#endif
