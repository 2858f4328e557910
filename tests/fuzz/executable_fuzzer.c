/* Any file is examined as a program, and linked as the runtime and as the decoder, without a stray access. An image
 * that is made keeps its pointers within the bytes that are relocated. */
#include "format/attach.h"
#include "kernel/executable.h"
#include "record/inject/runtime_image.h"
#include "target.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static void examine(const uint8_t *data, size_t size)
{
    const int file = memfd_create("program", MFD_CLOEXEC);
    g_assert(file >= 0 && write(file, data, size) == (ssize_t)size);
    const struct executable found = executable_examine(file, "", AT_EMPTY_PATH);
    g_assert((found.defect != NULL) == (found.obstacle == OBSTACLE_MALFORMED));
    g_assert(found.obstacle == OBSTACLE_NONE || exec_obstacle_text(found.obstacle) != NULL);
    close(file);
    /* No descriptor has been left open. */
    const int next = dup(STDIN_FILENO);
    g_assert(next == file && fcntl(file + 1, F_GETFD) < 0);
    close(next);
}

static void link_image(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) file = g_bytes_new_static(data, size);
    g_autoptr(GError) error = NULL;
    struct runtime_image image;
    if (!runtime_image_init(&image, (GBytes *[]){file, file}, &error)) {
        g_assert(error != NULL);
        return;
    }
    g_assert(image.abi + sizeof(struct attach_abi) <= image.size);
    for (size_t i = 0; i < IMAGE_LIBRARIES; i++) {
        const struct image_part *part = &image.parts[i];
        g_assert(part->start <= part->data && part->data <= part->file_end && part->file_end <= part->end &&
                 part->end <= image.size);
        g_free(runtime_image_relocate(&image, part, UINT64_C(1) << 40));
    }
    runtime_image_deinit(&image);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    examine(data, size);
    link_image(data, size);
    return 0;
}
