#include "runtime/gate/io_paths.h"

#include "runtime/base/lock.h"
#include "runtime/base/maps.h"
#include "runtime/base/runtime.h"
#include "runtime/base/text.h"
#include "runtime/guard/program_memory.h"

#include <fcntl.h>
#include <linux/limits.h>

static int64_t read_link(char *out, const char *link)
{
    const int64_t length = SYS(readlink, link, out, PATH_MAX - 1);
    out[length > 0 ? length : 0] = '\0';
    return length;
}

/* Paths are not cached, since dup, fork, rename or another thread can change them. */
bool path_of_descriptor(char *out, int descriptor)
{
    char link[48];
    text_format(link, sizeof link, "/proc/thread-self/fd/%u", (unsigned)descriptor);
    if (read_link(out, link) > 0) {
        return out[0] == '/';
    }
    const int64_t position = SYS(lseek, descriptor, 0, SEEK_CUR);
    if (position >= 0) {
        report(NOTICE_BEHAVIOUR, "A process could not read /proc, so some of its I/O is logged without a path.");
    }
    return position != -ESPIPE;
}

static bool is_dot_component(const char *name)
{
    return name[0] == '.' && (name[1] == '/' || name[1] == '\0');
}

void path_of_name(char *out, int folder, uintptr_t name)
{
    char given[PATH_MAX];
    program_read_string(given, name, sizeof given);
    const bool has_folder = given[0] != '/' && given[0] != '\0' &&
                            (folder == AT_FDCWD ? SYS(getcwd, out, PATH_MAX) > 0 : path_of_descriptor(out, folder)) &&
                            out[0] == '/';
    const size_t length = has_folder ? strlen(out) : 0;
    const char *rest = given;
    while (has_folder && (is_dot_component(rest) || rest[0] == '/')) {
        rest++;
    }
    text_format(out + length, PATH_MAX - length, "%s%s", length > 1 && rest[0] != '\0' ? "/" : "", rest);
}

bool path_of_mapping(char *out, uintptr_t address)
{
    struct mapping mapping;
    runtime_lock();
    const bool found = maps_find(address, &mapping) && mapping.inode != 0;
    runtime_unlock();
    if (found) {
        char link[64];
        text_format(link, sizeof link, "/proc/self/map_files/%lx-%lx", mapping.start, mapping.end);
        read_link(out, link);
    }
    return found;
}
