#include "format/writer.h"

#define META_CHUNK_MIN (UINT64_C(4) * TRACE_PAGE)
#define META_CHUNK_MAX (UINT64_C(64) * TRACE_PAGE)
#define RECORD_MAX_SIZE (UINT64_C(1) << 26)

bool trace_init(struct trace_header *trace, uint64_t capacity, const struct trace_config *config)
{
    if (capacity < TRACE_HEADER_SIZE || !trace_host_reserve(trace, TRACE_HEADER_SIZE)) {
        return false;
    }
    trace->version = TRACE_VERSION;
    trace->layout = LAYOUT_RAW;
    trace->capacity = capacity & ~(uint64_t)(TRACE_PAGE - 1);
    trace->config = *config;
    trace->config.architecture = ARCHITECTURE_X86_64;
    trace->started = trace_host_clock();
    trace->latest = trace->started;
    trace->end = TRACE_HEADER_SIZE;
    atomic_thread_fence(memory_order_release);
    for (size_t i = 0; i < sizeof TRACE_MAGIC; i++) {
        trace->magic[i] = TRACE_MAGIC[i];
    }
    return true;
}

static struct chunk *out_of_room(struct trace_header *trace, enum diagnostic_code code, const char *text)
{
    if (atomic_exchange(&trace->full, 1) == 0) {
        trace_report(trace, code, 0, text);
    }
    return NULL;
}

uint64_t trace_claim_range(struct trace_header *trace, enum chunk_kind kind, uint64_t size)
{
    const uint64_t spare = (trace->capacity - TRACE_HEADER_SIZE) / 8;
    const uint64_t kept_for_meta = spare < META_CHUNK_MAX ? spare : META_CHUNK_MAX;
    const uint64_t limit = trace->capacity - (kind == CHUNK_META ? 0 : kept_for_meta);
    uint64_t start = trace->end;
    do {
        if (start + size > limit) {
            return 0;
        }
    } while (!atomic_compare_exchange_weak(&trace->end, &start, start + size));
    return start;
}

struct chunk *trace_claim_chunk(struct trace_header *trace, enum chunk_kind kind, uint64_t payload)
{
    if (kind != CHUNK_META && trace->full != 0) {
        return NULL;
    }
    const uint64_t size = (sizeof(struct chunk) + payload + TRACE_PAGE - 1) & ~(uint64_t)(TRACE_PAGE - 1);
    const uint64_t start = trace_claim_range(trace, kind, size);
    if (start == 0) {
        return out_of_room(trace, GAP_SIZE_LIMIT,
                           "Recording stopped when the trace reached its size limit; raise --max-size or "
                           "`ulimit -f`, or use --ring.");
    }
    struct chunk *chunk = trace_at(trace, start);
    if (!trace_host_reserve(chunk, size)) {
        /* Even reading these pages could raise SIGBUS, so give them back if nobody has claimed more. */
        uint64_t end = start + size;
        atomic_compare_exchange_strong(&trace->end, &end, start);
        return out_of_room(trace, GAP_DISK_FULL,
                           "Recording stopped because the disk was full; free some space, or use -o or --ring.");
    }
    chunk->kind = kind;
    chunk->size = (uint32_t)size;
    chunk->claimed = trace_host_clock();
    chunk->open = 1;
    atomic_store_explicit(&chunk->magic, CHUNK_MAGIC, memory_order_release);
    return chunk;
}

static void *take_from(struct chunk *chunk, uint64_t size)
{
    uint32_t length = chunk->length;
    do {
        if (sizeof *chunk + length + size > chunk->size) {
            return NULL;
        }
    } while (!atomic_compare_exchange_weak(&chunk->length, &length, length + (uint32_t)size));

    _Atomic uint32_t *head = (_Atomic uint32_t *)((char *)(chunk + 1) + length);
    *head = RECORD_HEAD(META_PENDING, size);
    return head;
}

