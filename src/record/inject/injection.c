#include "record/inject/injection.h"

#include "base/file_io.h"
#include "format/call_tag.h"
#include "kernel/calls.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <Zydis/Zydis.h>

#define CALL_TAG ((uint64_t)OWN_CALL_TAG << 32)

#define ORDER_PATH_MAX 1024U

/* For each library, it tries to map the code from the file, and makes the data writable. It reports 0 unless the
 * second has failed. */
extern const char mapping_code[], mapping_code_end[];

struct mapping_orders {
    struct {
        uint64_t path, code, code_size, data, data_size;
    } libraries[IMAGE_LIBRARIES];
    uint64_t report;
    char paths[IMAGE_LIBRARIES][ORDER_PATH_MAX]; /* empty if the process is not to try */
};

static GBytes *map_file(struct injector *injector, enum image_library library, GError **error)
{
    stat(injector->paths[library], &injector->files[library]);
    g_autoptr(GMappedFile) file = g_mapped_file_new(injector->paths[library], FALSE, error);
    return file != NULL ? g_mapped_file_get_bytes(file) : NULL;
}

bool injector_init(struct injector *injector, const char *runtime_path, GError **error)
{
    /* The tool is linked with the same decoder as the runtime. */
    Dl_info decoder = {0};
    dladdr(dlsym(RTLD_NEXT, G_STRINGIFY(ZydisDecoderInit)), &decoder);
    *injector = (struct injector){.paths = {runtime_path, decoder.dli_fname}};
    if (decoder.dli_fname == NULL) {
        return fail_with(error, "this build has no shared libZydis; build it with the one in Debian's libzydis-dev");
    }
    g_autoptr(GBytes) runtime_file = map_file(injector, IMAGE_RUNTIME, error);
    g_autoptr(GBytes) decoder_file = runtime_file != NULL ? map_file(injector, IMAGE_DECODER, error) : NULL;
    return decoder_file != NULL &&
           runtime_image_init(&injector->image, (GBytes *[]){runtime_file, decoder_file}, error);
}

void injector_deinit(struct injector *injector)
{
    runtime_image_deinit(&injector->image);
}

uint64_t auxv_find(struct auxv auxv, uint64_t type)
{
    for (size_t at = 0; at + sizeof(Elf64_auxv_t) <= auxv.size; at += sizeof(Elf64_auxv_t)) {
        Elf64_auxv_t entry;
        memcpy(&entry, auxv.bytes + at, sizeof entry);
        if (entry.a_type == type) {
            return entry.a_un.a_val;
        }
    }
    return 0;
}

/* The headers come from the file, since a program need not have them in its memory. */
static bool describe_program(struct injection *injection, pid_t tid, struct auxv auxv)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", tid);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    Elf64_Ehdr header = {0};
    bool is_read = file_read_at(file, 0, &header, sizeof header) && header.e_phnum <= INJECTION_MAX_SEGMENTS;
    const size_t size = header.e_phnum * sizeof(Elf64_Phdr);
    is_read = is_read && file_read_at(file, header.e_phoff, injection->segments, size);
    close(file);
    injection->segment_count = header.e_phnum;
    injection->program_bias = auxv_find(auxv, AT_ENTRY) - header.e_entry;
    return is_read;
}

/* The end of the last page of an executable segment, if no segment reaches into it; else 0. */
static uint64_t spare_code_in(const Elf64_Phdr *segments, size_t count, uint64_t bias)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t end = segments[i].p_vaddr + segments[i].p_memsz;
        const uint64_t page_end = (end + TRACE_PAGE - 1) & ~(uint64_t)(TRACE_PAGE - 1);
        bool is_spare =
            segments[i].p_type == PT_LOAD && (segments[i].p_flags & PF_X) != 0 && page_end - end >= REMOTE_STUB_ROOM;
        for (size_t later = i + 1; later < count; later++) {
            is_spare &= segments[later].p_type != PT_LOAD || segments[later].p_vaddr >= page_end;
        }
        if (is_spare) {
            return bias + page_end - REMOTE_STUB_ROOM;
        }
    }
    return 0;
}

/* Writing there gives the process its own copy of the page, so the vDSO's is better than one of the program's. */
static uint64_t find_spare_code(const struct remote_thread *thread, const struct injection *injection, uint64_t vdso)
{
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    const bool has_vdso = vdso != 0 && file_read_at(thread->memory, vdso, &header, sizeof header) &&
                          file_read_at(thread->memory, vdso + header.e_phoff, &segment, sizeof segment);
    const uint64_t spare = has_vdso ? spare_code_in(&segment, 1, vdso - segment.p_vaddr) : 0;
    return spare != 0 ? spare : spare_code_in(injection->segments, injection->segment_count, injection->program_bias);
}

/* MAP_STACK keeps huge pages away. */
static int64_t map_private(const struct remote_thread *thread, uint64_t size, uint64_t protection)
{
    return remote_call(
        thread, SYS_mmap,
        (const uint64_t[6]){0, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, CALL_TAG | UINT32_MAX});
}

static bool finds_same_file(const struct injector *injector, enum image_library library, pid_t tid)
{
    const char *path = injector->paths[library];
    const struct stat *ours = &injector->files[library];
    g_autofree char *through_root = g_strdup_printf("/proc/%d/root%s", tid, path);
    struct stat theirs;
    return path[0] == '/' && strlen(path) < ORDER_PATH_MAX && stat(through_root, &theirs) == 0 &&
           theirs.st_dev == ours->st_dev && theirs.st_ino == ours->st_ino &&
           memcmp(&theirs.st_mtim, &ours->st_mtim, sizeof ours->st_mtim) == 0;
}

