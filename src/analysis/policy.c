#include "analysis/policy.h"

#include "analysis/policy_names.h"
#include "base/text.h"
#include "base/wildcard.h"

#include <string.h>

#define UTF8_BOM "\xef\xbb\xbf"

/* The unread rest of one line. */
struct line {
    const char *at;
    unsigned number;
    GError **error;
};

static bool reject(const struct line *line, const char *problem)
{
    g_set_error(line->error, G_MARKUP_ERROR, G_MARKUP_ERROR_PARSE,
                "line %u: %s; a rule looks like `write config.timeout: load_config, reload_*`", line->number, problem);
    return false;
}

static void skip_space(struct line *line)
{
    while (g_ascii_isspace(*line->at)) {
        line->at++;
    }
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

static bool at_end(const char *at)
{
    return *at == '\0' || *at == '#';
}

static bool read_quoted(struct line *line, GString *name)
{
    const char quote = *line->at;
    const char *at = line->at + 1;
    for (; *at != quote; at++) {
        if (*at == '\0') {
            return reject(line, "a quotation mark is never closed");
        }
        if (*at != '\\') {
            g_string_append_c(name, *at);
        } else if (at[1] == '\\' || is_quote(at[1])) {
            g_string_append_c(name, *++at);
        } else if (at[1] == 'x' && g_ascii_isxdigit(at[2]) && g_ascii_isxdigit(at[3]) &&
                   strncmp(at + 2, "00", 2) != 0) {
            g_string_append_c(name, (char)(g_ascii_xdigit_value(at[2]) << 4 | g_ascii_xdigit_value(at[3])));
            at += 3;
        } else {
            return reject(line, "the only escapes are \\\\, \\\", \\' and \\x01 to \\xff");
        }
    }
    line->at = at + 1;
    skip_space(line);
    return true;
}

/* Names hold colons too (`ns::count`, `parser.c:depth`), so prefer one that a space follows, and else the last. */
static const char *find_separator(const char *text)
{
    const char *last = NULL;
    for (const char *at = text; !at_end(at) && (last == NULL || !is_quote(*at)); at++) {
        if (at[0] == ':' && at[1] == ':') {
            at++;
        } else if (at[0] == ':') {
            last = at;
            if (g_ascii_isspace(at[1])) {
                break;
            }
        }
    }
    return last;
}

/* Compilers compose a letter and its accent into one character, but some editors save them as two. NULL if the text is
 * not UTF-8. */
static char *compose(const char *text)
{
    return g_utf8_validate(text, -1, NULL) ? g_utf8_normalize(text, -1, G_NORMALIZE_NFC) : NULL;
}

static void take_trimmed(struct line *line, const char *end, GString *name)
{
    size_t length = (size_t)(end - line->at);
    while (length > 0 && g_ascii_isspace(line->at[length - 1])) {
        length--;
    }
    g_autofree char *typed = g_strndup(line->at, length);
    g_autofree char *composed = compose(typed);
    g_string_append(name, composed != NULL ? composed : typed);
    line->at = end;
}

static bool read_target(struct line *line, GString *target)
{
    const bool quoted = is_quote(*line->at);
    if (quoted && !read_quoted(line, target)) {
        return false;
    }
    const char *separator = find_separator(line->at);
    if (separator == NULL) {
        return reject(line, "there is no ':' after the object");
    }
    take_trimmed(line, separator, target);
    line->at++;
    return quoted || target->len > 0 || reject(line, "there is no object before the ':'");
}

static void pattern_destroy(void *data)
{
    struct policy_pattern *pattern = data;
    g_free(pattern->place);
    g_free(pattern->name);
    g_free(pattern);
}

static bool is_word(const char *at, const char *word)
{
    return g_ascii_strncasecmp(at, word, strlen(word)) == 0 && g_ascii_isspace(at[strlen(word)]);
}

/* Alone, `under` is a function's name like any other. */
static bool read_under(struct line *line)
{
    struct line rest = *line;
    if (!is_word(rest.at, "under")) {
        return false;
    }
    rest.at += strlen("under");
    skip_space(&rest);
    const bool is_keyword = !at_end(rest.at) && *rest.at != ',';
    line->at = is_keyword ? rest.at : line->at;
    return is_keyword;
}

static bool read_bare_function(struct line *line, struct policy_pattern *pattern)
{
    const char *end = policy_name_end(line->at);
    if (end == NULL) {
        return reject(line, "the brackets in a function's name do not pair (put such a name in quotation marks)");
    }
    g_autoptr(GString) word = g_string_new(NULL);
    take_trimmed(line, end, word);
    if (word->len == 0) {
        return reject(line, "a function is missing before a ','");
    }
    const char *colon = policy_name_place_end(word->str);
    const char *name = colon != NULL ? colon + 1 : word->str;
    name += g_str_has_prefix(name, "::") && name[2] != '\0' ? 2 : 0;
    const char *problem = policy_name_problem(word->str[0] == '!' ? word->str : name);
    if (problem != NULL) {
        g_autofree char *sentence = g_strdup_printf("'%s' %s", word->str, problem);
        return reject(line, sentence);
    }
    pattern->place = colon != NULL ? g_strndup(word->str, (size_t)(colon - word->str)) : NULL;
    pattern->name = g_strdup(name);
    pattern->is_literal = false;
    return true;
}

static bool read_function(struct line *line, struct policy_rule *rule)
{
    struct policy_pattern *pattern = g_new(struct policy_pattern, 1);
    *pattern = (struct policy_pattern){.is_literal = true, .under = read_under(line)};
    g_ptr_array_add(rule->patterns, pattern);
    if (!is_quote(*line->at)) {
        return read_bare_function(line, pattern);
    }
    GString *name = g_string_new(NULL);
    const bool closed = read_quoted(line, name);
    pattern->name = g_string_free(name, FALSE);
    return closed;
}

static bool read_functions(struct line *line, struct policy_rule *rule)
{
    for (skip_space(line); !at_end(line->at); skip_space(line)) {
        if (!read_function(line, rule)) {
            return false;
        }
        if (*line->at == ',') {
            line->at++;
        } else if (!at_end(line->at)) {
            return reject(line, "a ',' is missing after a quoted function");
        }
    }
    return true;
}

static bool read_access(struct line *line, enum policy_access *access)
{
    for (*access = POLICY_READ; *access < POLICY_ACCESS_COUNT; (*access)++) {
        const char *word = policy_access_name(*access);
        if (is_word(line->at, word)) {
            line->at += strlen(word);
            skip_space(line);
            return true;
        }
    }
    return reject(line, "it does not start with `read` or `write` and an object");
}

static void rule_destroy(void *data)
{
    struct policy_rule *rule = data;
    g_free(rule->target);
    g_ptr_array_unref(rule->patterns);
    g_free(rule);
}

static struct policy_rule *rule_for(GPtrArray *rules, enum policy_access access, const char *target, unsigned line)
{
    for (unsigned i = 0; i < rules->len; i++) {
        struct policy_rule *rule = rules->pdata[i];
        if (rule->access == access && strcmp(rule->target, target) == 0) {
            return rule;
        }
    }
    struct policy_rule *rule = g_new(struct policy_rule, 1);
    *rule = (struct policy_rule){
        .line = line,
        .access = access,
        .target = g_strdup(target),
        .patterns = g_ptr_array_new_with_free_func(pattern_destroy),
    };
    g_ptr_array_add(rules, rule);
    return rule;
}

static bool read_line(struct line *line, GPtrArray *rules)
{
    /* Files joined with cat have a byte order mark on any line. */
    if (g_str_has_prefix(line->at, UTF8_BOM)) {
        line->at += strlen(UTF8_BOM);
    }
    skip_space(line);
    if (at_end(line->at)) {
        return true;
    }
    enum policy_access access = POLICY_READ;
    g_autoptr(GString) target = g_string_new(NULL);
    return read_access(line, &access) && read_target(line, target) &&
           read_functions(line, rule_for(rules, access, target->str, line->number));
}

static GPtrArray *parse_lines(const char *text, size_t size, GError **error)
{
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(rule_destroy);
    struct line line = {.number = 1, .error = error};
    for (size_t start = 0; start < size; line.number++) {
        size_t end = start;
        while (end < size && text[end] != '\n' && text[end] != '\r') {
            end++;
        }
        g_autofree char *copy = g_strndup(text + start, end - start);
        line.at = copy;
        if (strlen(copy) != end - start) {
            reject(&line, "it holds a NUL byte, so this is not a text file");
            return NULL;
        }
        if (!read_line(&line, rules)) {
            return NULL;
        }
        start = end + (end + 1 < size && text[end] == '\r' && text[end + 1] == '\n' ? 2 : 1);
    }
    return g_steal_pointer(&rules);
}

GPtrArray *policy_parse(const char *text, size_t size, GError **error)
{
    g_autofree char *converted = NULL;
    if (size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0)) {
        size_t converted_size = 0;
        converted = g_convert(text, (gssize)size, "UTF-8", "UTF-16", NULL, &converted_size, NULL);
        if (converted != NULL) {
            return parse_lines(converted, converted_size, error);
        }
    }
    return parse_lines(text, size, error);
}

