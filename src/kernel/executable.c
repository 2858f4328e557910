#include "kernel/executable.h"

#include "kernel/calls.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/prctl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

/* The kernel's limits for a #! line, for scripts that interpret scripts, and for program headers. */
#define SCRIPT_LINE_MAX 256U
#define SCRIPT_DEPTH_MAX 5
#define SEGMENT_TABLE_MAX 65536U

#define SEGMENTS_PER_READ 16U
#define MOST_DYNAMIC_ENTRIES 64U
#define GLIBC_LINKER "ld-linux-x86-64.so.2"
#define MUSL_LINKER "ld-musl-x86_64.so.1"

#define CALL(name, ...) CALL_PADDED(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0)
#define CALL_PADDED(number, a, b, c, d, ...)                                                                           \
    executable_host_call(number, (uint64_t)(a), (uint64_t)(b), (uint64_t)(c), (uint64_t)(d))

struct elf {
    int file;
    uint64_t size;
    Elf64_Ehdr header;
    Elf64_Phdr interpreter; /* these two are zero if it has none */
    Elf64_Phdr dynamic;
    Elf64_Phdr batch[SEGMENTS_PER_READ];
};

static bool read_at(int file, void *to, size_t size, uint64_t offset)
{
    return CALL(pread64, file, to, size, offset) == (int64_t)size;
}

/* The headers must be asked for in order. NULL past the last, or past the end of the file. */
static const Elf64_Phdr *segment_at(struct elf *elf, unsigned index)
{
    if (index >= elf->header.e_phnum) {
        return NULL;
    }
    const unsigned left = elf->header.e_phnum - index;
    const size_t size = (left < SEGMENTS_PER_READ ? left : SEGMENTS_PER_READ) * sizeof(Elf64_Phdr);
    if (index % SEGMENTS_PER_READ == 0 &&
        !read_at(elf->file, elf->batch, size, elf->header.e_phoff + index * sizeof(Elf64_Phdr))) {
        return NULL;
    }
    return &elf->batch[index % SEGMENTS_PER_READ];
}

static bool lies_in_file(const struct elf *elf, uint64_t offset, uint64_t size)
{
    return size == 0 || (offset <= elf->size && size <= elf->size - offset);
}

/* Returns what is wrong with the file, or NULL. */
static const char *read_segments(struct elf *elf)
{
    const Elf64_Ehdr *header = &elf->header;
    const uint64_t table_size = header->e_phnum * sizeof(Elf64_Phdr);
    if (header->e_phentsize != sizeof(Elf64_Phdr) || table_size == 0 || table_size > SEGMENT_TABLE_MAX ||
        !lies_in_file(elf, header->e_phoff, table_size)) {
        return "its program headers are missing or cut short";
    }
    bool has_entry = false;
    const Elf64_Phdr *segment = NULL;
    for (unsigned i = 0; (segment = segment_at(elf, i)) != NULL; i++) {
        if (segment->p_type == PT_LOAD && !lies_in_file(elf, segment->p_offset, segment->p_filesz)) {
            return "a segment reaches past the end of the file";
        }
        if (segment->p_type == PT_LOAD && segment->p_filesz > segment->p_memsz) {
            return "a segment is larger in the file than in memory";
        }
        has_entry |= segment->p_type == PT_LOAD && header->e_entry - segment->p_vaddr < segment->p_memsz;
        if (segment->p_type == PT_INTERP && elf->interpreter.p_type == PT_NULL) {
            elf->interpreter = *segment;
        } else if (segment->p_type == PT_DYNAMIC) {
            elf->dynamic = *segment;
        }
    }
    return has_entry ? NULL : "its entry point lies in no segment";
}

static bool read_address(struct elf *elf, void *to, size_t size, uint64_t address)
{
    const Elf64_Phdr *segment = NULL;
    for (unsigned i = 0; (segment = segment_at(elf, i)) != NULL; i++) {
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz) {
            return read_at(elf->file, to, size, segment->p_offset + (address - segment->p_vaddr));
        }
    }
    return false;
}