/* The code that does this lies in a page behind the image. */
static bool map_parts(const struct injector *injector, const struct remote_thread *thread, uint64_t base)
{
    const uint64_t code = base + injector->image.size;
    const size_t code_size = (size_t)(mapping_code_end - mapping_code);
    struct mapping_orders orders = {.report = remote_report_address(thread)};
    for (enum image_library i = 0; i < IMAGE_LIBRARIES; i++) {
        const struct image_part *part = &injector->image.parts[i];
        orders.libraries[i].path = code + code_size + (size_t)(orders.paths[i] - (char *)&orders);
        orders.libraries[i].code = base + part->start;
        orders.libraries[i].code_size = part->data - part->start;
        orders.libraries[i].data = base + part->data;
        orders.libraries[i].data_size = part->end - part->data;
        if (part->is_like_file && finds_same_file(injector, i, thread->tid)) {
            g_strlcpy(orders.paths[i], injector->paths[i], ORDER_PATH_MAX);
        }
    }
    return file_write_at(thread->memory, code, mapping_code, code_size) &&
           file_write_at(thread->memory, code + code_size, &orders, sizeof orders) && remote_run(thread, code) == 0;
}

/* The memory is born executable, as MemoryDenyWriteExecute demands. Returns its address, or a negative errno. */
static int64_t map_image(const struct injector *injector, const struct remote_thread *thread)
{
    const uint64_t size = injector->image.size + TRACE_PAGE;
    const int64_t base = map_private(thread, size, PROT_READ | PROT_EXEC);
    if (base >= 0 && !map_parts(injector, thread, (uint64_t)base)) {
        remote_call(thread, SYS_munmap, (const uint64_t[6]){(uint64_t)base, size, [5] = CALL_TAG});
        return -ENOMEM;
    }
    return base;
}

/* The runtime's data comes last, since a later attach takes the dynamic section there for a whole runtime. */
static bool write_image(const struct runtime_image *image, const struct remote_thread *thread, uint64_t base)
{
    for (size_t i = IMAGE_LIBRARIES; i-- > 0;) {
        const struct image_part *part = &image->parts[i];
        char magic[SELFMAG];
        const bool is_mapped = file_read_at(thread->memory, base + part->start, magic, sizeof magic) &&
                               memcmp(magic, ELFMAG, SELFMAG) == 0;
        g_autofree uint8_t *data = runtime_image_relocate(image, part, base);
        if ((!is_mapped && !file_write_at(thread->memory, base + part->start, image->bytes + part->start,
                                          part->data - part->start)) ||
            !file_write_at(thread->memory, base + part->data, data, part->file_end - part->data)) {
            return false;
        }
    }
    return true;
}

static bool begin_calls(struct remote_thread *thread, struct auxv auxv, struct injection *injection, GError **error)
{
    if (!describe_program(injection, thread->tid, auxv)) {
        return fail_with(error, "its program headers cannot be read, or are more than %u", INJECTION_MAX_SEGMENTS);
    }
    const uint64_t spare = find_spare_code(thread, injection, auxv_find(auxv, AT_SYSINFO_EHDR));
    if (spare == 0) {
        return fail_with(error, "it has no vDSO, and no spare bytes after its code");
    }
    return remote_calls_begin(thread, spare) ||
           fail_with(error, "the kernel forbids writing to its code (proc_mem.force_override)");
}

uint64_t injection_map_stacks(struct remote_thread *thread, struct auxv auxv, const struct user_regs_struct *after,
                              size_t size, GError **error)
{
    struct injection unused;
    if (!begin_calls(thread, auxv, &unused, error)) {
        return 0;
    }
    const int64_t start = map_private(thread, size, PROT_READ | PROT_WRITE);
    remote_calls_end(thread, after);
    return start >= 0 ? (uint64_t)start : fail_with(error, "it cannot map memory: %s", g_strerror((int)-start));
}

bool injector_inject(const struct injector *injector, struct remote_thread *thread, struct auxv auxv,
                     const struct user_regs_struct *after, struct injected *injected, GError **error)
{
    const struct runtime_image *image = &injector->image;
    struct injection injection = {0};
    if (!begin_calls(thread, auxv, &injection, error)) {
        return false;
    }
    const int64_t mapped = map_image(injector, thread);
    remote_calls_end(thread, after);
    if (mapped < 0) {
        return fail_with(error, "it cannot map code: %s", g_strerror((int)-mapped));
    }
    const uint64_t base = (uint64_t)mapped;
    struct attach_abi abi;
    memcpy(&abi, image->bytes + image->abi, offsetof(struct attach_abi, request));
    injection.decoder = base + image->parts[IMAGE_DECODER].start;
    g_strlcpy(injection.decoder_path, injector->paths[IMAGE_DECODER], sizeof injection.decoder_path);
    *injected = (struct injected){.abi = base + image->abi, .exec_entry = base + (uintptr_t)abi.exec_entry};
    const size_t used = offsetof(struct injection, segments) + injection.segment_count * sizeof(Elf64_Phdr);
    return (file_write_at(thread->memory, base + (uintptr_t)abi.injection, &injection, used) &&
            write_image(image, thread, base)) ||
           fail_with(error, "it has no memory left for the runtime");
}

void attach_request_init(struct attach_request *request, const struct trace_file *file, const char *library,
                         struct auxv auxv)
{
    *request = (struct attach_request){0};
    memcpy(request->auxv, auxv.bytes, MIN(auxv.size, sizeof request->auxv - sizeof(Elf64_auxv_t)));
    g_snprintf(request->trace, sizeof request->trace, "%016" PRIx64 ":%016" PRIx64 ":%s", file->header->token,
               file->header->secret, file->path);
    g_strlcpy(request->library, library, sizeof request->library);
}
