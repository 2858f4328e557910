/*
 * Saving state to a checkpoint or loading it, by the same code, so that the two cannot drift apart. Each function takes
 * the value to save and returns it, or ignores it and returns the value that it has loaded. Loaded values are
 * untrusted.
 */
#ifndef ICHNAEA_TRACE_REPLAY_TRANSFER_H
#define ICHNAEA_TRACE_REPLAY_TRANSFER_H

#include "base/cursor.h"
#include "base/packing.h"

struct transfer {
    GString *out; /* NULL when loading */
    struct cursor in;
};

static inline bool transfer_is_loading(const struct transfer *transfer)
{
    return transfer->out == NULL;
}

/* Fails a load unless the condition holds. False once it has failed, and all that is loaded from then on is 0. */
static inline bool transfer_check(struct transfer *transfer, bool condition)
{
    if (!condition && transfer_is_loading(transfer)) {
        cursor_fail(&transfer->in);
    }
    return !transfer->in.failed;
}

static inline uint64_t transfer_number(struct transfer *transfer, uint64_t value)
{
    if (transfer_is_loading(transfer)) {
        return cursor_number(&transfer->in);
    }
    put_number(transfer->out, value);
    return value;
}

#define TRANSFER(transfer, field) ((field) = (__typeof__(field))transfer_number(transfer, field))

/* The number of items that follow, each of which takes at least a byte. */
static inline size_t transfer_count(struct transfer *transfer, size_t count)
{
    return transfer_is_loading(transfer) ? cursor_count(&transfer->in) : transfer_number(transfer, count);
}

/* A row that starts with its index in the table, or NULL. */
static inline void *transfer_row(struct transfer *transfer, const GPtrArray *table, const void *row)
{
    const uint64_t number = transfer_number(transfer, row != NULL ? *(const uint32_t *)row + 1 : 0);
    return transfer_check(transfer, number <= table->len) && number != 0 ? table->pdata[number - 1] : NULL;
}

/* Loaded bytes stay in the checkpoint. NULL if it has fewer. */
static inline const void *transfer_bytes(struct transfer *transfer, const void *bytes, size_t size)
{
    if (transfer_is_loading(transfer)) {
        return cursor_bytes(&transfer->in, size);
    }
    g_string_append_len(transfer->out, bytes, (gssize)size);
    return bytes;
}

/* An empty string loads as NULL. */
static inline const char *transfer_string(struct transfer *transfer, const char *text)
{
    if (transfer_is_loading(transfer)) {
        return cursor_optional_string(&transfer->in);
    }
    put_string(transfer->out, text);
    return text;
}

#endif
