/* A server keeps its globals in one struct. Escaping makes a long client name longer, and it runs into the limit. */
#include "workload.h"

#include <string.h>

struct server {
    char last_client[24];
    int max_clients;
    int served;
};

struct server server = {.max_clients = 64};

static char *append_escaped(char *to, char letter)
{
    if (letter == '"') {
        *to++ = '\\';
    }
    *to++ = letter;
    return to;
}

static bool name_fits(const char *name)
{
    size_t length = strlen(name);
#ifdef FIXED
    for (const char *letter = name; *letter != '\0'; letter++) {
        length += *letter == '"';
    }
#endif
    return length < sizeof server.last_client;
}

static void remember_client(const char *name)
{
    char *to = server.last_client;
    if (name_fits(name)) {
        do {
            to = append_escaped(to, *name);
        } while (*name++ != '\0');
    }
}

static void serve(const char *client)
{
    if (server.max_clients > 0) {
        remember_client(client);
        process_payload(PAYLOAD_SIZE);
        server.served++;
    }
}

int main(void)
{
    for (int i = 0; i < REQUESTS; i++) {
        serve(i == 1300 ? "the \"nightly\" backup 2" : "web");
    }
    return expect_equal("max_clients", server.max_clients, 64);
}
