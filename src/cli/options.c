#include "cli/options.h"

#include "base/error.h"
#include "base/output.h"
#include "cli/command.h"
#include "cli/completion.h"
#include "cli/help.h"
#include "symbols/suggestions.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What getopt_long returns for an operand, and for the first option if that has no letter. */
enum { OPERAND_CODE = 1, FIRST_LONG_CODE = 256 };

void options_warn_of_repeat(GHashTable *given, const struct option_use *use)
{
    const char *earlier = g_hash_table_lookup(given, use->name);
    g_hash_table_insert(given, (char *)use->name, (char *)use->value);
    if (earlier != NULL && !use->is_compatible && strcmp(earlier, use->value) != 0) {
        complain("warning: --%s takes one value, so '%s' replaces '%s'%s", use->name, use->value, earlier,
                 use->advice != NULL ? use->advice : "");
    }
}

static int code_of(const struct syntax *syntax, guint index)
{
    while (!option_is_listed(syntax_option(syntax, index))) {
        index--;
    }
    const char letter = syntax_option(syntax, index)->short_name;
    return letter != 0 ? letter : FIRST_LONG_CODE + (int)index;
}

static const GOptionEntry *option_with(const struct syntax *syntax, int code)
{
    for (guint i = 0; i < syntax->options->len; i++) {
        if (option_is_listed(syntax_option(syntax, i)) && code_of(syntax, i) == code) {
            return syntax_option(syntax, i);
        }
    }
    return NULL;
}

/* Makes the tables that getopt_long takes. */
static void list_options(const struct syntax *syntax, GArray *names, GString *letters)
{
    text_add(letters, syntax->runs_program ? "+" : "-");
    for (guint i = 0; i < syntax->options->len; i++) {
        const GOptionEntry *entry = syntax_option(syntax, i);
        const int has_value = entry->flags & G_OPTION_FLAG_OPTIONAL_ARG ? optional_argument
                              : entry->arg != G_OPTION_ARG_NONE         ? required_argument
                                                                        : no_argument;
        if (entry->long_name != NULL) {
            g_array_append_vals(names, (&(struct option){entry->long_name, has_value, NULL, code_of(syntax, i)}), 1);
        }
        if (entry->short_name != 0) {
            g_string_append_printf(letters, "%c%s", entry->short_name, has_value != no_argument ? ":" : "");
        }
    }
}

static bool refuse_name(const struct syntax *syntax, const char *word, GError **error)
{
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    g_autoptr(GPtrArray) longer = g_ptr_array_new_with_free_func(g_free);
    struct suggestions suggestions;
    suggestions_init(&suggestions, name + strspn(name, "-"));
    for (guint i = 0; i < syntax->options->len; i++) {
        const GOptionEntry *entry = syntax_option(syntax, i);
        if (!option_is_listed(entry)) {
            continue;
        }
        g_autofree char *shown = g_strconcat("--", entry->long_name, NULL);
        if (strlen(name) > strlen("-x")) {
            suggestions_offer_as(&suggestions, entry->long_name, shown);
        }
        if (g_str_has_prefix(shown, name)) {
            g_ptr_array_add(longer, g_steal_pointer(&shown));
        }
    }
    g_autoptr(GString) advice = g_string_new(longer->len > 1 ? "; it is the start of " : NULL);
    if (longer->len > 1) {
        name_list_append(advice, longer, longer->len);
    } else {
        suggestions_append(&suggestions, advice);
    }
    if (advice->len == 0) {
        g_string_printf(advice, "; `ichnaea %s --help` lists the options", syntax->command);
    }
    suggestions_deinit(&suggestions);
    return fail_with(error, "%s has no option '%s'%s", syntax->command, name, advice->str);
}

/* Explains what getopt_long refused in `word`. */
static bool refuse_word(const struct syntax *syntax, const char *word, GError **error)
{
    const GOptionEntry *entry = option_with(syntax, optopt);
    if (entry == NULL) {
        return refuse_name(syntax, word, error);
    }
    if (entry->arg == G_OPTION_ARG_NONE) {
        return fail_with(error, "--%s takes no value, so give it alone or leave it out", entry->long_name);
    }
    return fail_with(error, "--%s takes %s, but nothing follows it; `ichnaea %s --help` has examples", entry->long_name,
                     entry->arg_description, syntax->command);
}

static bool is_number_list(const char *word)
{
    return word != NULL && g_ascii_isdigit(word[0]) && word[strspn(word, G_CSET_DIGITS ", \t\n")] == '\0';
}

