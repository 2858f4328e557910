#include "print/sync_text.h"

#include "base/json.h"

static bool has_address(const struct sync *sync)
{
    return sync->address != 0 || (sync->primitive > PRIMITIVE_PROCESS && sync->primitive != PRIMITIVE_SIGNAL);
}

static void append_safe_name(GString *out, const struct sync *sync)
{
    if (sync->name != NULL) {
        text_safe(out, sync->name);
    } else {
        sync_append_name(out, sync);
    }
}

void sync_append_operand(GString *out, const struct sync *sync)
{
    if (sync->primitive != PRIMITIVE_NONE) {
        text_add(g_string_append_c(out, ' '), sync_primitive_name(sync->primitive));
    }
    if (has_address(sync)) {
        append_safe_name(g_string_append(out, sync->operation == SYNC_START ? ", made by " : " "), sync);
    }
}

void held_locks_append_text(GString *out, const struct held_locks *held)
{
    for (uint32_t i = 0; i < held->count; i++) {
        append_safe_name(g_string_append(out, i != 0 ? ", " : ""), &held->locks[i]);
        text_add(out, held->locks[i].operation == SYNC_READ_LOCK ? " (for reading)" : "");
    }
}

static void append_name_json(GString *out, const struct sync *sync)
{
    if (sync->name != NULL) {
        json_string(out, sync->name);
    } else {
        json_address(out, sync->address);
    }
}

void sync_append_json(GString *out, const struct event *event)
{
    const struct sync *sync = event->sync;
    if (sync->primitive == PRIMITIVE_NONE) {
        return;
    }
    json_string(json_key(out, "primitive"), sync_primitive_name(sync->primitive));
    json_address(json_key(out, "key"), sync->key);
    if (primitive_is_in_memory(sync->primitive)) {
        append_name_json(json_key(out, "lock"), sync);
        json_address(json_key(out, "address"), sync->address);
    } else if (has_address(sync)) {
        json_unsigned(json_key(out, "number"), sync->address);
    }
    if (event->object != NULL) {
        json_string(json_key(out, "object"), event->object->name);
        json_unsigned(json_key(out, "id"), event->object->id);
        json_unsigned(json_key(out, "offset"), event->offset);
    }
}

void held_locks_append_json(GString *out, const struct held_locks *held)
{
    const uint32_t count = held != NULL ? held->count : 0;
    bool has_read_locks = false;
    json_open(json_key(out, "locks"), '[');
    for (uint32_t i = 0; i < count; i++) {
        append_name_json(out, &held->locks[i]);
        has_read_locks |= held->locks[i].operation == SYNC_READ_LOCK;
    }
    json_close(out, ']');
    if (!has_read_locks) {
        return;
    }
    json_open(json_key(out, "read_locks"), '[');
    for (uint32_t i = 0; i < count; i++) {
        if (held->locks[i].operation == SYNC_READ_LOCK) {
            append_name_json(out, &held->locks[i]);
        }
    }
    json_close(out, ']');
}
