#include "trace/replay/pins.h"

#include <fcntl.h>

void pins_take_from(const struct raw_file *file, uint32_t first)
{
    const struct flock lock = {.l_type = F_RDLCK, .l_start = first, .l_len = (off_t)UINT32_MAX + 1 - first};
    fcntl(file->source.descriptor, F_OFD_SETLK, &lock);
}

void pins_drop_until(const struct raw_file *file, uint32_t last)
{
    fcntl(file->source.descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK, .l_len = (off_t)last + 1});
}

uint32_t pins_first(const struct raw_file *file, uint32_t limit)
{
    while (limit != 0) {
        struct flock lock = {.l_type = F_WRLCK, .l_len = limit};
        if (fcntl(file->source.descriptor, F_OFD_GETLK, &lock) != 0) {
            return 0;
        }
        if (lock.l_type == F_UNLCK) {
            break;
        }
        limit = (uint32_t)lock.l_start;
    }
    return limit;
}
