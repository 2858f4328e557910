/* What a call's arguments do not tell: the kind of file behind a descriptor. */
#include "runtime/core/sys.h"
#include "runtime/gate/shapes_forms.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>

bool descriptor_is_writable(int descriptor)
{
    return (SYS(fcntl, descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

static int socket_option(int descriptor, int option)
{
    int value = -1;
    socklen_t size = sizeof value;
    return SYS(getsockopt, descriptor, SOL_SOCKET, option, &value, &size) == 0 ? value : -1;
}

bool descriptor_is_tcp(int descriptor)
{
    int protocol = socket_option(descriptor, SO_PROTOCOL);
    return (protocol == IPPROTO_TCP || protocol == IPPROTO_MPTCP) && socket_option(descriptor, SO_TYPE) == SOCK_STREAM;
}
