/* Reaches a secret through zlib and libc. Each argument names a further deed. */
#include "ichnaea.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define STEP __attribute__((noinline))

enum { BLOCK = 64 };

unsigned char secret[BLOCK] = "hunter2";
struct {
    int first;
    int second;
    int rest[2];
} parts;
static volatile unsigned long sink;
static volatile size_t length = 8;

static STEP void digest(void)
{
    sink = adler32(1, secret, 2);
}

static STEP void sign(void)
{
    digest();
    sink++;
}

static STEP void leak(void)
{
    sink = adler32(1, secret, 3);
}

static STEP void steal(void)
{
    digest();
    sink--;
}

static STEP void duplicate(void)
{
    char copy[BLOCK] = "";
    memcpy(copy, secret, length);
    sink = (unsigned char)copy[length - 1];
}

static STEP void replace(void)
{
    unsigned char packed[BLOCK];
    uLongf packed_size = sizeof packed;
    uLongf size = sizeof secret;
    sink = compress(packed, &packed_size, (const Bytef *)"swordfish", 9) == Z_OK &&
           uncompress(secret, &size, packed, packed_size) == Z_OK;
}

static void *allocate(void *context, unsigned count, unsigned size)
{
    sink = secret[0] + (context != NULL);
    return calloc(count, size);
}

static STEP void call_back(void)
{
    z_stream stream = {.zalloc = allocate};
    sink = inflateInit(&stream) == Z_OK && inflateEnd(&stream) == Z_OK;
}

static STEP void unobserved(void)
{
    ichnaea_pause();
    leak();
    ichnaea_resume();
}

static STEP void blocks(void)
{
    for (size_t size = 8; size <= BLOCK; size *= 2) {
        volatile char *block = malloc(size);
        block[0] = 1;
        free((void *)block);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } deeds[] = {
        {"leak", leak},           {"steal", steal},           {"duplicate", duplicate}, {"replace", replace},
        {"call_back", call_back}, {"unobserved", unobserved}, {"blocks", blocks},
    };
    sign();
    parts.first = parts.second = argc;
    for (int i = 1; i < argc; i++) {
        for (size_t j = 0; j < sizeof deeds / sizeof *deeds; j++) {
            if (strcmp(argv[i], deeds[j].name) == 0) {
                deeds[j].run();
            }
        }
    }
    return 0;
}
