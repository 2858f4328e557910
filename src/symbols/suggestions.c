#include "symbols/suggestions.h"

#include "symbols/names.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_COMPARED 96U
#define SHORTEST_FRAGMENT 4U
#define MOST_EDITS 3U

void suggestions_init(struct suggestions *suggestions, const char *typed)
{
    g_auto(GStrv) literal_parts = g_strsplit_set(name_last_part(typed), "*?", -1);
    g_autofree char *literal = g_strjoinv("", literal_parts);
    *suggestions = (struct suggestions){.typed = g_ascii_strdown(literal, -1)};
}

void suggestions_deinit(struct suggestions *suggestions)
{
    for (unsigned i = 0; i < suggestions->count; i++) {
        g_free(suggestions->names[i]);
    }
    g_free(suggestions->typed);
    *suggestions = (struct suggestions){0};
}

/* Insertions, deletions, substitutions and swaps of neighbours. `typed` is in lower case. */
static unsigned count_edits(const char *typed, size_t typed_length, const char *name, size_t name_length)
{
    unsigned rows[3][LONGEST_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= typed_length; i++) {
        unsigned *row = rows[i % 3];
        const unsigned *above = rows[(i + 2) % 3];
        const unsigned *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= name_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = (unsigned)(i + j);
                continue;
            }
            const char letter = g_ascii_tolower(name[j - 1]);
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + (typed[i - 1] != letter));
            if (i > 1 && j > 1 && typed[i - 2] == letter && typed[i - 1] == g_ascii_tolower(name[j - 2])) {
                row[j] = MIN(row[j], two_above[j - 2] + 1);
            }
        }
    }
    return rows[typed_length % 3][name_length];
}

static unsigned distance(const char *typed, const char *name)
{
    const size_t typed_length = strlen(typed);
    const size_t name_length = strlen(name);
    const size_t allowed = CLAMP(typed_length / 3, 1, MOST_EDITS);
    if (MAX(typed_length, name_length) > LONGEST_COMPARED) {
        return UINT_MAX;
    }
    if (name_length <= typed_length + allowed && typed_length <= name_length + allowed) {
        const unsigned edits = count_edits(typed, typed_length, name, name_length);
        if (edits <= allowed) {
            return edits;
        }
    }
    const bool contains = typed_length >= SHORTEST_FRAGMENT && strcasestr(name, typed) != NULL;
    const bool begins = name_length >= SHORTEST_FRAGMENT && g_ascii_strncasecmp(typed, name, name_length) == 0;
    return contains || begins ? MOST_EDITS + (unsigned)labs((long)name_length - (long)typed_length) : UINT_MAX;
}

void suggestions_offer(struct suggestions *suggestions, const char *name)
{
    suggestions_offer_as(suggestions, name, name);
}

void suggestions_offer_as(struct suggestions *suggestions, const char *name, const char *shown)
{
    const unsigned measured = distance(suggestions->typed, name_last_part(name));
    unsigned place = 0;
    for (; place < suggestions->count && suggestions->distances[place] <= measured; place++) {
        if (strcmp(suggestions->names[place], shown) == 0) {
            return;
        }
    }
    if (measured == UINT_MAX || place == SUGGESTIONS_MAX) {
        return;
    }
    if (suggestions->count == SUGGESTIONS_MAX) {
        g_free(suggestions->names[--suggestions->count]);
    }
    for (unsigned i = suggestions->count++; i > place; i--) {
        suggestions->names[i] = suggestions->names[i - 1];
        suggestions->distances[i] = suggestions->distances[i - 1];
    }
    suggestions->names[place] = g_strdup(shown);
    suggestions->distances[place] = measured;
}

void suggestions_append(const struct suggestions *suggestions, GString *out)
{
    for (unsigned i = 0; i < suggestions->count; i++) {
        const bool last = i + 1 == suggestions->count;
        const char *separator = last ? " or " : ", ";
        g_string_append_printf(out, "%s'%s'%s", i == 0 ? "; did you mean " : separator, suggestions->names[i],
                               last ? "?" : "");
    }
}

void name_list_append(GString *out, const GPtrArray *names, unsigned limit)
{
    for (guint i = 0; i < MIN(names->len, limit); i++) {
        g_string_append_printf(out, "%s%s", i == 0 ? "" : ", ", (const char *)names->pdata[i]);
    }
    if (names->len > limit) {
        g_string_append_printf(out, " and %u more", names->len - limit);
    }
}