static bool is_glibc_linker(struct elf *elf)
{
    Elf64_Dyn entries[MOST_DYNAMIC_ENTRIES] = {0};
    const size_t size = elf->dynamic.p_filesz < sizeof entries ? elf->dynamic.p_filesz : sizeof entries;
    if (size == 0 || !read_at(elf->file, entries, size, elf->dynamic.p_offset)) {
        return false;
    }
    uint64_t strings = 0;
    uint64_t name = 0;
    for (unsigned i = 0; i < MOST_DYNAMIC_ENTRIES && entries[i].d_tag != DT_NULL; i++) {
        strings = entries[i].d_tag == DT_STRTAB ? entries[i].d_un.d_ptr : strings;
        name = entries[i].d_tag == DT_SONAME ? entries[i].d_un.d_val : name;
    }
    char soname[sizeof GLIBC_LINKER];
    return name != 0 && read_address(elf, soname, sizeof soname, strings + name) &&
           memcmp(soname, GLIBC_LINKER, sizeof soname) == 0;
}

/* UPX puts a checksum and its mark right behind the program headers. */
static bool is_packed(const struct elf *elf)
{
    static const char mark[] = {'U', 'P', 'X', '!'};
    char found[sizeof mark];
    const uint64_t table_end = elf->header.e_phoff + elf->header.e_phnum * sizeof(Elf64_Phdr);
    return read_at(elf->file, found, sizeof found, table_end + sizeof(uint32_t)) &&
           memcmp(found, mark, sizeof mark) == 0;
}

/* False if the file is no x86-64 program, in which case `result` says what is known. */
static bool read_elf(struct elf *elf, int file, struct executable *result)
{
    struct stat status = {0};
    CALL(fstat, file, &status);
    *elf = (struct elf){.file = file, .size = (uint64_t)status.st_size};
    const Elf64_Ehdr *header = &elf->header;
    if (CALL(pread64, file, header, sizeof *header) < (int64_t)offsetof(Elf64_Ehdr, e_version) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        (header->e_ident[EI_DATA] != ELFDATA2MSB && header->e_type != ET_EXEC && header->e_type != ET_DYN)) {
        return false;
    }
    if (header->e_machine != EM_X86_64 && header->e_machine != EM_386) {
        result->obstacle = OBSTACLE_FOREIGN;
    } else if (header->e_machine == EM_386 || header->e_ident[EI_CLASS] == ELFCLASS32) {
        result->obstacle = OBSTACLE_32_BIT;
    } else {
        result->defect = read_segments(elf);
        result->obstacle = result->defect != NULL ? OBSTACLE_MALFORMED : OBSTACLE_NONE;
    }
    return result->obstacle == OBSTACLE_NONE;
}

/* Opening or reading what exec would refuse, such as a FIFO, could block or have an effect. Returns a negative errno on
 * failure. */
