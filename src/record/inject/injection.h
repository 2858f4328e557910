/* Puts the runtime into a process that has no dynamic linker of glibc's to load it. The process maps the code from the
 * files where it can, which is fast. Where it cannot, as in another root folder, it is given a copy. */
#ifndef ICHNAEA_RECORD_INJECT_INJECTION_H
#define ICHNAEA_RECORD_INJECT_INJECTION_H

#include "format/attach.h"
#include "record/inject/remote_calls.h"
#include "record/inject/runtime_image.h"
#include "record/tracefile/trace_file.h"

#include <sys/stat.h>

struct injector {
    struct runtime_image image;
    const char *paths[IMAGE_LIBRARIES];
    struct stat files[IMAGE_LIBRARIES]; /* as they were when the image was made */
};

/* The path must outlive the injector. */
bool injector_init(struct injector *injector, const char *runtime_path, GError **error);
void injector_deinit(struct injector *injector);

/* The auxiliary vector, as /proc gives it. */
struct auxv {
    char *bytes;
    size_t size;
};

uint64_t auxv_find(struct auxv auxv, uint64_t type);

struct injected {
    uint64_t abi; /* the address of the struct attach_abi */
    uint64_t exec_entry;
};

/* The runtime then does nothing until it is entered. Whatever the result, the thread is left with the registers
 * `after`. */
bool injector_inject(const struct injector *injector, struct remote_thread *thread, struct auxv auxv,
                     const struct user_regs_struct *after, struct injected *injected, GError **error);

/* Has the thread map memory for stacks, and leaves it likewise. Returns the address, or 0. */
uint64_t injection_map_stacks(struct remote_thread *thread, struct auxv auxv, const struct user_regs_struct *after,
                              size_t size, GError **error);

/* What the runtime needs to join the trace, however it was loaded. `library` is what later programs are to preload. */
void attach_request_init(struct attach_request *request, const struct trace_file *file, const char *library,
                         struct auxv auxv);

#endif
