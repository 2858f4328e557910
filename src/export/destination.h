/* The file that an export goes to. It appears whole, with mode 0600, or not at all. One may be open at a time. */
#ifndef ICHNAEA_EXPORT_DESTINATION_H
#define ICHNAEA_EXPORT_DESTINATION_H

#include <glib.h>
#include <stdbool.h>

struct destination {
    int descriptor;
    char *path;
    char *temporary; /* the file being written; NULL for standard output, a pipe or a device, which take it directly */
};

/* "-" is standard output. Refuses any name for the file `input`. */
bool destination_open(struct destination *destination, const char *path, const char *input, GError **error);
bool destination_commit(struct destination *destination, GError **error);
/* Call this in every case. It removes the temporary file unless that was committed. */
void destination_close(struct destination *destination);

#endif
