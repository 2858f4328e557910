#include "cli/completion.h"

#include "base/text.h"
#include "record/host/proc.h"
#include "trace/store/open.h"

#include <stdio.h>

/* `ichnaea` and the command's name. */
enum { WORDS_BEFORE_OPTIONS = 2 };

/* What the words before the cursor have said. */
struct position {
    const GOptionEntry *awaited; /* the option whose value comes next, or NULL */
    bool options_ended;
    unsigned operands;
    const char *trace;
    int program; /* the index of the program's name among the words, or -1 */
};

void completion_start_words(const char *prefix)
{
    printf("words %s\n", prefix);
}

/* A name from a trace may hold anything. One that is unsafe to print is left out. */
void completion_offer(const char *word, const char *description)
{
    g_autoptr(GString) line = g_string_new(NULL);
    text_safe(line, word);
    if (word[0] == '\0' || strcmp(line->str, word) != 0) {
        return;
    }
    if (description != NULL) {
        const char *sentence_end = strstr(description, ". ");
        const size_t length = sentence_end != NULL ? (size_t)(sentence_end - description)
                                                   : strlen(description) - g_str_has_suffix(description, ".");
        text_add(line, "\t");
        text_safe_bytes(line, description, length);
    }
    puts(line->str);
}

static void offer_all(char *const *words)
{
    for (; *words != NULL; words++) {
        completion_offer(*words, NULL);
    }
}

static void offer_once(GHashTable *offered, const char *word)
{
    if (word != NULL && g_hash_table_add(offered, (char *)word)) {
        completion_offer(word, NULL);
    }
}

/* Offers the trace's names for an operand of that kind. */
static void offer_from_trace(const char *kind, const char *path)
{
    g_autofree char *expanded =
        g_str_has_prefix(path, "~/") ? g_build_filename(g_get_home_dir(), path + 1, NULL) : g_strdup(path);
    struct trace *trace = g_file_test(expanded, G_FILE_TEST_IS_REGULAR) ? trace_open_lazily(expanded, NULL) : NULL;
    if (trace == NULL) {
        return;
    }
    g_autoptr(GHashTable) offered = g_hash_table_new(g_str_hash, g_str_equal);
    const bool wants_objects = strcmp(kind, "OBJECT") == 0;
    const GPtrArray *rows = wants_objects ? trace_objects(trace) : trace_frames(trace);
    for (guint i = 0; i < rows->len; i++) {
        const struct object *object = rows->pdata[i];
        const struct frame *frame = rows->pdata[i];
        offer_once(offered, wants_objects                   ? object->name
                            : strcmp(kind, "FUNCTION") == 0 ? frame->plain_name
                                                            : frame->file);
    }
    trace_close(trace);
}

static void offer_processes(void)
{
    g_autoptr(GArray) processes = proc_processes();
    for (guint i = 0; i < processes->len; i++) {
        const pid_t pid = g_array_index(processes, pid_t, i);
        g_autofree char *number = g_strdup_printf("%d", pid);
        g_autofree char *name = proc_read(pid, "comm", NULL, NULL);
        completion_offer(number, name != NULL ? g_strchomp(name) : NULL);
    }
}

static bool reads_trace(const struct syntax *syntax)
{
    return syntax->operands != NULL && strstr(syntax->operands, "TRACE") != NULL;
}

/* The name that --help gives to a value says what can be offered for it. `value` is the end of `word`. */
static void complete_value(const struct syntax *syntax, const struct position *position, const GOptionEntry *entry,
                           const char *word, const char *value)
{
    static const char *const files[] = {"FILE", "TRACE", "GOOD", "BAD", NULL};
    static const char *const in_trace[] = {"OBJECT", "FUNCTION", "FILE:LINE", NULL};
    const char *kind = entry->arg_description;
    const char *comma = strchr(kind, ',') != NULL ? strrchr(value, ',') : NULL;
    g_autofree char *prefix = g_strndup(word, (size_t)((comma != NULL ? comma + 1 : value) - word));
    g_strdelimit(prefix, "\n", ' ');
    if (g_strv_contains(files, kind) || strcmp(kind, "DIR") == 0) {
        printf("%s %s\n", strcmp(kind, "DIR") == 0 ? "folders" : "files", prefix);
        return;
    }
    completion_start_words(prefix);
    g_auto(GStrv) choices = option_choices(entry);
    offer_all(choices);
    if (entry->flags & OPTION_FLAG_MORE_NUMBERS) {
        offer_processes();
    } else if (reads_trace(syntax) && g_strv_contains(in_trace, kind)) {
        offer_from_trace(kind, position->trace);
    }
}

