#include "trace/replay/checkpoint.h"

#include "trace/replay/pins.h"
#include "trace/replay/replay_state.h"
#include "trace/replay/streams.h"
#include "trace/sealed/checksum.h"

struct chunk_position {
    uint64_t offset;
    uint32_t generation;
    uint32_t consumed;
    uint32_t pid;
    uint32_t tid;
    bool is_sealed; /* it may be handed back */
};

static enum chunk_kind state_stream(uint32_t number)
{
    return number % 2 == 0 ? CHUNK_EVEN_STATE : CHUNK_ODD_STATE;
}

static uint32_t state_checksum(const GString *state)
{
    const size_t skipped = offsetof(struct checkpoint, number);
    return checksum_add(0, state->str + skipped, state->len - skipped);
}

/* An offset of 0 ends the list. */
static struct chunk_position transfer_position(struct transfer *transfer, struct chunk_position position)
{
    if (TRANSFER(transfer, position.offset) != 0) {
        TRANSFER(transfer, position.generation);
        TRANSFER(transfer, position.consumed);
        TRANSFER(transfer, position.pid);
        TRANSFER(transfer, position.tid);
        TRANSFER(transfer, position.is_sealed);
    }
    return position;
}

static void save_positions(const struct raw_file *file, struct transfer *transfer)
{
    for (guint i = 0; i < file->chunks->len; i++) {
        const struct chunk_view *view = file->chunks->pdata[i];
        if (chunk_is_timed(view)) {
            transfer_position(transfer, (struct chunk_position){view->offset, view->generation, view->consumed,
                                                                view->pid, view->tid, view->sealed_by != 0});
        }
    }
    transfer_position(transfer, (struct chunk_position){0});
}

bool checkpoint_add_blocks(struct replay *replay, const struct byte_source *blocks)
{
    enum { PIECE = 256 * 1024 };
    g_autofree void *buffer = g_malloc(MIN(blocks->size, PIECE));
    for (uint64_t done = 0; done < blocks->size; done += PIECE) {
        const size_t size = MIN(blocks->size - done, PIECE);
        if (byte_source_read(blocks, done, buffer, size) != size ||
            !stream_write(&replay->file, CHUNK_BLOCKS, replay->checkpoint.blocks_size + done, buffer, size)) {
            return false;
        }
    }
    replay->checkpoint.blocks_size += blocks->size;
    return true;
}

bool checkpoint_write(struct replay *replay)
{
    struct raw_file *file = &replay->file;
    struct checkpoint next = replay->checkpoint;
    g_autoptr(GString) rows = g_string_new(NULL);
    saved_rows_transfer(replay, &(struct transfer){.out = rows});

    g_autoptr(GString) state = g_string_set_size(g_string_sized_new(sizeof next + next.state_size), sizeof next);
    save_positions(file, &(struct transfer){.out = state});
    saved_state_transfer(replay, &(struct transfer){.out = state});
    next.number++;
    next.state_size = state->len - sizeof next;
    next.rows_size += rows->len;
    next.rows_crc = checksum_add((uint32_t)next.rows_crc, rows->str, rows->len);
    memcpy(state->str, &next, sizeof next);
    next.crc = state_checksum(state);
    memcpy(state->str, &next, sizeof next);
    if (!stream_write(file, CHUNK_ROWS, replay->checkpoint.rows_size, rows->str, rows->len) ||
        !stream_write(file, state_stream(next.number), 0, state->str, state->len)) {
        return false;
    }
    file->shared->version = TRACE_VERSION_CHECKPOINTED;
    file->shared->checkpoint = next.number;
    replay->checkpoint = next;
    return true;
}

/* Whether the chunk has since been handed back or taken no more often than the checkpoint allows. It may have, in a
 * copy that was made during the recording. */
static bool has_lost_nothing(const struct chunk_view *view, const struct chunk_position *position)
{
    return view->generation - position->generation <= (position->is_sealed ? 2 : position->generation % 2);
}