void *trace_begin_meta(struct trace_header *trace, uint64_t size)
{
    size = RECORD_ALIGN(size);
    if (size > RECORD_MAX_SIZE) {
        return NULL;
    }
    uint64_t current = trace->meta_chunk;
    uint64_t next_size = META_CHUNK_MIN;
    if (current != 0) {
        struct chunk *chunk = trace_at(trace, current);
        void *record = take_from(chunk, size);
        if (record != NULL) {
            return record;
        }
        const bool roomy = trace->config.ring_size == 0 && trace->capacity - trace->end > 16 * META_CHUNK_MAX;
        if (roomy) {
            next_size = chunk->size < META_CHUNK_MAX / 2 ? UINT64_C(2) * chunk->size : META_CHUNK_MAX;
        }
    }
    next_size -= sizeof(struct chunk);
    struct chunk *fresh = trace_claim_chunk(trace, CHUNK_META, size > next_size ? size : next_size);
    if (fresh == NULL) {
        return NULL;
    }
    void *record = take_from(fresh, size);
    atomic_compare_exchange_strong(&trace->meta_chunk, &current, trace_offset_of(trace, fresh));
    return record;
}

void trace_publish_meta(void *record, enum meta_type type)
{
    _Atomic uint32_t *head = record;
    atomic_store_explicit(head, RECORD_HEAD(type, RECORD_SIZE(*head)), memory_order_release);
}

void trace_link(struct trace_header *trace, _Atomic uint64_t *newest, const void *record, uint64_t *older)
{
    uint64_t expected = *newest;
    do {
        *older = expected;
    } while (!atomic_compare_exchange_weak(newest, &expected, trace_offset_of(trace, record)));
}

static bool says(const struct trace_diagnostic *diagnostic, const char *text)
{
    for (size_t i = 0; i < sizeof diagnostic->text - 1; i++) {
        if (diagnostic->text[i] != text[i]) {
            return false;
        }
        if (text[i] == '\0') {
            break;
        }
    }
    return true;
}

/* NULL if the diagnostic is new, and must give way to other causes. */
static char *add_diagnostic(struct trace_header *trace, enum diagnostic_code code, uint32_t pid, const char *text)
{
    enum { SLOTS_PER_CODE = 16, SLOTS_FOR_FIRSTS = 20 };
    unsigned same_code = 0;
    for (unsigned i = 0; i < TRACE_DIAGNOSTIC_SLOTS; i++) {
        struct trace_diagnostic *diagnostic = &trace->diagnostics[i];
        if (diagnostic->code == code && says(diagnostic, text)) {
            diagnostic->count++;
            return diagnostic->text;
        }
        same_code += diagnostic->code == code;
    }
    if (same_code >= SLOTS_PER_CODE ||
        (same_code != 0 && trace->diagnostic_count >= TRACE_DIAGNOSTIC_SLOTS - SLOTS_FOR_FIRSTS)) {
        return NULL;
    }
    const uint32_t slot = trace->diagnostic_count++;
    if (slot >= TRACE_DIAGNOSTIC_SLOTS) {
        return NULL;
    }
    struct trace_diagnostic *diagnostic = &trace->diagnostics[slot];
    for (size_t i = 0; i < sizeof diagnostic->text - 1 && text[i] != '\0'; i++) {
        diagnostic->text[i] = text[i];
    }
    diagnostic->pid = pid;
    diagnostic->count = 1;
    diagnostic->code = code;
    return diagnostic->text;
}

char *trace_report(struct trace_header *trace, enum diagnostic_code code, uint32_t pid, const char *text)
{
    const bool is_reason = code < NOTICE_FIRST;
    if (is_reason) {
        trace->incomplete = 1;
    }
    char *kept = add_diagnostic(trace, code, pid, text);
    if (kept == NULL) {
        add_diagnostic(trace, is_reason ? GAP_MORE : NOTICE_MORE, pid,
                       is_reason ? "There are more reasons than the trace has room to list."
                                 : "There are more notes than the trace has room to list.");
    }
    return kept;
}
