#include "runtime/gate/io.h"

#include "runtime/base/runtime.h"
#include "runtime/gate/io_paths.h"
#include "runtime/guard/program_memory.h"
#include "runtime/log/hold.h"
#include "runtime/log/log.h"
#include "runtime/objects/object.h"
#include "runtime/objects/touch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>

enum source {
    ABSENT,
    VALUE,       /* the argument itself */
    DESCRIPTOR,  /* the argument's file */
    REPLACED,    /* the same, if it is open */
    FILE_TO_MAP, /* the same, unless the flags before it ask for anonymous memory */
    NAME,        /* a path */
    NAME_AT,     /* a path, relative to the descriptor before it; an empty one means that descriptor */
    MAPPING,     /* the file that is mapped at the argument */
    VECTOR,      /* the total length of iovecs, whose count follows */
    POSITION,    /* that of the first file */
    VALUE_OR_POSITION,
    POINTER_OR_POSITION,
};

struct field {
    uint8_t source; /* enum source */
    uint8_t argument;
};

struct io_shape {
    struct field path;
    struct field target;
    struct field offset;
    struct field length;
    bool has_buffer;
    bool is_global;
};

static const struct io_shape shapes[] = {
    [SYS_open] = {.path = {NAME, 0}},
    [SYS_creat] = {.path = {NAME, 0}},
    [SYS_openat] = {.path = {NAME_AT, 1}},
    [SYS_openat2] = {.path = {NAME_AT, 1}},
    [SYS_close] = {.path = {DESCRIPTOR, 0}},
    [SYS_close_range] = {.is_global = true},
    [SYS_dup] = {.path = {DESCRIPTOR, 0}},
    [SYS_dup2] = {{DESCRIPTOR, 0}, .target = {REPLACED, 1}},
    [SYS_dup3] = {{DESCRIPTOR, 0}, .target = {REPLACED, 1}},
    [SYS_fcntl] = {.path = {DESCRIPTOR, 0}},
    [SYS_flock] = {.path = {DESCRIPTOR, 0}},

    [SYS_lseek] = {.path = {DESCRIPTOR, 0}},
    [SYS_mmap] = {{FILE_TO_MAP, 4}, .offset = {VALUE, 5}, .length = {VALUE, 1}},
    [SYS_fadvise64] = {{DESCRIPTOR, 0}, .offset = {VALUE, 1}, .length = {VALUE, 2}},
    [SYS_readahead] = {{DESCRIPTOR, 0}, .offset = {VALUE, 1}, .length = {VALUE, 2}},

    [SYS_read] = {{DESCRIPTOR, 0}, .offset = {POSITION, 0}, .length = {VALUE, 2}, .has_buffer = true},
    [SYS_write] = {{DESCRIPTOR, 0}, .offset = {POSITION, 0}, .length = {VALUE, 2}, .has_buffer = true},
    [SYS_pread64] = {{DESCRIPTOR, 0}, .offset = {VALUE, 3}, .length = {VALUE, 2}, .has_buffer = true},
    [SYS_pwrite64] = {{DESCRIPTOR, 0}, .offset = {VALUE, 3}, .length = {VALUE, 2}, .has_buffer = true},
    [SYS_readv] = {{DESCRIPTOR, 0}, .offset = {POSITION, 0}, .length = {VECTOR, 1}, .has_buffer = true},
    [SYS_writev] = {{DESCRIPTOR, 0}, .offset = {POSITION, 0}, .length = {VECTOR, 1}, .has_buffer = true},
    [SYS_preadv] = {{DESCRIPTOR, 0}, .offset = {VALUE, 3}, .length = {VECTOR, 1}, .has_buffer = true},
    [SYS_pwritev] = {{DESCRIPTOR, 0}, .offset = {VALUE, 3}, .length = {VECTOR, 1}, .has_buffer = true},
    [SYS_preadv2] = {{DESCRIPTOR, 0}, .offset = {VALUE_OR_POSITION, 3}, .length = {VECTOR, 1}, .has_buffer = true},
    [SYS_pwritev2] = {{DESCRIPTOR, 0}, .offset = {VALUE_OR_POSITION, 3}, .length = {VECTOR, 1}, .has_buffer = true},
    [SYS_sendfile] = {{DESCRIPTOR, 1}, {DESCRIPTOR, 0}, {POINTER_OR_POSITION, 2}, .length = {VALUE, 3}},
    [SYS_splice] = {{DESCRIPTOR, 0}, {DESCRIPTOR, 2}, {POINTER_OR_POSITION, 1}, .length = {VALUE, 4}},
    [SYS_copy_file_range] = {{DESCRIPTOR, 0}, {DESCRIPTOR, 2}, {POINTER_OR_POSITION, 1}, .length = {VALUE, 4}},

    [SYS_fsync] = {.path = {DESCRIPTOR, 0}},
    [SYS_fdatasync] = {.path = {DESCRIPTOR, 0}},
    [SYS_syncfs] = {.path = {DESCRIPTOR, 0}},
    [SYS_sync] = {.is_global = true},
    [SYS_sync_file_range] = {{DESCRIPTOR, 0}, .offset = {VALUE, 1}, .length = {VALUE, 2}},
    [SYS_msync] = {{MAPPING, 0}, .length = {VALUE, 1}, .has_buffer = true},

    [SYS_truncate] = {{NAME, 0}, .length = {VALUE, 1}},
    [SYS_ftruncate] = {{DESCRIPTOR, 0}, .length = {VALUE, 1}},
    [SYS_fallocate] = {{DESCRIPTOR, 0}, .offset = {VALUE, 2}, .length = {VALUE, 3}},

    [SYS_rename] = {{NAME, 0}, .target = {NAME, 1}},
    [SYS_renameat] = {{NAME_AT, 1}, .target = {NAME_AT, 3}},
    [SYS_renameat2] = {{NAME_AT, 1}, .target = {NAME_AT, 3}},
    [SYS_link] = {{NAME, 0}, .target = {NAME, 1}},
    [SYS_linkat] = {{NAME_AT, 1}, .target = {NAME_AT, 3}},
    [SYS_symlink] = {.path = {NAME, 1}},
    [SYS_symlinkat] = {.path = {NAME_AT, 2}},
    [SYS_unlink] = {.path = {NAME, 0}},
    [SYS_unlinkat] = {.path = {NAME_AT, 1}},
    [SYS_mkdir] = {.path = {NAME, 0}},
    [SYS_mkdirat] = {.path = {NAME_AT, 1}},
    [SYS_rmdir] = {.path = {NAME, 0}},
    [SYS_mknod] = {.path = {NAME, 0}},
    [SYS_mknodat] = {.path = {NAME_AT, 1}},
    [SYS_readlink] = {.path = {NAME, 0}},
    [SYS_readlinkat] = {.path = {NAME_AT, 1}},
    [SYS_getdents] = {.path = {DESCRIPTOR, 0}},
    [SYS_getdents64] = {.path = {DESCRIPTOR, 0}},
    [SYS_chdir] = {.path = {NAME, 0}},
    [SYS_fchdir] = {.path = {DESCRIPTOR, 0}},

    [SYS_stat] = {.path = {NAME, 0}},
    [SYS_lstat] = {.path = {NAME, 0}},
    [SYS_fstat] = {.path = {DESCRIPTOR, 0}},
    [SYS_newfstatat] = {.path = {NAME_AT, 1}},
    [SYS_statx] = {.path = {NAME_AT, 1}},
    [SYS_statfs] = {.path = {NAME, 0}},
    [SYS_fstatfs] = {.path = {DESCRIPTOR, 0}},
    [SYS_access] = {.path = {NAME, 0}},
    [SYS_faccessat] = {.path = {NAME_AT, 1}},
    [SYS_faccessat2] = {.path = {NAME_AT, 1}},
    [SYS_chmod] = {.path = {NAME, 0}},
    [SYS_fchmod] = {.path = {DESCRIPTOR, 0}},
    [SYS_fchmodat] = {.path = {NAME_AT, 1}},
    [SYS_fchmodat2] = {.path = {NAME_AT, 1}},
    [SYS_chown] = {.path = {NAME, 0}},
    [SYS_lchown] = {.path = {NAME, 0}},
    [SYS_fchown] = {.path = {DESCRIPTOR, 0}},
    [SYS_fchownat] = {.path = {NAME_AT, 1}},
    [SYS_utime] = {.path = {NAME, 0}},
    [SYS_utimes] = {.path = {NAME, 0}},
    [SYS_futimesat] = {.path = {NAME_AT, 1}},
    [SYS_utimensat] = {.path = {NAME_AT, 1}},

    [SYS_getxattr] = {.path = {NAME, 0}},
    [SYS_lgetxattr] = {.path = {NAME, 0}},
    [SYS_fgetxattr] = {.path = {DESCRIPTOR, 0}},
    [SYS_setxattr] = {.path = {NAME, 0}},
    [SYS_lsetxattr] = {.path = {NAME, 0}},
    [SYS_fsetxattr] = {.path = {DESCRIPTOR, 0}},
    [SYS_listxattr] = {.path = {NAME, 0}},
    [SYS_llistxattr] = {.path = {NAME, 0}},
    [SYS_flistxattr] = {.path = {DESCRIPTOR, 0}},
    [SYS_removexattr] = {.path = {NAME, 0}},
    [SYS_lremovexattr] = {.path = {NAME, 0}},
    [SYS_fremovexattr] = {.path = {DESCRIPTOR, 0}},
};

