#include "record/host/program.h"

#include "record/host/limits.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The kernel's limits for a #! line, and for scripts that interpret scripts. */
#define SCRIPT_LINE_MAX 256
#define SCRIPT_DEPTH_MAX 5

static const char *remedy_for(const char *name, int cause)
{
    switch (cause) {
    case ENOENT:
        return strchr(name, '/') == NULL && access(name, X_OK) == 0 ? "it is not on PATH, so put ./ before it" : NULL;
    case EACCES:
        return "it must be a file with execute permission (chmod +x), on a disk that is not mounted noexec";
    case ENOEXEC:
        return "it is neither a complete executable nor a script, so build it again";
    case ETXTBSY:
        return "wait until whatever is writing it has finished";
    case E2BIG:
        return "shorten the arguments or the environment, or raise `ulimit -s`";
    case EAGAIN:
    case EMFILE:
    case ENOMEM:
        return limits_remedy(cause);
    default:
        return NULL;
    }
}

static bool cannot_run(const char *name, int cause, GError **error)
{
    const char *remedy = remedy_for(name, cause);
    g_set_error(error, PROGRAM_ERROR, cause == ENOENT ? PROGRAM_ERROR_NOT_FOUND : PROGRAM_ERROR_CANNOT_RUN,
                "cannot run '%s': %s%s%s", name, cause == ENOENT ? "not found" : g_strerror(cause),
                remedy != NULL ? "; " : "", remedy != NULL ? remedy : "");
    return false;
}

bool program_exec_failed(const struct program *program, const char *name, int cause, GError **error)
{
    if (cause != ENOENT || access(program->path, F_OK) != 0) {
        return cannot_run(name, cause, error);
    }
    g_set_error(error, PROGRAM_ERROR, PROGRAM_ERROR_NOT_FOUND,
                "cannot run '%s': the dynamic linker that it names is not found; `readelf -l` shows which to install",
                name);
    return false;
}

/* 0, or the errno that exec would give. */
static int executable_error(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || eaccess(path, X_OK) != 0) {
        return errno == ENOTDIR ? ENOENT : errno;
    }
    if (S_ISDIR(status.st_mode)) {
        return EISDIR;
    }
    return S_ISREG(status.st_mode) ? 0 : EACCES;
}

static int search_path(const char *name, char **found)
{
    if (name[0] == '\0' || strchr(name, '/') != NULL) {
        *found = g_strdup(name);
        return executable_error(name);
    }
    const char *search = g_getenv("PATH");
    g_auto(GStrv) folders = g_strsplit(search != NULL ? search : _PATH_DEFPATH, ":", -1);
    int cause = ENOENT;
    for (char **folder = folders; *folder != NULL; folder++) {
        g_autofree char *path = g_build_filename(**folder == '\0' ? "." : *folder, name, NULL);
        const int failure = executable_error(path);
        if (failure == 0) {
            *found = g_steal_pointer(&path);
            return 0;
        }
        if (failure == EACCES && access(path, F_OK) == 0) {
            cause = EACCES;
        }
    }
    return cause;
}

int64_t executable_host_call(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    const long result = syscall(number, a, b, c, d, 0UL);
    return result >= 0 ? result : -errno;
}

bool program_check_obstacle(const char *path, struct executable executable, GError **error)
{
    const char *cause = exec_obstacle_text(executable.obstacle);
    switch (executable.obstacle) {
    case OBSTACLE_NONE:
        return true;
    case OBSTACLE_32_BIT:
        return fail_with(error, "%s %s, and only x86-64 can be traced; rebuild it with -m64", path, cause);
    case OBSTACLE_FOREIGN:
        return fail_with(error, "%s %s, and only x86-64 can be traced", path, cause);
    case OBSTACLE_PACKED:
        return fail_with(error, "%s %s, which hides its code and its names; unpack a copy with `upx -d`", path, cause);
    case OBSTACLE_MALFORMED:
        g_set_error(error, PROGRAM_ERROR, PROGRAM_ERROR_CANNOT_RUN, "%s %s: %s; build or copy it again", path, cause,
                    executable.defect);
        return false;
    default:
        return fail_with(error,
                         "%s %s, and cannot keep its privileges while it is traced; record a plain copy (cp), as a "
                         "user who has the privileges that it needs",
                         path, cause);
    }
}

static bool check_interpreter(struct program *program, const char *interpreter, GError **error)
{
    const int cause = executable_error(interpreter);
    if (cause == 0) {
        return true;
    }
    g_set_error(error, PROGRAM_ERROR, cause == ENOENT ? PROGRAM_ERROR_NOT_FOUND : PROGRAM_ERROR_CANNOT_RUN,
                "cannot run '%s': its interpreter '%s': %s%s", program->path, interpreter, g_strerror(cause),
                g_str_has_suffix(interpreter, "\r") ? "; the script has CRLF line ends" : "");
    return false;
}

static ssize_t read_start(const char *path, char *start)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return -1;
    }
    const ssize_t length = read(fd, start, SCRIPT_LINE_MAX);
    close(fd);
    return length;
}

static bool find_image(struct program *program, GError **error)
{
    g_autofree char *path = g_strdup(program->path);
    for (int depth = 0; depth < SCRIPT_DEPTH_MAX; depth++) {
        char start[SCRIPT_LINE_MAX + 1] = {0};
        const ssize_t length = read_start(path, start);
        if (length < 0) {
            return program_check_obstacle(path, executable_examine(AT_FDCWD, path, 0), error);
        }
        if (memcmp(start, ELFMAG, SELFMAG) == 0) {
            program->image = g_steal_pointer(&path);
            return true;
        }
        const char *interpreter = _PATH_BSHELL;
        char *line = start + 2 + strspn(start + 2, " \t");
        if (g_str_has_prefix(start, "#!") && strcspn(line, " \t\n") > 0) {
            line[strcspn(line, " \t\n")] = '\0';
            interpreter = line;
        } else if (depth == 0 && strlen(start) == (size_t)length) {
            program->needs_shell = true;
        } else {
            return true;
        }
        if (!check_interpreter(program, interpreter, error)) {
            return false;
        }
        g_free(path);
        path = g_strdup(interpreter);
    }
    return true;
}

bool program_init(struct program *program, const char *name, GError **error)
{
    *program = (struct program){0};
    const int cause = search_path(name, &program->path);
    if (cause != 0) {
        return cannot_run(name, cause, error);
    }
    if (!find_image(program, error)) {
        return false;
    }
    if (program->image == NULL) {
        return true;
    }
    const struct executable executable = executable_examine(AT_FDCWD, program->image, 0);
    program->needs_injection = executable.needs_injection;
    if (program_check_obstacle(program->image, executable, error)) {
        return true;
    }
    if (strcmp(program->image, program->path) != 0) {
        g_prefix_error(error, "cannot trace the script %s: its interpreter ", program->path);
    }
    return false;
}

void program_deinit(struct program *program)
{
    g_clear_pointer(&program->path, g_free);
    g_clear_pointer(&program->image, g_free);
}
