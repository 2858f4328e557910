#include "runtime/process/environment.h"

#include "runtime/base/runtime.h"
#include "runtime/base/text.h"
#include "runtime/guard/program_memory.h"
#include "runtime/log/file.h"

#define PRELOAD_ENTRY "LD_PRELOAD="
#define JOIN_ENTRY TRACE_ENV_JOIN "="
#define LONGEST_ENTRY 0x20000U

/* The program may write over its environment, as it does to change its title. */
static const char *copy_of(const char *text)
{
    LARGE_STATIC static char copy[4096];
    text_format(copy, sizeof copy, "%s", text);
    return copy;
}

bool environment_take(char **environment, struct launch *launch)
{
    const char *libraries = "";
    size_t count = 0;
    *launch = (struct launch){.output_path = TRACE_DEFAULT_NAME};
    for (; environment != NULL && environment[count] != NULL; count++) {
        const char *output = text_after(environment[count], TRACE_ENV_OUTPUT "=");
        launch->output_path = output != NULL && *output != '\0' ? copy_of(output) : launch->output_path;
        libraries = text_after(environment[count], PRELOAD_ENTRY) ?: libraries;
        launch->trace_address = text_after(environment[count], JOIN_ENTRY) ?: launch->trace_address;
    }
    if (!text_contains(libraries, "libichnaea")) {
        return false;
    }
    launch->auxv = (const Elf64_auxv_t *)&environment[count + 1];
    if (count >= 2 && text_after(environment[count - 2], PRELOAD_ENTRY) != NULL &&
        text_after(environment[count - 1], JOIN_ENTRY) != NULL) {
        /* Some programs look for the auxiliary vector right behind the list, and find it one entry longer. */
        environment[count - 2] = NULL;
        environment[count - 1] = (char *)AT_IGNORE;
    }
    return true;
}

static bool starts_with(uintptr_t entry, const char *prefix)
{
    char start[sizeof JOIN_ENTRY] = "";
    program_read(start, entry, strlen(prefix));
    return text_equal(start, prefix);
}

uintptr_t environment_extend(uintptr_t environment, struct buffer *room)
{
    size_t count = 0;
    uintptr_t libraries = 0;
    uintptr_t last = 0;
    for (uint64_t entry = 0; environment != 0; count++, last = entry) {
        if (!program_load(environment + count * sizeof entry, &entry)) {
            return environment;
        }
        if (entry == 0) {
            break;
        }
        libraries = starts_with(entry, PRELOAD_ENTRY) ? entry + strlen(PRELOAD_ENTRY) : libraries;
    }
    if (runtime.library_path == NULL || (last != 0 && starts_with(last, JOIN_ENTRY))) {
        return environment;
    }
    const size_t libraries_size = libraries != 0 ? program_string_size(libraries, LONGEST_ENTRY) : 0;
    const size_t list_size = (count + 3) * sizeof(char *);
    const size_t preload_size = sizeof PRELOAD_ENTRY + strlen(runtime.library_path) + 1 + libraries_size;
    const size_t join_size = sizeof JOIN_ENTRY + strlen(trace_file_address());
    room->size = 0;
    char **list = buffer_extend(room, list_size + preload_size + join_size);
    if (list == NULL) {
        return environment;
    }
    char *preload = (char *)list + list_size;
    char *join = preload + preload_size;
    size_t length =
        text_format(preload, preload_size, PRELOAD_ENTRY "%s%s", runtime.library_path, libraries_size > 1 ? ":" : "");
    length += program_read(preload + length, libraries, libraries_size);
    preload[length] = '\0';
    text_format(join, join_size, JOIN_ENTRY "%s", trace_file_address());
    program_read(list, environment, count * sizeof *list);
    list[count] = preload;
    list[count + 1] = join;
    list[count + 2] = NULL;
    return (uintptr_t)list;
}
