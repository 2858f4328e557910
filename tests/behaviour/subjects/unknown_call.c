/* Makes a call that the system call table does not describe, and that can reach `secret` in the way that argv[1] names.
 */
#include <errno.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FAR = 1 << 16 };

/* Nothing else lies within reach before the secret. */
struct {
    uint64_t far[FAR / 8];
    struct ethtool_value near;
    struct ethtool_value secret;
} all = {.near.cmd = ETHTOOL_GLINK, .secret.cmd = ETHTOOL_GLINK};

static int ask_for_link(void *question)
{
    struct ifreq request = {.ifr_name = "lo", .ifr_data = question};
    return ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCETHTOOL, &request);
}

/* A driver's own request, which may follow pointers. The loopback driver has none, but only it knows that. */
static int ask_driver(void *question)
{
    struct ifreq request = {.ifr_name = "lo", .ifr_data = question};
    return ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCDEVPRIVATE, &request) == -1 && errno == EOPNOTSUPP ? 0 : -1;
}

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    long result = 0;
    if (strcmp(way, "into") == 0) {
        result = ask_for_link(&all.secret);
    } else if (strcmp(way, "before") == 0) {
        result = ask_for_link(&all.near);
    } else if (strcmp(way, "far") == 0) {
        /* These requests hold no pointers, so a stale one does not count. */
        all.far[0] = ETHTOOL_GLINK;
        all.far[8] = (uintptr_t)&all.secret;
        result = ask_for_link(all.far);
    } else if (strcmp(way, "nested") == 0) {
        all.far[8] = (uintptr_t)&all.far[100];
        all.far[101] = (uintptr_t)&all.secret;
        result = ask_driver(all.far);
    } else if (strcmp(way, "long") == 0) {
        all.far[8] = (uintptr_t)&all.far[100];
        all.far[9] = sizeof all - 800;
        result = ask_driver(all.far);
    } else {
        const int socket_fd = socket(AF_UNIX, SOCK_STREAM, 0);
        result = ioctl(socket_fd, _IO(0x77, 1), &all.secret) + syscall(400, &all.secret) + prctl(0x7777, &all.secret);
    }
    printf("%ld\n", result);
    return 0;
}
