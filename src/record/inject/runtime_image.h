/* libichnaea.so and the decoder, laid out and linked as one block of memory that can be put at any address. */
#ifndef ICHNAEA_RECORD_INJECT_RUNTIME_IMAGE_H
#define ICHNAEA_RECORD_INJECT_RUNTIME_IMAGE_H

#include "base/error.h"

#include <stdint.h>

enum image_library { IMAGE_RUNTIME, IMAGE_DECODER, IMAGE_LIBRARIES };

/* These are offsets into the image. */
struct image_part {
    uint64_t start;
    uint64_t data;     /* the first writable page */
    uint64_t file_end; /* only zeros follow */
    uint64_t end;
    bool is_like_file; /* the file's first pages can be mapped in place of those before `data` */
};

struct runtime_image {
    uint8_t *bytes; /* as they would be at address 0 */
    uint64_t size;
    struct image_part parts[IMAGE_LIBRARIES];
    GArray *pointers; /* uint64_t: the offsets of the words that hold addresses */
    uint64_t abi;     /* the offset of the struct attach_abi */
};

/* Links the files' contents. What neither defines is null if it is a function, and else reads as zero: so the runtime
 * finds a dynamic linker that lists no module. */
bool runtime_image_init(struct runtime_image *image, GBytes *const files[IMAGE_LIBRARIES], GError **error);
void runtime_image_deinit(struct runtime_image *image);

/* A copy of the part's bytes from `data` to `file_end`, for an image at `base`. The caller frees it. */
uint8_t *runtime_image_relocate(const struct runtime_image *image, const struct image_part *part, uint64_t base);

#endif
