/* Lines of a source file, as people type them in filters. */
#ifndef ICHNAEA_TRACE_MODEL_SOURCE_LINES_H
#define ICHNAEA_TRACE_MODEL_SOURCE_LINES_H

#include "trace/model/entities.h"

struct source_lines {
    char *file; /* the last parts of a path, or a glob for them */
    uint32_t first;
    uint32_t last; /* inclusive */
};

/* Reads FILE, FILE:LINE or FILE:FIRST-LAST. A column after the line, as compilers print it, is ignored. */
bool source_lines_parse(struct source_lines *lines, const char *text);
/* Takes a struct source_lines, as a GArray's clear function must. */
void source_lines_deinit(void *lines);

bool frame_is_in_file(const struct frame *frame, const char *file);
bool frame_is_in_lines(const struct frame *frame, const struct source_lines *lines);

#endif
