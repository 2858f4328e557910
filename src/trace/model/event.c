#include "trace/model/event.h"

#include <signal.h>
#include <string.h>

#include "base/packing.h"
#include "trace/model/fields.h"

static const char *const kind_names[EVENT_KIND_COUNT] = {
    [EVENT_READ] = "read",     [EVENT_WRITE] = "write",     [EVENT_UPDATE] = "update", [EVENT_UNSEEN] = "unseen",
    [EVENT_WATCH] = "watch",   [EVENT_UNWATCH] = "unwatch", [EVENT_MARK] = "mark",     [EVENT_PROBE] = "probe",
    [EVENT_KERNEL] = "kernel", [EVENT_CALL] = "call",       [EVENT_RETURN] = "return", [EVENT_SYSCALL] = "syscall",
    [EVENT_SIGNAL] = "signal", [EVENT_SYNC] = "sync",
};

static const char *const syscall_names[] = {
#define SYSCALL(number, name, ...) [number] = #name,
#include "format/syscalls.def"
#undef SYSCALL
};

bool event_changes(const struct event *event)
{
    if (!event_is_store(event)) {
        return false;
    }
    if (event->before == NULL || event->after == NULL || event->kept < event->size) {
        return true;
    }
    const struct object_class *class = event->object->class;
    if (class->bit_size != 0) {
        const struct leaf bits = {
            .size = event->object->size, .bit_offset = class->bit_offset, .bit_size = class->bit_size};
        return event_changes_leaf(event, &bits);
    }
    return !bytes_equal(event->before, event->after, event->kept);
}

bool event_copy_bytes(const struct event *event, int64_t offset, uint32_t size, bool after, uint8_t *out)
{
    static const struct adjacent_bytes none;
    const struct adjacent_bytes *adjacent = event->adjacent != NULL ? event->adjacent : &none;
    const uint8_t *value = after ? event->after : event->before;
    const int64_t first = offset - event->offset;
    const int64_t lead = adjacent->lead_size;
    const int64_t trail = adjacent->trail_size;
    if (value == NULL || first < -lead || first + size > event->kept + trail) {
        return false;
    }
    for (int64_t at = first; at < first + size; at++) {
        if (at < 0) {
            *out++ = adjacent->lead[lead + at];
        } else if (at >= event->kept) {
            *out++ = adjacent->trail[at - event->kept];
        } else if (event->known == NULL || event->known[at]) {
            *out++ = value[at];
        } else {
            return false;
        }
    }
    return true;
}

const char *event_kind_name(enum event_kind kind)
{
    return kind < EVENT_KIND_COUNT ? kind_names[kind] : "contents";
}

bool event_kind_parse(const char *name, enum event_kind *kind)
{
    for (*kind = 0; *kind < EVENT_KIND_COUNT; ++*kind) {
        if (g_ascii_strcasecmp(name, kind_names[*kind]) == 0) {
            return true;
        }
    }
    return false;
}

const char *syscall_name(unsigned number)
{
    return number < G_N_ELEMENTS(syscall_names) ? syscall_names[number] : NULL;
}

const char *register_name(unsigned number)
{
    static const char *const names[CRASH_REGISTERS] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp",
                                                       "rsi", "rdi", "r8",  "r9",  "r10", "r11",
                                                       "r12", "r13", "r14", "r15", "rip", "eflags"};
    return number < CRASH_REGISTERS ? names[number] : "?";
}

bool signal_has_address(const struct event_detail *detail)
{
    return detail->address != 0 ||
           (strcmp(detail->name, "SIGSEGV") == 0 && detail->result > 0 && detail->result != SI_KERNEL);
}
