/* Writes a record to the file that it is given, and syncs the file, then its folder. A second argument skips the first
 * sync. */
#include <fcntl.h>
#include <unistd.h>

#define STEP __attribute__((noinline))

char record[16] = "entry";

static STEP int flush(int descriptor)
{
    return fsync(descriptor);
}

static STEP int commit(int file, int careless)
{
    if (write(file, record, sizeof record) < 0) {
        return -1;
    }
    return careless ? 0 : flush(file);
}

int main(int argc, char **argv)
{
    const int file = open(argv[1], O_WRONLY | O_CREAT, 0600);
    const int folder = open(".", O_RDONLY);
    return commit(file, argc > 2) != 0 || flush(folder) != 0;
}
