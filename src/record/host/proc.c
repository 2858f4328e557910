#include "record/host/proc.h"

#include <stdlib.h>
#include <string.h>

char *proc_read(pid_t id, const char *name, size_t *size, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", id, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, size, error) ? text : NULL;
}

static GArray *list_ids(const char *path)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        if (g_ascii_isdigit(name[0])) {
            const pid_t id = (pid_t)strtol(name, NULL, 10);
            g_array_append_val(ids, id);
        }
    }
    return ids;
}

GArray *proc_processes(void)
{
    return list_ids("/proc");
}

GArray *proc_threads(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    GArray *threads = list_ids(path);
    for (guint i = threads->len; i-- > 0;) {
        if (g_array_index(threads, pid_t, i) == pid && thread_state(pid) == 'Z') {
            g_array_remove_index(threads, i);
        }
    }
    return threads;
}

char *thread_status_field(pid_t tid, const char *name)
{
    g_autofree char *status = proc_read(tid, "status", NULL, NULL);
    g_autofree char *label = g_strdup_printf("\n%s:\t", name);
    const char *value = status != NULL ? strstr(status, label) : NULL;
    value = value != NULL ? value + strlen(label) : "";
    return g_strndup(value, strcspn(value, "\n"));
}

uint64_t thread_status_number(pid_t tid, const char *name, unsigned base)
{
    g_autofree char *value = thread_status_field(tid, name);
    return g_ascii_strtoull(value, NULL, base);
}

uint32_t thread_own_id(pid_t tid)
{
    g_autofree char *ids = thread_status_field(tid, "NSpid");
    const char *last = strrchr(ids, '\t');
    return (uint32_t)strtoul(last != NULL ? last : ids, NULL, 10);
}

char thread_state(pid_t tid)
{
    g_autofree char *value = thread_status_field(tid, "State");
    return (char)(value[0] != '\0' ? value[0] : 'X');
}

bool thread_has_ended(pid_t tid)
{
    const char state = thread_state(tid);
    return state == 'Z' || state == 'X';
}
