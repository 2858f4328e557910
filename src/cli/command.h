/* Each command is a file that registers itself here. */
#ifndef ICHNAEA_CLI_COMMAND_H
#define ICHNAEA_CLI_COMMAND_H

enum exit_status {
    EXIT_FINE = 0,
    EXIT_FINDING = 1,
    EXIT_ERROR = 2,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

struct command {
    const char *name;
    const char *summary;
    int rank;                          /* its place in `ichnaea --help` */
    int (*run)(int argc, char **argv); /* argv[0] is the command's name */
};

#define REGISTER_COMMAND(definition)                                                                                   \
    static const struct command *const registered_##definition __attribute__((used, section("ichnaea_commands"))) =    \
        &(definition)

#endif
