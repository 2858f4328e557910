#include "analysis/races/byte_history.h"

#include "analysis/hashing.h"
#include "analysis/races/entry_list.h"

enum { LINE_SIZE = 64, PAGE_LINES = 64, MARK_KINDS = 3, RECENT_COPIES = 256 };

/* The bits of a list's number. */
enum { LIST_STORES = 1, LIST_ATOMIC = 2, LIST_COUNT = 4 };

struct line {
    struct entry_list *lists[LIST_COUNT];
    uint64_t marked[MARK_KINDS];
};

/* One copy of an object. Its lines are aligned as the object's addresses are. */
struct copy {
    uint64_t key;
    uint32_t pid;
    uint32_t line_count;
    struct line *pages[];
};

struct release {
    uint64_t seq;
    struct moment moment;
    uint32_t stack;
    uint32_t space;
};

struct byte_history {
    const GPtrArray *stacks;
    struct race_table *table;
    GHashTable *copies;
    struct copy *recent[RECENT_COPIES];
    GHashTable *copies_by_pid; /* of sets of those that are not of the first process */
    struct release *frees;     /* by object */
    uint64_t horizon;
    bool has_marks;
    struct entry_hints hints;
};

static uint32_t lines_of_page(const struct copy *copy, uint32_t page)
{
    return MIN(PAGE_LINES, copy->line_count - page * PAGE_LINES);
}

static void copy_destroy(void *data)
{
    struct copy *copy = data;
    for (uint32_t page = 0; page * PAGE_LINES < copy->line_count; page++) {
        for (uint32_t i = 0; copy->pages[page] != NULL && i < lines_of_page(copy, page) * LIST_COUNT; i++) {
            g_free(copy->pages[page][i / LIST_COUNT].lists[i % LIST_COUNT]);
        }
        g_free(copy->pages[page]);
    }
    g_free(copy);
}

