/* Finds the program that a command names, and refuses one into which the runtime cannot be loaded. */
#ifndef ICHNAEA_RECORD_HOST_PROGRAM_H
#define ICHNAEA_RECORD_HOST_PROGRAM_H

#include "base/error.h"
#include "kernel/executable.h"

/* The failures that a shell would also have, and that have exit statuses of their own. */
#define PROGRAM_ERROR g_quark_from_static_string("ichnaea-program")
enum program_error { PROGRAM_ERROR_CANNOT_RUN, PROGRAM_ERROR_NOT_FOUND };

struct program {
    char *path;       /* what to execute */
    char *image;      /* the ELF file that will run: `path`, or a script's interpreter; NULL if it cannot be known */
    bool needs_shell; /* a script without a #! line */
    bool needs_injection; /* no preload would be obeyed */
};

bool program_init(struct program *program, const char *name, GError **error);
void program_deinit(struct program *program);

/* Refuses the file at `path`, with the cause and a remedy, if its examination has found an obstacle. */
bool program_check_obstacle(const char *path, struct executable executable, GError **error);

/* The error for an exec that failed with `cause`. Returns false. */
bool program_exec_failed(const struct program *program, const char *name, int cause, GError **error);

#endif