/* glibc's fstat and futimens pass a descriptor with an empty or null name. */
static bool path_of_name_at(char *out, int folder, uintptr_t name)
{
    char first = '\0';
    if (folder != AT_FDCWD && (name == 0 || (program_read(&first, name, 1) == 1 && first == '\0'))) {
        return path_of_descriptor(out, folder);
    }
    path_of_name(out, folder, name);
    return true;
}

/* Writes the field's path to `out`. False if the field names no file. */
static bool find_path(char *out, struct field field, const struct syscall_call *call)
{
    const uint64_t value = call->args[field.argument];
    out[0] = '\0';
    switch (field.source) {
    case DESCRIPTOR:
        return path_of_descriptor(out, (int)value);
    case MAPPING:
        return path_of_mapping(out, value);
    case REPLACED:
        return SYS(fcntl, (int)value, F_GETFD) >= 0 && path_of_descriptor(out, (int)value);
    case FILE_TO_MAP:
        return (call->args[field.argument - 1] & MAP_ANONYMOUS) == 0 && path_of_descriptor(out, (int)value);
    case NAME:
        path_of_name(out, AT_FDCWD, value);
        return true;
    case NAME_AT:
        return path_of_name_at(out, (int)call->args[field.argument - 1], value);
    default:
        return false;
    }
}

