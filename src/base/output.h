/* Buffered output for people and for pipes: colour, the pager, and messages on standard error. */
#ifndef ICHNAEA_BASE_OUTPUT_H
#define ICHNAEA_BASE_OUTPUT_H

#include "base/text.h"

#include <stdio.h>

enum colour { COLOUR_NONE, COLOUR_BOLD, COLOUR_DIM, COLOUR_RED, COLOUR_GREEN, COLOUR_YELLOW, COLOUR_BLUE, COLOUR_CYAN };

enum colour_choice { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER };

void colour_choose(enum colour_choice choice);
/* Obeys colour_choose. Under COLOUR_AUTO, it is true on a terminal, unless NO_COLOR is set or TERM is dumb. */
bool colour_suits(int descriptor);
/* Switches colour if `enabled`. COLOUR_NONE switches back. */
void colour_set(GString *out, bool enabled, enum colour colour);
/* text_safe, in a colour. */
void colour_text(GString *out, bool enabled, enum colour colour, const char *text);

struct output {
    GString *text; /* append here, and call output_drain now and then */
    bool colour;
    int descriptor;
    int failure; /* the errno that ended writing, or 0 */
    GPid pager;
};

/* Standard output. If `paged` and it is a terminal: through $ICHNAEA_PAGER, $PAGER or less. */
void output_init(struct output *output, bool paged);
/* A descriptor that stays the caller's. */
void output_init_descriptor(struct output *output, int descriptor);

/* Writes if enough text is buffered, and keeps the last byte so that json_separate still sees it. False once the pipe
 * is closed or writing has failed: stop producing. */
bool output_drain(struct output *output);
bool output_flush(struct output *output);
/* Flushes, and waits for the pager. A closed pipe is no error. */
bool output_finish(struct output *output, GError **error);

/* "ichnaea: MESSAGE\n" on standard error, with each line made safe. */
void complain(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