struct byte_history *byte_history_create(const struct trace *trace, struct race_table *table)
{
    struct byte_history *history = g_new0(struct byte_history, 1);
    history->stacks = trace_stacks(trace);
    history->table = table;
    history->copies = g_hash_table_new_full(hash_number, g_int64_equal, copy_destroy, NULL);
    history->copies_by_pid = g_hash_table_new_full(g_int_hash, g_int_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    history->frees = g_new0(struct release, trace_objects(trace)->len);
    return history;
}

void byte_history_destroy(struct byte_history *history)
{
    g_hash_table_unref(history->copies_by_pid);
    g_hash_table_unref(history->copies);
    g_free(history->frees);
    g_free(history);
}

static uint64_t position_of(const struct object *object, uint32_t offset)
{
    return object->address % LINE_SIZE + offset;
}

static struct copy *add_copy(struct byte_history *history, const struct event *event)
{
    const struct object *object = event->object;
    const uint32_t line_count = (uint32_t)((position_of(object, object->size) + LINE_SIZE - 1) / LINE_SIZE);
    struct copy *copy = g_malloc0(sizeof *copy + (line_count / PAGE_LINES + 1) * sizeof(struct line *));
    copy->key = event_copy(event);
    copy->line_count = line_count;
    g_hash_table_add(history->copies, copy);
    /* A forked child's copy has no unwatch of its own. */
    if (!object->shared && event->thread->space != object->space) {
        copy->pid = event->thread->pid;
        GHashTable *inherited = g_hash_table_lookup(history->copies_by_pid, &copy->pid);
        if (inherited == NULL) {
            inherited = g_hash_table_new(NULL, NULL);
            g_hash_table_insert(history->copies_by_pid, g_memdup2(&copy->pid, sizeof copy->pid), inherited);
        }
        g_hash_table_add(inherited, copy);
    }
    return copy;
}

static struct copy **recent_slot(struct byte_history *history, uint64_t key)
{
    return &history->recent[(key ^ key >> 32) % RECENT_COPIES];
}

static inline struct copy *find_copy(struct byte_history *history, const struct event *event, bool adds)
{
    const uint64_t key = event_copy(event);
    struct copy **recent = recent_slot(history, key);
    if (G_UNLIKELY(*recent == NULL || (*recent)->key != key)) {
        *recent = g_hash_table_lookup(history->copies, &key);
        *recent = *recent == NULL && adds ? add_copy(history, event) : *recent;
    }
    return *recent;
}

static void remove_copy(struct byte_history *history, struct copy *copy)
{
    *recent_slot(history, copy->key) = NULL;
    g_hash_table_remove(history->copies, copy);
}

static inline struct line *find_line(struct copy *copy, uint64_t number, bool adds)
{
    if (copy == NULL || number >= copy->line_count) {
        return NULL;
    }
    struct line **page = &copy->pages[number / PAGE_LINES];
    if (*page == NULL && adds) {
        *page = g_new0(struct line, lines_of_page(copy, (uint32_t)(number / PAGE_LINES)));
    }
    return *page != NULL ? &(*page)[number % PAGE_LINES] : NULL;
}

/* The bytes from `position` to the end of its line, or to `end` if that comes first. */
static uint64_t mask_of(uint64_t position, uint64_t end)
{
    const uint64_t size = end - position;
    return (size >= LINE_SIZE ? UINT64_MAX : (UINT64_C(1) << size) - 1) << position % LINE_SIZE;
}

static unsigned marks_of(const struct line *line, uint64_t mask)
{
    unsigned marks = 0;
    for (unsigned i = 0; i < MARK_KINDS; i++) {
        marks |= (unsigned)((line->marked[i] & mask) != 0) << i;
    }
    return marks;
}

unsigned byte_history_marks(struct byte_history *history, const struct event *access)
{
    if (!history->has_marks) {
        return 0;
    }
    const uint64_t position = position_of(access->object, access->offset);
    const struct line *line = find_line(find_copy(history, access, false), position / LINE_SIZE, false);
    return line != NULL ? marks_of(line, mask_of(position, position + access->size)) : 0;
}

bool byte_history_mark(struct byte_history *history, const struct event *access, unsigned marks)
{
    const uint64_t position = position_of(access->object, access->offset);
    const uint64_t mask = mask_of(position, position + access->size);
    struct line *line = find_line(find_copy(history, access, true), position / LINE_SIZE, true);
    if (line == NULL) {
        return false;
    }
    history->has_marks = true;
    const bool is_new = (marks & ~marks_of(line, mask)) != 0;
    for (unsigned i = 0; i < MARK_KINDS; i++) {
        line->marked[i] |= marks >> i & 1 ? mask : 0;
    }
    return is_new;
}

/* A libc without symbols shows where a lock is only by its locked instructions, so all that could be its rest is
 * marked. */
void byte_history_mark_lock(struct byte_history *history, const struct event *access)
{
    enum { LARGEST_LOCK = 56 };
    if (!(access->flags & EVENT_ATOMIC)) {
        return;
    }
    struct copy *copy = find_copy(history, access, true);
    const uint64_t position = position_of(access->object, access->offset);
    const uint64_t end = position + LARGEST_LOCK;
    history->has_marks = true;
    for (uint64_t at = position - MIN(position, LARGEST_LOCK); at < end; at = (at | (LINE_SIZE - 1)) + 1) {
        struct line *line = find_line(copy, at / LINE_SIZE, true);
        if (line != NULL) {
            line->marked[__builtin_ctz(MARK_INTERNAL)] |= mask_of(at, end);
        }
    }
}

bool traits_conflict(unsigned first, unsigned second, unsigned marks, const struct object *object)
{
    const bool is_lock_at_work = marks & MARK_INTERNAL && (first | second) & TRAIT_NAMELESS;
    return (first | second) & TRAIT_STORES && !(counts_as_atomic(first, marks) && counts_as_atomic(second, marks)) &&
           !is_lock_at_work && !(first & second & TRAIT_IN_LIBC && object_belongs_to_libc(object));
}

struct check {
    struct byte_history *history;
    const struct event *event;
    unsigned traits;
    const struct actor *actor;
};

/* Takes an entry that the actor does not follow. */
static void check_entry(const struct check *check, const struct entry *entry, const struct line *line,
                        uint64_t line_number, uint64_t mask)
{
    const struct event *event = check->event;
    const unsigned marks = check->history->has_marks ? marks_of(line, mask) : 0;
    if (entry->seq <= check->history->horizon || !traits_conflict(entry->traits, check->traits, marks, event->object)) {
        return;
    }
    struct conflict conflict = {
        .evidence = EVIDENCE_UNORDERED,
        .first = {entry->seq, check->history->stacks->pdata[entry->stack], entry->traits},
        .second = {event->seq, event->stack, check->traits},
        .event = event,
    };
    while (mask != 0) {
        const unsigned start = (unsigned)__builtin_ctzll(mask);
        const uint64_t carried = mask + (UINT64_C(1) << start);
        conflict.bytes.offset = (uint32_t)(line_number * LINE_SIZE + start - position_of(event->object, 0));
        conflict.bytes.size = (carried != 0 ? (uint32_t)__builtin_ctzll(carried) : LINE_SIZE) - start;
        race_table_add(check->history->table, &conflict);
        mask &= carried;
    }
}

/* Of several threads' like accesses in a row, the newest stands for all. */
static inline void check_list(const struct check *check, const struct entry *entry, const struct entry *end,
                              const struct line *line, uint64_t line_number, uint64_t mask)
{
    const struct entry *newest = NULL;
    for (; entry != end; entry++) {
        if (!(entry->mask & mask) || actor_follows(check->actor, entry->moment)) {
            continue;
        }
        if (newest != NULL &&
            (newest->stack != entry->stack || newest->traits != entry->traits || (newest->mask ^ entry->mask) & mask)) {
            check_entry(check, newest, line, line_number, newest->mask & mask);
            newest = NULL;
        }
        newest = newest == NULL || newest->seq < entry->seq ? entry : newest;
    }
    if (newest != NULL) {
        check_entry(check, newest, line, line_number, newest->mask & mask);
    }
}

static inline void check_line(const struct check *check, struct line *line, uint64_t number, uint64_t mask)
{
    const bool stores = check->traits & TRAIT_STORES;
    const bool is_atomic = check->traits & TRAIT_ATOMIC;
    for (unsigned kind = stores ? 0 : LIST_STORES; kind < (is_atomic ? LIST_ATOMIC : LIST_COUNT);
         kind += stores ? 1 : LIST_ATOMIC) {
        struct entry_list *list = line->lists[kind];
        if (list == NULL) {
            continue;
        }
        const uint32_t start = entry_list_start(list, mask);
        check_list(check, list->entries + start, list->entries + list->count, line, number, mask);
        /* Whatever races with those from now on races with this store too, unless they have just been reported. */
        if (list->count - start > SHORT_LIST && stores && !is_atomic) {
            entry_list_clear(list, mask);
        }
    }
}

static void check_against_free(struct byte_history *history, const struct check *check, struct byte_range bytes)
{
    const struct event *access = check->event;
    const struct release *freed = &history->frees[access->object->index];
    if (freed->seq > history->horizon && freed->space == access->thread->space &&
        !actor_follows(check->actor, freed->moment)) {
        const struct race_access first = {freed->seq, history->stacks->pdata[freed->stack], TRAITS_OF_FREE};
        race_table_add(
            history->table,
            &(struct conflict){EVIDENCE_UNORDERED, first, {access->seq, access->stack, check->traits}, access, bytes});
    }
}

void byte_history_add(struct byte_history *history, const struct event *access, struct byte_range bytes,
                      unsigned traits, const struct actor *actor, struct moment moment)
{
    const struct check check = {history, access, traits, actor};
    if (G_UNLIKELY(access->flags & EVENT_FREED)) {
        check_against_free(history, &check, bytes);
        return;
    }
    struct copy *copy = find_copy(history, access, true);
    const unsigned kind = (traits & TRAIT_STORES ? LIST_STORES : 0) | (traits & TRAIT_ATOMIC ? LIST_ATOMIC : 0);
    const uint64_t start = position_of(access->object, bytes.offset);
    const uint64_t end = MIN(start + bytes.size, position_of(access->object, access->object->size));
    for (uint64_t at = start; at < end; at = (at | (LINE_SIZE - 1)) + 1) {
        struct line *line = find_line(copy, at / LINE_SIZE, true);
        const struct entry entry = {mask_of(at, end), access->seq, moment, access->stack->index, traits};
        check_line(&check, line, at / LINE_SIZE, entry.mask);
        entry_list_add(&line->lists[kind], &history->hints, &entry, actor, history->horizon);
    }
}

void byte_history_end(struct byte_history *history, const struct event *unwatch, const struct actor *actor)
{
    struct copy *copy = find_copy(history, unwatch, false);
    if (actor != NULL) {
        const struct check check = {history, unwatch, TRAITS_OF_FREE, actor};
        for (uint32_t number = 0; copy != NULL && number < copy->line_count; number++) {
            struct line *line = find_line(copy, number, false);
            if (line != NULL) {
                check_line(&check, line, number, UINT64_MAX);
            } else {
                number |= PAGE_LINES - 1;
            }
        }
        history->frees[unwatch->object->index] =
            (struct release){unwatch->seq, actor->now, unwatch->stack->index, unwatch->thread->space};
    }
    if (copy != NULL) {
        GHashTable *inherited = g_hash_table_lookup(history->copies_by_pid, &copy->pid);
        if (inherited != NULL) {
            g_hash_table_remove(inherited, copy);
        }
        remove_copy(history, copy);
    }
}

void byte_history_end_process(struct byte_history *history, uint32_t pid)
{
    GHashTable *inherited = g_hash_table_lookup(history->copies_by_pid, &pid);
    if (inherited != NULL) {
        GHashTableIter copies;
        void *copy = NULL;
        for (g_hash_table_iter_init(&copies, inherited); g_hash_table_iter_next(&copies, &copy, NULL);) {
            remove_copy(history, copy);
        }
        g_hash_table_remove(history->copies_by_pid, &pid);
    }
}

void byte_history_restart(struct byte_history *history, uint64_t seq)
{
    history->horizon = seq;
}
