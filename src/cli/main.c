#include "base/output.h"
#include "cli/command.h"
#include "cli/completion.h"
#include "cli/help.h"
#include "symbols/suggestions.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The linker defines these around the section that REGISTER_COMMAND fills. */
extern const struct command *const commands_start[] __asm__("__start_ichnaea_commands") __attribute__((weak));
extern const struct command *const commands_end[] __asm__("__stop_ichnaea_commands") __attribute__((weak));

static const struct command *ranked_after(const struct command *previous)
{
    const struct command *next = NULL;
    for (const struct command *const *command = commands_start; command != commands_end; command++) {
        const int rank = (*command)->rank;
        if ((previous == NULL || rank > previous->rank) && (next == NULL || rank < next->rank)) {
            next = *command;
        }
    }
    return next;
}

static const GOptionEntry entries[] = {
    {"help", 'h', .description = "Print this help."},
    {"version", .description = "Print the version."},
    G_OPTION_ENTRY_NULL,
};

static bool print_help(int descriptor)
{
    g_autoptr(GString) summary =
        g_string_new("Ichnaea records which code reads and writes the variables and heap blocks of a program. The "
                     "record is a file, called a trace, which the other commands explain.\n\nCommands:\n");
    for (const struct command *command = ranked_after(NULL); command != NULL; command = ranked_after(command)) {
        g_string_append_printf(summary, "  %s\t%s\n", command->name, command->summary);
    }
    g_autoptr(GArray) options = syntax_options_create();
    syntax_add_options(options, entries);
    const struct syntax syntax = {
        .operands = "[OPERAND]...",
        .summary = summary->str,
        .options = options,
        .notes = "`ichnaea help COMMAND` describes one command, and `man ichnaea` opens the manual.",
        .examples = "  ichnaea record -w config -- ./server\n"
                    "  ichnaea log --changes\n"
                    "  ichnaea hunt -- ./server < request\n",
    };
    return help_print(&syntax, descriptor);
}

static void complete_command(const char *word)
{
    completion_start_words("");
    for (const GOptionEntry *entry = entries; word[0] == '-' && entry->long_name != NULL; entry++) {
        g_autofree char *name = g_strconcat("--", entry->long_name, NULL);
        completion_offer(name, entry->description);
    }
    for (const struct command *command = ranked_after(NULL); command != NULL; command = ranked_after(command)) {
        completion_offer(command->name, command->summary);
    }
}

static int refuse_command(const char *name)
{
    struct suggestions suggestions;
    suggestions_init(&suggestions, name);
    for (const struct command *command = ranked_after(NULL); command != NULL; command = ranked_after(command)) {
        suggestions_offer(&suggestions, command->name);
    }
    g_autoptr(GString) advice = g_string_new(NULL);
    suggestions_append(&suggestions, advice);
    suggestions_deinit(&suggestions);
    complain("there is no command '%s'%s", name, advice->len != 0 ? advice->str : "; `ichnaea --help` lists them");
    return EXIT_ERROR;
}

static const struct command *find_command(const char *name)
{
    for (const struct command *const *command = commands_start; command != commands_end; command++) {
        if (strcmp((*command)->name, name) == 0) {
            return *command;
        }
    }
    return NULL;
}

/* Runs `ichnaea COMMAND FLAG ...` for `ichnaea WORD COMMAND ...`. */
static int run_with_flag(char *flag, int argc, char **argv)
{
    const struct command *command = find_command(argv[2]);
    if (command == NULL) {
        return refuse_command(argv[2]);
    }
    argv[1] = argv[2];
    argv[2] = flag;
    return command->run(argc - 1, argv + 1);
}

static bool asks_for_help(const char *word)
{
    return g_strv_contains((const char *const[]){"help", "--help", "-h", NULL}, word);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    if (argc < 2) {
        print_help(STDERR_FILENO);
        return EXIT_ERROR;
    }
    const char *name = argv[1];
    if (strcmp(name, COMPLETION_FLAG) == 0 && argc > 2) {
        if (argc > 3 && !asks_for_help(argv[2])) {
            return run_with_flag(argv[1], argc, argv);
        }
        complete_command(argv[argc - 1]);
        return EXIT_FINE;
    }
    const bool wants_help = asks_for_help(name);
    const bool wants_version = strcmp(name, "--version") == 0;
    const int words = wants_help ? 3 : 2;
    if ((wants_help || wants_version) && argc > words) {
        complain("%s does not take '%s'; `ichnaea --help` lists the commands", name, argv[words]);
        return EXIT_ERROR;
    }
    if (wants_version) {
        puts("ichnaea " ICHNAEA_VERSION);
        return EXIT_FINE;
    }
    if (wants_help && (argc == 2 || asks_for_help(argv[2]))) {
        return print_help(STDOUT_FILENO) ? EXIT_FINE : EXIT_ERROR;
    }
    if (wants_help) {
        return run_with_flag((char[]){"--help"}, argc, argv);
    }
    const struct command *command = find_command(name);
    return command != NULL ? command->run(argc - 1, argv + 1) : refuse_command(name);
}
