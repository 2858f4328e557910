#include "trace/store/conversion.h"

#include "trace/sealed/block_writer.h"
#include "trace/sealed/file_writer.h"

#include <fcntl.h>
#include <sys/mman.h>

void conversion_init(struct conversion *conversion, const struct byte_source *raw, enum replay_mode mode, int spool)
{
    conversion->raw_descriptor = raw->descriptor;
    conversion->trace = trace_create();
    conversion->writer = block_writer_create(spool, conversion->trace->blocks);
    conversion->replay = replay_create(conversion->trace, raw, mode, block_writer_add, conversion->writer);
    byte_source_from_descriptor(&conversion->blocks, spool);
}

void conversion_deinit(struct conversion *conversion)
{
    if (conversion->writer != NULL) {
        block_writer_finish(conversion->writer);
    }
    replay_destroy(conversion->replay);
    trace_close(conversion->trace);
    byte_source_close(&conversion->blocks);
}

int conversion_replay(struct conversion *conversion)
{
    if (!replay_run(conversion->replay)) {
        return EAGAIN;
    }
    const int failure = block_writer_finish(g_steal_pointer(&conversion->writer));
    byte_source_measure(&conversion->blocks);
    return failure;
}

int conversion_write(const struct conversion *conversion, int descriptor)
{
    return sealed_write(conversion->trace, &conversion->blocks, descriptor);
}

int open_anonymous_file(const char *folder)
{
    const int descriptor = folder != NULL ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600) : -1;
    return descriptor >= 0 ? descriptor : memfd_create("ichnaea", MFD_CLOEXEC);
}
