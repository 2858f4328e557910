#include "base/output.h"
#include "cli/command.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static void print_help(FILE *out)
{
    fputs("Usage: ichnaea COMMAND [OPTION]...\n\nRecord who touches an object, and explain the record.\n\n", out);
    for (const struct command *command = ranked_after(NULL); command != NULL; command = ranked_after(command)) {
        fprintf(out, "  %-9s %s\n", command->name, command->summary);
    }
    fputs("\nExample:\n  ichnaea record -w config -- ./server\n  ichnaea log --changes\n\n"
          "`ichnaea COMMAND --help` describes one command, and `ichnaea --version` prints the version.\n",
          out);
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

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    if (argc < 2) {
        print_help(stderr);
        return EXIT_ERROR;
    }
    const char *name = argv[1];
    char help_flag[] = "--help";
    const bool wants_help = strcmp(name, "help") == 0 || strcmp(name, help_flag) == 0 || strcmp(name, "-h") == 0;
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
    if (wants_help && argc == 2) {
        print_help(stdout);
        return EXIT_FINE;
    }
    if (wants_help) {
        name = argv[1] = argv[2];
        argv[2] = help_flag;
    }
    const struct command *command = find_command(name);
    if (command == NULL) {
        fprintf(stderr, "ichnaea: there is no command '%s'; `ichnaea --help` lists them\n", name);
        return EXIT_ERROR;
    }
    return command->run(argc - 1, argv + 1);
}