static uint32_t object_in_buffer(const struct thread *thread)
{
    for (size_t i = 0; i < touch_piece_count(thread); i++) {
        const struct piece *piece = touch_piece(thread, i);
        if ((object_at(piece->object)->state & OBJECT_IS_HIDDEN) == 0) {
            return piece->id;
        }
    }
    return 0;
}

void io_begin(struct thread *thread, struct io_note *note, const struct syscall_call *call)
{
    note->shape = NULL;
    if (call->number >= COUNT_OF(shapes) || !runtime_is_recording()) {
        return;
    }
    const struct io_shape *shape = &shapes[call->number];
    const bool has_path = find_path(note->path, shape->path, call);
    if (find_path(note->target, shape->target, call) || has_path || shape->is_global) {
        note->shape = shape;
        note->object = shape->has_buffer ? object_in_buffer(thread) : 0;
        hold_begin(thread);
        note->time = cpu_ticks();
    }
}

static uint64_t length_of(struct field field, const struct syscall_call *call)
{
    const uint64_t value = call->args[field.argument];
    if (field.source != VECTOR) {
        return field.source == VALUE ? value : IO_UNKNOWN;
    }
    const uint64_t count = call->args[field.argument + 1];
    uint64_t total = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t length;
        if (count > UIO_MAXIOV ||
            !program_load(value + i * sizeof(struct iovec) + offsetof(struct iovec, iov_len), &length)) {
            return IO_UNKNOWN;
        }
        total += length;
    }
    return total;
}

