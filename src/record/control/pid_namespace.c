#include "record/control/pid_namespace.h"

#include "record/host/proc.h"

#include <sys/stat.h>

static uint32_t namespace_of(const char *process)
{
    g_autofree char *path = g_strdup_printf("/proc/%s/ns/pid", process);
    struct stat status;
    return stat(path, &status) == 0 ? (uint32_t)status.st_ino : 0;
}

static pid_t find_thread(pid_t pid, uint32_t id)
{
    g_autoptr(GArray) threads = proc_threads(pid);
    pid_t found = thread_own_id(pid) == id ? pid : 0;
    for (guint i = 0; found == 0 && i < threads->len; i++) {
        found = thread_own_id(g_array_index(threads, pid_t, i)) == id ? g_array_index(threads, pid_t, i) : 0;
    }
    return found;
}

pid_t pid_namespace_translate(const struct process_meta *process, uint32_t id)
{
    const uint32_t theirs = RECORD_SIZE(process->head) > PROCESS_META_LEAST_SIZE ? process->pid_namespace : 0;
    if (theirs == 0 || id == 0 || theirs == namespace_of("self")) {
        return (pid_t)id;
    }
    g_autoptr(GArray) processes = proc_processes();
    pid_t found = 0;
    for (guint i = 0; found == 0 && i < processes->len; i++) {
        const pid_t pid = g_array_index(processes, pid_t, i);
        g_autofree char *name = g_strdup_printf("%d", pid);
        found = namespace_of(name) == theirs ? find_thread(pid, id) : 0;
    }
    return found;
}
