#include "runtime/modules/records.h"

#include "format/writer.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/base/text.h"
#include "runtime/log/log.h"
#include "runtime/modules/notes.h"

#include <sys/stat.h>

static bool is_same_file(const struct module_meta *a, const struct module_meta *b)
{
    return a->inode == b->inode && a->device == b->device && a->modified_ns == b->modified_ns &&
           a->is_program == b->is_program && memcmp(a->build_id, b->build_id, sizeof a->build_id) == 0;
}

static struct module_meta *find(struct trace_header *trace, const struct module_meta *wanted)
{
    for (uint64_t offset = trace->newest_module; offset != 0;) {
        struct module_meta *meta = trace_at(trace, offset);
        if (is_same_file(meta, wanted)) {
            return meta;
        }
        offset = meta->older;
    }
    return NULL;
}

static struct module_meta *create(struct trace_header *trace, const struct module_meta *wanted, const char *path)
{
    const size_t path_size = strlen(path) + 1;
    struct module_meta *meta = trace_begin_meta(trace, sizeof *meta + path_size);
    if (meta != NULL) {
        memcpy(&meta->id, &wanted->id, sizeof *meta - offsetof(struct module_meta, id));
        memcpy(meta->path, path, path_size);
        meta->id = ++trace->last_module;
        trace_publish_meta(meta, META_MODULE);
        trace_link(trace, &trace->newest_module, meta, &meta->older);
    }
    return meta;
}

static struct module_meta *intern(const struct thread *thread, const struct module *module)
{
    struct trace_header *trace = runtime.trace;
    struct stat status = {.st_ino = text_hash(0, module->path)};
    SYS(stat, module->path, &status);
    struct module_meta wanted = {.pid = thread->process->pid,
                                 .device = status.st_dev,
                                 .inode = status.st_ino,
                                 .modified_ns =
                                     (uint64_t)status.st_mtim.tv_sec * 1000000000U + (uint64_t)status.st_mtim.tv_nsec,
                                 .is_program = module->is_program};
    wanted.build_id_size = notes_build_id(module, wanted.build_id);

    struct module_meta *meta = find(trace, &wanted);
    if (meta == NULL) {
        lock_take(&trace->index_lock, thread->lock_owner, LOCK_SHARED);
        meta = find(trace, &wanted);
        meta = meta != NULL ? meta : create(trace, &wanted, module->path);
        lock_release(&trace->index_lock, thread->lock_owner);
    }
    return meta;
}

void module_announce(struct thread *thread, struct module *module)
{
    module->meta = intern(thread, module);
    struct mapping_meta *mapping = module->meta != NULL ? trace_begin_meta(runtime.trace, sizeof *mapping) : NULL;
    if (mapping != NULL) {
        mapping->module = module->meta->id;
        mapping->space = runtime.space;
        mapping->time = log_now(thread);
        mapping->bias = module->bias;
        mapping->start = module->start;
        mapping->end = module->end;
        trace_publish_meta(mapping, META_MAPPING);
    }
}
