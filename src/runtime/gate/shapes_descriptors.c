/* What a call's arguments do not tell: the kind of file behind a descriptor. */
#include "runtime/gate/shapes_forms.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>

static long ask_kernel(long number, long descriptor, long what, long option, void *answer, void *size)
{
    register void *fourth __asm__("r10") = answer;
    register void *fifth __asm__("r8") = size;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(descriptor), "S"(what), "d"(option), "r"(fourth), "r"(fifth)
                     : "rcx", "r11", "memory");
    return number;
}

bool descriptor_is_writable(int descriptor)
{
    return (ask_kernel(SYS_fcntl, descriptor, F_GETFL, 0, NULL, NULL) & O_ACCMODE) != O_RDONLY;
}

static int socket_option(int descriptor, int option)
{
    int value = -1;
    socklen_t size = sizeof value;
    return ask_kernel(SYS_getsockopt, descriptor, SOL_SOCKET, option, &value, &size) == 0 ? value : -1;
}

bool descriptor_is_tcp(int descriptor)
{
    int protocol = socket_option(descriptor, SO_PROTOCOL);
    return (protocol == IPPROTO_TCP || protocol == IPPROTO_MPTCP) && socket_option(descriptor, SO_TYPE) == SOCK_STREAM;
}
