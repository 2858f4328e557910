#include "base/byte_source.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool byte_source_open(struct byte_source *source, const char *path, GError **error)
{
    /* Opening a FIFO would wait for a writer. */
    byte_source_from_descriptor(source, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    struct stat status;
    if (source->descriptor < 0) {
        const int cause = errno;
        return fail_with(error, "cannot open %s: %s%s", path, g_strerror(cause),
                         cause == ENOENT ? "; make a trace with `ichnaea record`, or name one with -i" : "");
    }
    if (fstat(source->descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        byte_source_close(source);
        return fail_with(error, "%s is not a trace: it is not a regular file", path);
    }
    return true;
}

void byte_source_from_descriptor(struct byte_source *source, int descriptor)
{
    *source = (struct byte_source){.descriptor = descriptor};
    byte_source_measure(source);
}

void byte_source_from_memory(struct byte_source *source, const void *bytes, size_t size)
{
    *source = (struct byte_source){.descriptor = -1, .memory = bytes, .size = size};
}

void byte_source_close(struct byte_source *source)
{
    if (source->descriptor >= 0) {
        close(source->descriptor);
    }
    *source = (struct byte_source){.descriptor = -1};
}

void byte_source_measure(struct byte_source *source)
{
    struct stat status;
    if (source->descriptor >= 0 && fstat(source->descriptor, &status) == 0) {
        source->size = (uint64_t)status.st_size;
    }
}

size_t byte_source_read(const struct byte_source *source, uint64_t offset, void *buffer, size_t size)
{
    const size_t wanted = offset < source->size ? MIN(size, source->size - offset) : 0;
    size_t done = 0;
    if (source->descriptor < 0 && wanted != 0) {
        memcpy(buffer, source->memory + offset, wanted);
        done = wanted;
    }
    while (done < wanted) {
        const ssize_t count = pread(source->descriptor, (char *)buffer + done, wanted - done, (off_t)(offset + done));
        if (count > 0) {
            done += (size_t)count;
        } else if (count == 0 || errno != EINTR) {
            break;
        }
    }
    if (done < size) {
        memset((char *)buffer + done, 0, size - done);
    }
    return done;
}

uint64_t byte_source_skip_hole(const struct byte_source *source, uint64_t offset)
{
    if (source->descriptor < 0) {
        return offset;
    }
    const off_t data = lseek(source->descriptor, (off_t)offset, SEEK_DATA);
    if (data >= 0) {
        return (uint64_t)data;
    }
    return errno == ENXIO ? MAX(source->size, offset) : offset;
}

bool write_fully(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = write(descriptor, (const char *)bytes + done, size - done);
        if (count < 0 && errno != EINTR) {
            return false;
        }
        done += (size_t)MAX(count, 0);
    }
    return true;
}
