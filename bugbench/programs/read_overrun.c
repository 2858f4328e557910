/* A server trusts the length in a message's header, so the kernel copies the body over the next heap block. */
#include "workload.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BODY_SIZE = 64, GUEST = 7 };

struct user {
    long role;
    long messages;
};

struct user *user;

static void read_exactly(int socket, void *buffer, size_t size)
{
    if (read(socket, buffer, size) != (ssize_t)size) {
        exit(2);
    }
}

static void receive_message(int socket, char *body)
{
    uint8_t length = 0;
    read_exactly(socket, &length, 1);
#ifdef FIXED
    for (; length > BODY_SIZE; length -= BODY_SIZE) {
        read_exactly(socket, body, BODY_SIZE);
    }
#endif
    read_exactly(socket, body, length);
}

static void send_message(int socket, uint8_t length)
{
    uint8_t message[1 + UINT8_MAX] = {length};
    memset(message + 1, 1, length);
    if (write(socket, message, 1U + length) < 0) {
        exit(2);
    }
}

static int check_role(void)
{
    return expect_equal("the user's role", user->role, GUEST);
}

int main(void)
{
    int ends[2];
    if (pipe(ends) != 0) {
        return 2;
    }
    char *body = malloc(BODY_SIZE);
    user = calloc(1, sizeof *user);
    user->role = GUEST;
    for (int i = 0; i < REQUESTS; i++) {
        send_message(ends[1], i == 1300 ? 81 : 40);
        receive_message(ends[0], body);
        process_payload(PAYLOAD_SIZE);
        user->messages++;
    }
    return check_role();
}
