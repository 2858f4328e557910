#include "trace/store/conversion.h"

#include "trace/replay/replay_state.h"
#include "trace/replay/streams.h"
#include "trace/sealed/block_writer.h"
#include "trace/sealed/file_writer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

void conversion_init(struct conversion *conversion, const struct byte_source *raw, enum replay_mode mode, int spool)
{
    conversion->raw_descriptor = raw->descriptor;
    conversion->trace = trace_create();
    conversion->writer = block_writer_create(spool, conversion->trace->blocks);
    conversion->replay = replay_create(conversion->trace, raw, mode, block_writer_add, conversion->writer);
    replay_use_plain_sink(conversion->replay, block_writer_add_plain);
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
    replay_run(conversion->replay);
    const int failure = block_writer_finish(g_steal_pointer(&conversion->writer));
    conversion->blocks.size = (uint64_t)lseek(conversion->blocks.descriptor, 0, SEEK_CUR);
    return failure;
}

int conversion_write(const struct conversion *conversion, int descriptor)
{
    const struct raw_file *file = &conversion->replay->file;
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct file_part));
    for (uint64_t done = 0, size = conversion->replay->checkpoint.blocks_size; done < size;) {
        const struct extent rest = stream_locate(file, CHUNK_BLOCKS, done);
        if (rest.size == 0) {
            return EIO;
        }
        g_array_append_vals(parts, (&(struct file_part){&file->source, rest.offset, MIN(rest.size, size - done)}), 1);
        done += rest.size;
    }
    g_array_append_vals(parts, (&(struct file_part){&conversion->blocks, 0, conversion->blocks.size}), 1);
    return sealed_write(conversion->trace, parts, descriptor);
}

bool conversion_checkpoint(struct conversion *conversion)
{
    const int spool = conversion->blocks.descriptor;
    if (block_writer_flush(conversion->writer) != 0) {
        return false;
    }
    conversion->blocks.size = (uint64_t)lseek(spool, 0, SEEK_CUR);
    return checkpoint_add_blocks(conversion->replay, &conversion->blocks) && lseek(spool, 0, SEEK_SET) == 0 &&
           checkpoint_write(conversion->replay);
}

int open_anonymous_file(const char *folder)
{
    const int descriptor = folder != NULL ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600) : -1;
    return descriptor >= 0 ? descriptor : memfd_create("ichnaea", MFD_CLOEXEC);
}
