/*
 * The kernel reads a path even when the call fails, and writes a struct only when it succeeds.
 *
 * record: -w path -w status -w room -w address
 * varies: values
 */
#include "expect.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

char path[64] = "/no/such/file\0/";
struct stat status;
socklen_t room = 128;
struct sockaddr_storage address;

int main(void)
{
    int unbound = socket(AF_INET, SOCK_DGRAM, 0);
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(open(path, O_RDONLY) == -1 && errno == ENOENT);
        EXPECT("read path offset=0 size=14 via=syscall:open*");
        CHECK(syscall(SYS_stat, path, &status) == -1);
        EXPECT("read path offset=0 size=14 via=syscall:stat");
        CHECK(syscall(SYS_stat, path + 14, &status) == 0);
        EXPECT("read path offset=14 size=2 value=hex:2f00");
        EXPECT("write status offset=0 size=%zu via=syscall:stat", sizeof status);

        CHECK(getsockname(unbound, (struct sockaddr *)&address, &room) == 0);
        EXPECT("read room value=%d via=syscall:getsockname", i ? 16 : 128);
        EXPECT("write address offset=0 size=16");
        EXPECT("write room old=%d new=16", i ? 16 : 128);
    }
    return 0;
}
