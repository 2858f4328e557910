/*
 * A server's settings go wrong: its timeout should be 30 seconds. The overflow stays inside one struct, where
 * neither the compiler nor AddressSanitizer sees it. `make demo` finds the culprit.
 */
#include <stdio.h>

struct config {
    char name[16];
    int timeout;
    int retries;
};

struct config config;

static void load_defaults(void)
{
    config.timeout = 30;
    config.retries = 3;
}

static void set_name(const char *name)
{
    char *to = config.name;
    while (*name)
        *to++ = *name++;
}

static void serve(void)
{
    printf("serving with a timeout of %d s and %d retries\n", config.timeout, config.retries);
}

int main(int argc, char **argv)
{
    load_defaults();
    serve();
    set_name(argc > 1 ? argv[1] : "frontend-eu-west-old");
    serve();
    return 0;
}