/* Handles the option that getopt_long has just returned, and takes the further words that belong to it. */
static bool visit_option(const GOptionEntry *entry, char **argv, option_handler *handle, void *context, GError **error)
{
    const char *value = optarg;
    if (value == NULL && entry->flags & G_OPTION_FLAG_OPTIONAL_ARG && argv[optind] != NULL) {
        g_auto(GStrv) choices = option_choices(entry);
        value = g_strv_contains((const char *const *)choices, argv[optind]) ? argv[optind++] : NULL;
    }
    bool handled = handle(context, entry, value, error);
    while (handled && entry->flags & OPTION_FLAG_MORE_NUMBERS && is_number_list(argv[optind])) {
        handled = handle(context, entry, argv[optind++], error);
    }
    return handled;
}

bool options_visit(const struct syntax *syntax, int argc, char **argv, option_handler *handle, void *context,
                   GPtrArray *operands, GError **error)
{
    if (argc > 2 && strcmp(argv[1], COMPLETION_FLAG) == 0) {
        completion_print(syntax, (const char *const *)argv + 2);
        exit(EXIT_FINE);
    }
    g_autoptr(GArray) names = g_array_new(TRUE, FALSE, sizeof(struct option));
    g_autoptr(GString) letters = g_string_new(NULL);
    list_options(syntax, names, letters);
    opterr = 0;
    optind = 0;
    for (int code = 0, word = 1; (code = getopt_long(argc, argv, letters->str, (void *)names->data, NULL)) != -1;
         word = optind) {
        if (code == 'h' || (code == '?' && optopt == '?')) {
            exit(help_print(syntax, STDOUT_FILENO) ? EXIT_FINE : EXIT_ERROR);
        }
        const GOptionEntry *entry = option_with(syntax, code);
        if (code == OPERAND_CODE) {
            g_ptr_array_add(operands, optarg);
        } else if (entry == NULL) {
            return refuse_word(syntax, argv[word], error);
        } else if (!visit_option(entry, argv, handle, context, error)) {
            return false;
        }
    }
    for (int i = optind; i < argc; i++) {
        g_ptr_array_add(operands, argv[i]);
    }
    return true;
}

static void append_to_list(GStrv *list, const char *value)
{
    const guint length = *list != NULL ? g_strv_length(*list) : 0;
    *list = g_renew(char *, *list, length + 2);
    (*list)[length] = g_strdup(value);
    (*list)[length + 1] = NULL;
}

static bool store(void *given, const GOptionEntry *entry, const char *value, GError **error)
{
    if (entry->arg == G_OPTION_ARG_NONE) {
        *(gboolean *)entry->arg_data = TRUE;
        return true;
    }
    if (entry->arg == G_OPTION_ARG_CALLBACK) {
        return ((GOptionArgFunc)entry->arg_data)(entry->long_name, value, NULL, error);
    }
    if (value[0] == '\0') {
        return fail_with(error, "--%s was given an empty %s", entry->long_name, entry->arg_description);
    }
    if (entry->arg == G_OPTION_ARG_FILENAME_ARRAY) {
        append_to_list(entry->arg_data, value);
        return true;
    }
    g_assert(entry->arg == G_OPTION_ARG_FILENAME);
    char **text = entry->arg_data;
    g_free(*text);
    *text = g_strdup(value);
    options_warn_of_repeat(given, &(struct option_use){.name = entry->long_name, .value = value});
    return true;
}

bool options_parse(const struct syntax *syntax, int argc, char **argv, GPtrArray *operands, GError **error)
{
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    return options_visit(syntax, argc, argv, store, given, operands, error);
}

/* The last one counts, so that a command line can override an alias. */
static gboolean choose_colour(const char *name, const char *value, void *unused, GError **error)
{
    (void)unused;
    static const char *const words[] = {[COLOUR_AUTO] = "auto", [COLOUR_ALWAYS] = "always", [COLOUR_NEVER] = "never"};
    for (enum colour_choice choice = 0; choice < G_N_ELEMENTS(words); choice++) {
        if (g_ascii_strcasecmp(value != NULL ? value : "always", words[choice]) == 0) {
            colour_choose(choice);
            return TRUE;
        }
    }
    return fail_with(error, "--%s takes auto, always or never, not '%s'", name, value);
}

const GOptionEntry colour_options[] = {
    {"color", 0, G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, (void *)choose_colour,
     "Say when to use colour: one of always, never or auto. The default is auto, which colours the text on a terminal "
     "unless NO_COLOR is set.",
     "WHEN"},
    {"colour", 0, G_OPTION_FLAG_OPTIONAL_ARG | G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_CALLBACK, NULL, NULL, NULL},
    G_OPTION_ENTRY_NULL,
};
