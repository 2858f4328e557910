#include "analysis/policy_names.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static bool follows_operator(const char *start, const char *at)
{
    const size_t length = strlen("operator");
    return (size_t)(at - start) >= length && strncmp(at - length, "operator", length) == 0;
}

const char *policy_name_end(const char *start)
{
    int depth = 0;
    const char *at = start;
    for (; *at != '\0' && (depth > 0 || (*at != ',' && *at != '#')); at++) {
        const size_t symbols = follows_operator(start, at) ? strspn(at, "<>=-") : 0;
        if (symbols > 0) {
            at += symbols - 1;
        } else if (strchr("<([{", *at) != NULL) {
            depth++;
        } else if (strchr(">)]}", *at) != NULL && --depth < 0) {
            return NULL;
        }
    }
    return depth == 0 ? at : NULL;
}

const char *policy_name_place_end(const char *name)
{
    const char *colon = name + strcspn(name, ":<([{ \t");
    return colon != name && colon[0] == ':' && colon[1] != ':' && colon[1] != '\0' ? colon : NULL;
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

/* The name with each pair of brackets as its opening one, and without what follows `operator`, which can be anything.
 */
static char *skeleton_of(const char *name)
{
    GString *skeleton = g_string_new(NULL);
    int depth = 0;
    for (const char *at = name; *at != '\0'; at++) {
        if (depth == 0 && follows_operator(name, at) && !g_ascii_isalnum(*at) && *at != '_') {
            break;
        }
        if (depth == 0) {
            g_string_append_c(skeleton, *at);
        }
        depth += (strchr("<([{", *at) != NULL) - (strchr(">)]}", *at) != NULL);
    }
    return g_string_free(skeleton, FALSE);
}

/* Identifiers may have letters of any script. Bytes that are not UTF-8 can be those of a symbol. */
static bool has_foreign_punctuation(const char *name)
{
    const bool is_utf8 = g_utf8_validate(name, -1, NULL);
    for (const char *at = name; is_utf8 && *at != '\0'; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        if (character >= 0x80 && !g_unichar_isalnum(character) && !g_unichar_ismark(character)) {
            return true;
        }
    }
    return false;
}

#define START "[A-Za-z_$*?\\x80-\\xff]"
#define SCOPE "(~?" START "[\\w$.@*?~\\x80-\\xff]*|[(<{])[\\w*?(<\\[]*( const| volatile| ?&&?)*"
#define NAME SCOPE "(::" SCOPE ")*( \\[)*"

static bool is_name(const char *skeleton)
{
    if (matches("^" NAME "$", skeleton)) {
        return !matches("^[(<{]$|\\.$", skeleton);
    }
    /* Only the signature of a template has a return type before the name. */
    return matches("^[\\w:<&*( ]+ " NAME "$", skeleton) && matches("<\\(|operator$", skeleton);
}

const char *policy_name_problem(const char *name)
{
    if (matches("^\\[[^,]+\\]$", name)) {
        return NULL;
    }
    g_autofree char *skeleton = skeleton_of(name);
    if (strchr("!-^~", name[0]) != NULL || matches("^(?i)(not|no|except|deny) ", name)) {
        return "tries to forbid a function, but a rule lists only those that are allowed, so leave it out";
    }
    if (matches("\\.(c|cc|cpp|cxx|h|hh|hpp|rs|so(\\.[0-9]+)*)$", name)) {
        return "is a file and not a function, so write FILE:* for all of its functions";
    }
    if (has_foreign_punctuation(skeleton)) {
        return "has a character that no name has, such as a typographic quotation mark or a no-break space";
    }
    if (is_name(skeleton)) {
        return NULL;
    }
    if (matches("[\\s;|]", skeleton)) {
        return "is not one name, and functions must be separated by ','";
    }
    return "cannot be a function's name (if it is one, put it in quotation marks)";
}
