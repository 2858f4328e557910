/*
 * Completion for every shell. The scripts in packaging/ run `ichnaea --complete WORD...` with the words of the line
 * after `ichnaea`, unquoted, of which the last is the one being typed. The first line of the answer is one of:
 *
 *   words PREFIX     each further line is a candidate, and perhaps a tab and its description
 *   files PREFIX     the shell completes a file's name
 *   folders PREFIX   the shell completes a folder's name
 *   program N        all after the first N words of the line is another command, which the shell completes
 *
 * PREFIX is the start of the last word that is not part of what is completed, such as `--input=`. It may be empty.
 */
#ifndef ICHNAEA_CLI_COMPLETION_H
#define ICHNAEA_CLI_COMPLETION_H

#include "cli/syntax.h"

#define COMPLETION_FLAG "--complete"

/* Prints the answer for the words after the command's name, of which there is at least one. */
void completion_print(const struct syntax *syntax, const char *const *words);

/* For an answer that is made elsewhere: its first line, and each candidate. `description` may be NULL. */
void completion_start_words(const char *prefix);
void completion_offer(const char *word, const char *description);

#endif