bool policy_pattern_names(const struct policy_pattern *pattern, const char *function)
{
    return pattern->is_literal ? strcmp(pattern->name, function) == 0 : wildcard_matches(pattern->name, function);
}

const char *policy_access_name(enum policy_access access)
{
    return access == POLICY_READ ? "read" : "write";
}

static bool is_plain(const char *name, const char *punctuation)
{
    g_autofree char *composed = compose(name);
    if (g_strcmp0(composed, name) != 0) {
        return false;
    }
    for (const char *at = name; *at != '\0'; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        if (!g_unichar_isalnum(character) && !g_unichar_ismark(character) && strchr(punctuation, *at) == NULL) {
            return false;
        }
    }
    return name[0] != '\0' && !g_str_has_suffix(name, ":");
}

static void append_name(GString *out, const char *name, bool bare)
{
    if (bare) {
        g_string_append(out, name);
        return;
    }
    g_autoptr(GString) escaped = g_string_new(name);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\"", "\\\"", 0);
    text_safe(g_string_append_c(out, '"'), escaped->str);
    g_string_append_c(out, '"');
}

void policy_append_target(GString *out, const char *target)
{
    append_name(out, target, is_plain(target, "_.:*->[]/+"));
}

void policy_append_function(GString *out, const char *function)
{
    append_name(out, function, is_plain(function, "_.:~$@") && policy_name_problem(function) == NULL);
}