static int open_regular(int folder, const char *path, int flags, struct stat *status)
{
    const int64_t found = CALL(newfstatat, folder, path, status, flags & (AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW));
    if (found != 0 || !S_ISREG(status->st_mode) || (status->st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) == 0) {
        status->st_mode = 0;
        return found != 0 ? (int)found : -EACCES;
    }
    if (path[0] != '\0') {
        return (int)CALL(openat, folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    }
    if ((CALL(fcntl, folder, F_GETFL) & O_PATH) == 0) {
        return (int)CALL(fcntl, folder, F_DUPFD_CLOEXEC);
    }
    char link[] = "/proc/thread-self/fd/0123456789";
    char *digit = link + sizeof "/proc/thread-self/fd/";
    for (int rest = folder; rest >= 10; rest /= 10) {
        digit++;
    }
    *digit = '\0';
    for (int rest = folder; *--digit != '/'; rest /= 10) {
        *digit = (char)('0' + rest % 10);
    }
    return (int)CALL(openat, AT_FDCWD, link, O_RDONLY | O_CLOEXEC);
}

/* Both sizes count the NUL. */
static bool ends_with(const char *text, size_t size, const char *end, size_t end_size)
{
    return size >= end_size && memcmp(text + size - end_size, end, end_size) == 0;
}

/* The usual linkers are known by their names. Another that cannot be read is taken for glibc's. */
static bool names_other_linker(const struct elf *program)
{
    char path[PATH_MAX];
    const uint64_t size = program->interpreter.p_filesz;
    if (size == 0 || size > sizeof path || !read_at(program->file, path, size, program->interpreter.p_offset) ||
        path[size - 1] != '\0' || ends_with(path, size, GLIBC_LINKER, sizeof GLIBC_LINKER)) {
        return false;
    }
    if (ends_with(path, size, MUSL_LINKER, sizeof MUSL_LINKER)) {
        return true;
    }
    struct stat status;
    const int file = open_regular(AT_FDCWD, path, 0, &status);
    if (file < 0) {
        return false;
    }
    struct elf linker;
    struct executable unused = {0};
    const bool is_other = read_elf(&linker, file, &unused) && !is_glibc_linker(&linker);
    CALL(close, file);
    return is_other;
}

struct executable executable_examine_elf(int file)
{
    struct executable result = {0};
    struct elf elf;
    if (!read_elf(&elf, file, &result)) {
        return result;
    }
    if (elf.interpreter.p_type == PT_INTERP) {
        result.needs_injection = names_other_linker(&elf);
    } else if (is_packed(&elf)) {
        result.obstacle = OBSTACLE_PACKED;
    } else {
        result.needs_injection = !is_glibc_linker(&elf);
    }
    return result;
}

/* Such an exec ignores a preload, and under ptrace the kernel would withhold the privileges. `file` is negative if the
 * program may only be executed. */
static enum exec_obstacle privilege_obstacle(int file, const char *path, const struct stat *status)
{
    static const char capabilities[] = "security.capability";
    enum exec_obstacle obstacle = OBSTACLE_NONE;
    const int64_t user = CALL(getuid);
    if ((status->st_mode & S_ISUID) != 0 && status->st_uid != user) {
        obstacle = OBSTACLE_SETUID;
    } else if ((status->st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP) && status->st_gid != CALL(getgid)) {
        obstacle = OBSTACLE_SETGID;
    } else if (user != 0 &&
               (file >= 0 ? CALL(fgetxattr, file, capabilities) : CALL(getxattr, path, capabilities)) > 0) {
        obstacle = OBSTACLE_CAPABILITIES;
    } else {
        const bool keeps_other_ids = status->st_mode != 0 && (status->st_mode & (S_ISUID | S_ISGID)) == 0 &&
                                     (CALL(geteuid) != user || CALL(getegid) != CALL(getgid));
        return keeps_other_ids ? OBSTACLE_PRIVILEGED : OBSTACLE_NONE;
    }
    struct statfs disk = {0};
    (void)(file >= 0 ? CALL(fstatfs, file, &disk) : CALL(statfs, path, &disk));
    return (disk.f_flags & ST_NOSUID) != 0 || CALL(prctl, PR_GET_NO_NEW_PRIVS) == 1 ? OBSTACLE_NONE : obstacle;
}

/* The interpreter that the file's #! line names, within `line`; or NULL. */
static const char *read_interpreter(int file, char line[SCRIPT_LINE_MAX + 1])
{
    memset(line, 0, SCRIPT_LINE_MAX + 1);
    if (CALL(pread64, file, line, SCRIPT_LINE_MAX) < 2 || line[0] != '#' || line[1] != '!') {
        return NULL;
    }
    char *name = line + 2;
    while (*name == ' ' || *name == '\t') {
        name++;
    }
    char *end = name;
    while (*end != '\0' && *end != ' ' && *end != '\t' && *end != '\n') {
        end++;
    }
    *end = '\0';
    return name;
}

struct executable executable_examine(int folder, const char *path, int flags)
{
    char lines[2][SCRIPT_LINE_MAX + 1];
    for (int depth = 0; depth <= SCRIPT_DEPTH_MAX; depth++) {
        struct stat status = {0};
        const int file = open_regular(folder, path, flags, &status);
        if (file < 0) {
            return (struct executable){.is_missing = file == -ENOENT && status.st_mode == 0 && depth == 0,
                                       .lacked_descriptor = file == -EMFILE,
                                       .obstacle = privilege_obstacle(file, path, &status)};
        }
        const char *interpreter = read_interpreter(file, lines[depth % 2]);
        if (interpreter == NULL) {
            struct executable result = executable_examine_elf(file);
            result.obstacle = result.obstacle ?: privilege_obstacle(file, path, &status);
            CALL(close, file);
            return result;
        }
        CALL(close, file);
        folder = AT_FDCWD;
        path = interpreter;
        flags = 0;
    }
    return (struct executable){0};
}
