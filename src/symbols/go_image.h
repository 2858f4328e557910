/* A Go module's memory as it is once loaded at its own addresses, and the types that it describes there for reflection.
 * Stripping leaves both. */
#ifndef ICHNAEA_SYMBOLS_GO_IMAGE_H
#define ICHNAEA_SYMBOLS_GO_IMAGE_H

#include "base/cursor.h"

#include <gelf.h>

struct go_image;

/* `elf` must outlive it. */
struct go_image *go_image_create(Elf *elf);
void go_image_destroy(struct go_image *image);

/* From the address to the end of its segment. It has failed if the file has no bytes there. */
struct cursor go_image_at(const struct go_image *image, uint64_t address);

/* A number of up to 8 bytes, or 0. */
uint64_t go_image_number(const struct go_image *image, uint64_t address, size_t size);

/* The lowest address from `from` on that has those bytes, or 0. */
uint64_t go_image_search(const struct go_image *image, uint64_t from, const void *bytes, size_t size);

struct go_field {
    const char *name;
    uint32_t *offset;
};

/* Finds the offsets in a struct that has all those fields, in that order. The first should have a rare name. */
bool go_image_find_fields(const struct go_image *image, const struct go_field *fields, size_t count);

#endif
