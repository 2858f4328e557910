#include "trace/sealed/sync_coding.h"

#include "base/packing.h"

enum { OPERATION_BITS = 5 };

_Static_assert(SYNC_OPERATION_COUNT <= 1 << OPERATION_BITS, "an operation shares a number with its operand");

void sync_writer_reset(struct sync_writer *writer)
{
    if (writer->count != 0) {
        memset(writer, 0, sizeof *writer);
    }
}

void sync_put(struct sync_writer *writer, GString *out, const struct sync *sync)
{
    struct described_sync *slot = &writer->slots[(sync->key * UINT64_C(0x9e3779b97f4a7c15) >> 40) % SYNC_WRITER_SLOTS];
    if (slot->number != 0 && slot->key == sync->key && slot->address == sync->address &&
        slot->primitive == sync->primitive &&
        strcmp(out->str + slot->name, sync->name != NULL ? sync->name : "") == 0) {
        put_number(out, (uint64_t)(writer->count - slot->number + 1) << OPERATION_BITS | sync->operation);
        return;
    }
    put_number(out, sync->operation);
    put_number(out, sync->primitive);
    put_delta(out, sync->address - writer->last_address);
    put_number(out, sync->key ^ sync->address ^ writer->last_difference);
    writer->last_address = sync->address;
    writer->last_difference = sync->key ^ sync->address;
    *slot = (struct described_sync){sync->key, sync->address, (uint32_t)out->len, ++writer->count, sync->primitive};
    put_string(out, sync->name);
}

void sync_put_held(struct sync_writer *writer, GString *out, const struct held_locks *held)
{
    put_number(out, held->count);
    for (uint32_t i = 0; i < held->count; i++) {
        sync_put(writer, out, &held->locks[i]);
    }
}

void sync_reader_deinit(struct sync_reader *reader)
{
    g_free(reader->described);
}

static bool read_description(struct sync_reader *reader, struct cursor *in)
{
    const struct sync last = reader->count != 0 ? reader->described[reader->count - 1] : (struct sync){0};
    if (reader->count == reader->room) {
        reader->room = 2 * reader->room + 64;
        reader->described = g_renew(struct sync, reader->described, reader->room);
    }
    struct sync *sync = &reader->described[reader->count++];
    const uint64_t primitive = cursor_number(in);
    sync->primitive = (enum sync_primitive)primitive;
    sync->address = last.address + cursor_delta(in);
    sync->key = cursor_number(in) ^ sync->address ^ last.key ^ last.address;
    sync->name = cursor_optional_string(in);
    return primitive < PRIMITIVE_COUNT;
}

static inline bool read_one(struct sync_reader *reader, struct cursor *in, struct sync *sync)
{
    const uint64_t number = cursor_number(in);
    const uint64_t age = number >> OPERATION_BITS;
    if (age == 0 ? !read_description(reader, in) : age > reader->count) {
        return false;
    }
    *sync = reader->described[reader->count - MAX(age, 1)];
    sync->operation = (enum sync_operation)(number % (1 << OPERATION_BITS));
    return sync->operation < SYNC_OPERATION_COUNT && !in->failed;
}

bool sync_read(struct sync_reader *reader, struct cursor *in, struct event *event)
{
    if (event->kind == EVENT_SYNC) {
        if (!read_one(reader, in, reader->current)) {
            return false;
        }
        event->sync = reader->current;
        event->detail = sync_detail(event->sync->operation);
        return event->object == NULL || event->offset < event->object->size;
    }
    const uint64_t count = cursor_number(in);
    bool is_valid = count != 0 && count <= SYNC_MOST_HELD;
    for (uint64_t i = 0; is_valid && i < count; i++) {
        is_valid = read_one(reader, in, &reader->current[i]);
    }
    reader->held = (struct held_locks){(uint32_t)count, reader->current};
    event->locks = &reader->held;
    return is_valid;
}