/* Counting back from where the call ended is right for O_APPEND too. */
static uint64_t offset_of(const struct io_shape *shape, const struct syscall_call *call)
{
    const enum source source = shape->offset.source;
    const uint64_t value = call->args[shape->offset.argument];
    if (source == ABSENT) {
        return IO_UNKNOWN;
    }
    if (source == VALUE || (source == VALUE_OR_POSITION && value != UINT64_MAX)) {
        return value;
    }
    int64_t end = -1;
    if (source == POINTER_OR_POSITION && value != 0) {
        program_read(&end, value, sizeof end);
    } else {
        end = SYS(lseek, call->args[shape->path.argument], 0, SEEK_CUR);
    }
    const int64_t moved = call->result > 0 ? call->result : 0;
    return end >= moved ? (uint64_t)(end - moved) : IO_UNKNOWN;
}

static bool starts_unseen_io(const struct syscall_call *call)
{
    return (call->number == SYS_io_uring_enter || call->number == SYS_io_submit) && call->result > 0;
}

/* A small ring has no room for long paths, and their ends say most. */
static const char *end_of(const char *path, size_t room)
{
    const size_t length = strlen(path);
    return length < room ? path : path + (length - room + 1);
}

static void log_call(struct thread *thread, const struct io_note *note, const struct syscall_call *call,
                     uintptr_t address)
{
    const uint64_t returned = cpu_ticks();
    const struct stack *stack = stack_capture(thread, address);
    const size_t room = (log_record_limit() - sizeof(struct io_record)) / 2;
    const char *path = end_of(note->path, room);
    const char *target = end_of(note->target, room);
    const size_t path_size = strlen(path) + 1;
    const size_t target_size = strlen(target) + 1;
    if (stack->ignored) {
        return;
    }
    const bool is_late = !hold_confirm_call(thread);
    thread->log.last_time = max_u64(is_late ? returned : note->time, thread->log.last_time + 1);
    struct io_record *record =
        log_begin(thread, RECORD_IO, sizeof *record + path_size + target_size, stack->id, thread->log.last_time);
    if (record == NULL) {
        return;
    }
    record->number = (uint16_t)call->number;
    record->late = is_late;
    record->object = note->object;
    memcpy(record->args, call->args, sizeof record->args);
    record->result = call->result;
    record->file_offset = offset_of(note->shape, call);
    record->length = length_of(note->shape->length, call);
    record->other_end = is_late ? note->time : returned;
    memcpy(record->paths, path, path_size);
    memcpy(record->paths + path_size, target, target_size);
    log_end(thread, record);
}

void io_end(struct thread *thread, const struct io_note *note, const struct syscall_call *call, uintptr_t address)
{
    if (starts_unseen_io(call) && runtime_is_recording()) {
        report(GAP_ASYNC_IO, "The program submitted I/O through io_uring or io_submit, which --io does not log; "
                             "--kernel can show it.");
    }
    if (note->shape != NULL && call->result != CALL_RESTART && call->result != CALL_TRAPPED && runtime_is_recording()) {
        log_call(thread, note, call, address);
    }
    hold_end(thread);
}
