/* Registers an object of the first size given, and fills the second size of it with one system call. */
#include "../expect.h"

#include <fcntl.h>

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    size_t size = strtoul(argv[1], NULL, 10);
    size_t filled = strtoul(argv[2], NULL, 10);
    char *object = map_pages(size / PAGE);
    memset(object, 1, size);
    watch(object, size, "large");
    CHECK(read(open("/dev/zero", O_RDONLY), object, filled) == (ssize_t)filled);
    return 0;
}
