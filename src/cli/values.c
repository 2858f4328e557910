#include "cli/values.h"

#include "base/duration.h"

#include <string.h>

bool value_parse_duration(const char *option, const char *text, int64_t *microseconds, GError **error)
{
    *microseconds = duration_parse(text);
    return *microseconds != 0 ||
           fail_with(error, "--%s takes a time such as 500ms, 2m or 1h30m, or a number of seconds above 0, not '%s'",
                     option, text);
}

bool value_parse_ids(const char *option, const char *noun, const char *text, GArray *ids, GError **error)
{
    const guint before = ids->len;
    g_auto(GStrv) words = g_strsplit_set(text, ", \t\r\n", -1);
    for (char **word = words; *word != NULL; word++) {
        guint64 id = 0;
        if (g_ascii_string_to_unsigned(*word, 10, 1, G_MAXINT32, &id, NULL)) {
            g_array_append_vals(ids, &(uint32_t){(uint32_t)id}, 1);
        } else if (g_ascii_isalpha(**word) && strcmp(noun, "process") == 0) {
            return fail_with(error, "--%s takes process ids, not '%s'; `pidof` gives the ids of a running program",
                             option, *word);
        } else if (**word != '\0') {
            return fail_with(error, "--%s takes %s ids, such as 4321 or 4321,4322, not '%s'", option, noun, *word);
        }
    }
    return ids->len != before ||
           fail_with(error, "--%s was given no %s id; if a command such as `pidof` was to supply it, that found none",
                     option, noun);
}

bool value_check_output(const char *option, const char *text, GError **error)
{
    return (text[0] != '\0' && strcmp(text, "-") != 0) ||
           fail_with(error, "--%s takes a file's name, because a trace cannot be written to a stream", option);
}

bool value_check_folder(const char *option, const char *text, GError **error)
{
    return g_file_test(text, G_FILE_TEST_IS_DIR) || fail_with(error, "--%s: '%s' is not a folder", option, text);
}
