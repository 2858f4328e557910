#include "trace/model/source_lines.h"

#include "base/wildcard.h"

#include <string.h>

static bool parse_line(const GMatchInfo *match, const char *group, uint32_t *line)
{
    g_autofree char *digits = g_match_info_fetch_named(match, group);
    guint64 number = *line;
    const bool parsed =
        digits == NULL || digits[0] == '\0' || g_ascii_string_to_unsigned(digits, 10, 1, UINT32_MAX, &number, NULL);
    *line = (uint32_t)number;
    return parsed;
}

bool source_lines_parse(struct source_lines *lines, const char *text)
{
    g_autoptr(GRegex) form = g_regex_new("^\\s*(\\.\\.?/)*(?!\\d+$)(?<file>[^:]*[^:\\s])\\s*"
                                         "(:\\s*(?<first>\\d+)((-|\\.\\.)(?<last>\\d+)|:\\d+)?:?)?\\s*$",
                                         G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    *lines = (struct source_lines){0};
    if (!g_regex_match(form, text, 0, &match) || !parse_line(match, "first", &lines->first)) {
        return false;
    }
    lines->last = lines->first != 0 ? lines->first : UINT32_MAX;
    if (!parse_line(match, "last", &lines->last) || lines->last < lines->first) {
        return false;
    }
    lines->file = g_match_info_fetch_named(match, "file");
    return true;
}

void source_lines_deinit(void *lines)
{
    g_free(((struct source_lines *)lines)->file);
}

/* Whether the pattern matches all of the path, or all that follows one of its slashes. */
static bool matches_end(const char *pattern, const char *path)
{
    while (!wildcard_matches(pattern, path)) {
        path = strchr(path, '/');
        if (path++ == NULL) {
            return false;
        }
    }
    return true;
}

bool frame_is_in_file(const struct frame *frame, const char *file)
{
    if (frame->file == NULL || strchr(file, '/') == NULL) {
        return frame->file != NULL && wildcard_matches(file, frame->file);
    }
    /* The debug info may give a path such as /src/build/../lib/a.c, or one that is relative to an unknown folder. */
    g_autofree char *path = g_canonicalize_filename(frame->path, "/");
    return matches_end(file, path) || (!g_path_is_absolute(frame->path) && matches_end(path + 1, file));
}

bool frame_is_in_lines(const struct frame *frame, const struct source_lines *lines)
{
    return frame->line >= lines->first && frame->line <= lines->last && frame_is_in_file(frame, lines->file);
}