static void complete_operand(const struct syntax *syntax, const struct position *position, const char *word)
{
    g_auto(GStrv) kinds = g_strsplit(syntax->operands != NULL ? syntax->operands : "", " ", -1);
    if (position->operands >= g_strv_length(kinds)) {
        completion_start_words("");
        return;
    }
    const GOptionEntry operand = {.arg_description = g_strstrip(g_strdelimit(kinds[position->operands], "[]", ' '))};
    complete_value(syntax, position, &operand, word, word);
}

/* The option that a word such as -i, -qw, --input or --input=FILE ends with, or NULL. Sets `*value` to the value that
 * the word holds, or to NULL. */
static const GOptionEntry *find_option(const struct syntax *syntax, const char *word, const char **value)
{
    const bool is_long = g_str_has_prefix(word, "--");
    const size_t length = strcspn(word, "=");
    *value = NULL;
    for (const char *letter = word + 1; *letter != '\0' && (!is_long || letter == word + 1); letter++) {
        for (guint i = 0; i < syntax->options->len; i++) {
            const GOptionEntry *entry = syntax_option(syntax, i);
            if (!option_is_listed(entry) || entry->arg == G_OPTION_ARG_NONE) {
                continue;
            }
            if (is_long && strlen(entry->long_name) + 2 == length && g_str_has_prefix(word + 2, entry->long_name)) {
                *value = word[length] == '=' ? word + length + 1 : NULL;
                return entry;
            }
            if (!is_long && entry->short_name == *letter) {
                *value = letter[1] != '\0' ? letter + 1 : NULL;
                return entry;
            }
        }
    }
    return NULL;
}

static void pass_word(const struct syntax *syntax, struct position *position, const char *word, int index)
{
    const GOptionEntry *entry = g_steal_pointer(&position->awaited);
    const char *value = word;
    if (entry == NULL && !position->options_ended && word[0] == '-') {
        position->options_ended = strcmp(word, "--") == 0;
        entry = find_option(syntax, word, &value);
        position->awaited =
            entry != NULL && value == NULL && !(entry->flags & G_OPTION_FLAG_OPTIONAL_ARG) ? entry : NULL;
    } else if (entry == NULL && syntax->runs_program) {
        /* A number is a further id after -p. */
        position->program = word[strspn(word, G_CSET_DIGITS)] != '\0' ? index : -1;
    } else if (entry == NULL) {
        position->operands++;
        position->trace = word;
    }
    if (entry != NULL && value != NULL && strcmp(entry->long_name, "input") == 0) {
        position->trace = value;
    }
}

static void offer_options(const struct syntax *syntax)
{
    completion_start_words("");
    for (guint i = 0; i < syntax->options->len; i++) {
        const GOptionEntry *entry = syntax_option(syntax, i);
        if (option_is_listed(entry)) {
            g_autofree char *name = g_strconcat("--", entry->long_name, NULL);
            completion_offer(name, entry->description);
        }
    }
}

void completion_print(const struct syntax *syntax, const char *const *words)
{
    struct position position = {.trace = TRACE_DEFAULT_NAME, .program = -1};
    int index = 0;
    for (; words[index + 1] != NULL && position.program < 0; index++) {
        pass_word(syntax, &position, words[index], index);
    }
    const char *word = words[index];
    const bool is_option = word[0] == '-' && !position.options_ended && position.program < 0;
    const char *value = NULL;
    const GOptionEntry *entry = is_option ? find_option(syntax, word, &value) : NULL;
    if (position.awaited != NULL) {
        complete_value(syntax, &position, position.awaited, word, word);
    } else if (value != NULL) {
        complete_value(syntax, &position, entry, word, value);
    } else if (is_option) {
        offer_options(syntax);
    } else if (syntax->runs_program) {
        printf("program %d\n", WORDS_BEFORE_OPTIONS + (position.program >= 0 ? position.program : index));
    } else {
        complete_operand(syntax, &position, word);
    }
}
