/* The modules of a running process, read from its memory: their files may have been replaced since it started. */
#ifndef ICHNAEA_RECORD_ATTACH_IMAGES_H
#define ICHNAEA_RECORD_ATTACH_IMAGES_H

#include "record/attach/target.h"

struct code_bounds {
    uint64_t start;
    uint64_t end;
};

static inline bool code_bounds_contain(struct code_bounds bounds, uint64_t address)
{
    return address >= bounds.start && address < bounds.end;
}

struct image {
    char *name; /* as the dynamic linker has it; empty for the program */
    uint64_t bias;
    struct code_bounds code;
    uint64_t symbols;
    uint64_t strings;
    uint64_t gnu_hash;
    uint64_t hash;
};

struct images {
    GArray *list;               /* struct image, in load order */
    uint64_t debug;             /* the address of the linker's r_debug, or 0 in a static program */
    const struct image *linker; /* these two are glibc's, and NULL without its linker */
    const struct image *libc;
    const struct image *runtime; /* or NULL */
};

/* Waits for a process that is still starting. */
bool images_init(struct images *images, const struct target *target, GError **error);
void images_deinit(struct images *images);

/* False while the dynamic linker is adding or removing a module. */
bool images_are_consistent(const struct images *images, const struct target *target);

/* What the image exports under that name; `start` is 0 if nothing. */
struct code_bounds image_symbol(const struct image *image, const struct target *target, const char *name);

/* The first image that exports the name, or NULL. */
const struct image *images_exporter(const struct images *images, const struct target *target, const char *name);

/* The address of these bytes in the image's code, or 0. */
uint64_t image_find_code(const struct image *image, const struct target *target, const void *bytes, size_t size);

/* Paths by which we can open the program and then its libraries. */
char **images_paths(const struct images *images, const struct target *target);

#endif