static void load_positions(struct raw_file *file, struct transfer *transfer)
{
    struct id_map positions = {0};
    for (struct chunk_position next; (next = transfer_position(transfer, (struct chunk_position){0})).offset != 0;) {
        g_free(id_map_get(&positions, next.offset));
        id_map_put(&positions, next.offset, g_memdup2(&next, sizeof next));
    }
    for (guint i = 0; i < file->chunks->len; i++) {
        struct chunk_view *view = file->chunks->pdata[i];
        static const struct chunk_position unseen;
        const struct chunk_position *position = id_map_get(&positions, view->offset) ?: &unseen;
        file->damaged |= chunk_is_timed(view) && !has_lost_nothing(view, position);
        if (chunk_is_timed(view) && view->generation == position->generation && position->consumed != 0) {
            file->damaged |= position->consumed > view->length && !position->is_sealed && !file->truncated;
            view->consumed = MIN(position->consumed, view->length);
            view->pid = position->pid;
            view->tid = position->tid;
            struct timed_record next;
            raw_file_read(file, view, view->consumed, &next, sizeof next);
            view->next_time = next.time;
        }
    }
    id_map_deinit(&positions, g_free);
}

/* The state stream, which is empty without a checkpoint. A mismatch of checksums does not stop the reading, so that the
 * events stay readable where they can, and a fuzzer's changes reach the decoders. */
static GString *read_state(struct raw_file *file, struct checkpoint *checkpoint)
{
    const uint32_t number = file->header.checkpoint;
    *checkpoint = (struct checkpoint){0};
    if (number != 0) {
        g_autoptr(GString) start = stream_read(file, state_stream(number), sizeof *checkpoint);
        memcpy(checkpoint, start->str, start->len);
    }
    GString *state =
        stream_read(file, state_stream(number), number != 0 ? sizeof *checkpoint + checkpoint->state_size : 0);
    file->damaged |= number != 0 && (checkpoint->number != number || state->len < sizeof *checkpoint ||
                                     state_checksum(state) != checkpoint->crc);
    return state;
}

/* Keeps the blocks that are wholly in the trace. */
static void fit_blocks(struct replay *replay)
{
    GArray *blocks = replay->trace->blocks;
    uint64_t size = 0;
    for (guint i = 0; i < blocks->len; i++) {
        const uint64_t end = size + g_array_index(blocks, struct block_entry, i).size;
        if (stream_locate(&replay->file, CHUNK_BLOCKS, end - 1).size == 0) {
            g_array_set_size(blocks, i);
        } else {
            size = end;
        }
    }
    replay->file.damaged |= size != replay->checkpoint.blocks_size;
    replay->checkpoint.blocks_size = size;
}

void checkpoint_load(struct replay *replay)
{
    struct raw_file *file = &replay->file;
    if (file->header.config.ring_size != 0 && file->header.checkpoint == 0) {
        return;
    }
    g_autoptr(GString) state = read_state(file, &replay->checkpoint);
    g_autoptr(GString) rows = stream_read(file, CHUNK_ROWS, replay->checkpoint.rows_size);
    /* The chunks are scanned after the checkpoint was read, so that they hold all that it has replayed. */
    if (file->running) {
        raw_file_scan(file);
        meta_store_update(&replay->catalog.meta, file);
    }
    struct transfer state_in = {.in = cursor_over(state->str, state->len)};
    cursor_bytes(&state_in.in, sizeof(struct checkpoint));
    load_positions(file, &state_in);
    /* Finding names may take seconds, for which the sealer should not have to wait. */
    if (file->running && file->header.recorder_pid != 0 && raw_file_copy_records(file)) {
        pins_drop_until(file, UINT32_MAX);
    }
    if (state->len == 0) {
        return;
    }
    struct transfer rows_in = {.in = cursor_over(rows->str, rows->len)};
    while (cursor_left(&rows_in.in) != 0) {
        saved_rows_transfer(replay, &rows_in);
    }
    saved_state_transfer(replay, &state_in);
    fit_blocks(replay);
    file->used_bytes += state->len;
    file->damaged |=
        rows_in.in.failed || state_in.in.failed || checksum_add(0, rows->str, rows->len) != replay->checkpoint.rows_crc;
}
