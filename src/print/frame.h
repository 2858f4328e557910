/* Where an event came from: its frames, and the system call that made it. */
#ifndef ICHNAEA_PRINT_FRAME_H
#define ICHNAEA_PRINT_FRAME_H

#include "trace/model/event.h"

/* "set_name demo.c:12", "set_name (demo)" or "demo+0x11a9"; safe for a terminal. */
void frame_append_text(GString *out, const struct frame *frame);
void frame_append_json(GString *out, const struct frame *frame);

/* Appends the frame's function, file, line, module and offset to an open JSON object. */
void frame_append_json_members(GString *out, const struct frame *frame);

/* "cpu" or "syscall:NAME". */
void via_append_text(GString *out, uint16_t via);

#endif
