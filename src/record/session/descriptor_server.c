#include "record/session/descriptor_server.h"

#include "record/host/limits.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Anyone may connect, so a silent client must not block the others: a later client takes over its slot. */
#define CLIENT_SLOTS 64

struct descriptor_server {
    int listener;
    int trace_fd;
    uint64_t secret;
    GThread *thread;
};

static void send_descriptor(int client, int fd)
{
    char byte = 0;
    struct iovec data = {.iov_base = &byte, .iov_len = 1};
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof fd)];
    } control = {.bytes = {0}};
    control.header.cmsg_len = CMSG_LEN(sizeof fd);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    const struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    sendmsg(client, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void close_client(struct pollfd *client)
{
    if (client->fd >= 0) {
        close(client->fd);
    }
    *client = (struct pollfd){.fd = -1, .events = POLLIN};
}

static void answer(const struct descriptor_server *server, struct pollfd *client)
{
    uint64_t offered = 0;
    if (recv(client->fd, &offered, sizeof offered, MSG_DONTWAIT) == sizeof offered && offered == server->secret) {
        send_descriptor(client->fd, server->trace_fd);
    }
    close_client(client);
}

static gpointer serve(gpointer data)
{
    const struct descriptor_server *server = data;
    struct pollfd watched[CLIENT_SLOTS + 1];
    struct pollfd *listener = &watched[CLIENT_SLOTS];
    for (size_t i = 0; i < G_N_ELEMENTS(watched); i++) {
        watched[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    }
    listener->fd = server->listener;
    size_t next = 0;
    while ((poll(watched, G_N_ELEMENTS(watched), -1) >= 0 || errno == EINTR) && (listener->revents & POLLHUP) == 0) {
        for (size_t i = 0; i < CLIENT_SLOTS; i++) {
            if (watched[i].revents != 0) {
                answer(server, &watched[i]);
            }
        }
        if (listener->revents != 0) {
            close_client(&watched[next]);
            watched[next].fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);
            next = (next + 1) % CLIENT_SLOTS;
        }
    }
    for (size_t i = 0; i < CLIENT_SLOTS; i++) {
        close_client(&watched[i]);
    }
    return NULL;
}

bool descriptor_server_start(struct descriptor_server **started, const struct trace_file *file, GError **error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const int length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1, TRACE_SOCKET_PREFIX "%016" PRIx64,
                                file->header->token);
    const socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0) {
        return true;
    }
    if (bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, SOMAXCONN) != 0) {
        close(listener);
        return true;
    }
    struct descriptor_server *server = g_new(struct descriptor_server, 1);
    *server = (struct descriptor_server){.listener = listener, .trace_fd = file->fd, .secret = file->header->secret};
    server->thread = limits_start_thread("handover", serve, server, error);
    *started = server;
    return server->thread != NULL;
}

void descriptor_server_stop(struct descriptor_server *server)
{
    if (server == NULL) {
        return;
    }
    shutdown(server->listener, SHUT_RDWR);
    g_clear_pointer(&server->thread, g_thread_join);
    close(server->listener);
    g_free(server);
}
