/* One run of a campaign. Each letter of the input's file name is a step, and further arguments become marks. */
#include "ichnaea.h"

#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEP __attribute__((noinline))

volatile struct {
    int limit;
    int used;
    char name[64];
    uint64_t large;
    int64_t small;
    double ratio;
} state;

static inline __attribute__((always_inline)) void set_limit(int limit)
{
    state.limit = limit; /* set_limit */
}

static STEP void copy_name(const char *name)
{
    memcpy((char *)state.name, name, strlen(name)); /* copy_name */
    state.used = 1;
}

static STEP void read_name(void)
{
    if (read(open("/dev/zero", O_RDONLY), (char *)state.name, 8) != 8) { /* read_name */
        abort();
    }
}

static STEP void store_numbers(void)
{
    state.large = UINT64_MAX;
    state.large = 999999999999999;
    state.small = -1;
    state.small = INT64_MIN;
    state.ratio = -2.5e-7;
    state.ratio = -__builtin_inf();
}

static STEP void run_generated_code(void)
{
    static const uint8_t store_seven[] = {0xc7, 0x07, 7, 0, 0, 0, 0xc3};
    void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, store_seven, sizeof store_seven);
    ((void (*)(volatile int *))code)(&state.used);
}

static STEP void corrupt(void)
{
    state.limit = -1; /* corrupt */
}

static STEP void use_after_free(void)
{
    volatile int *volatile block = malloc(sizeof *block);
    free((void *)block);
    state.used = *block; /* NOLINT(clang-analyzer-unix.Malloc) */
}

int main(int argc, char **argv)
{
    set_limit(10);
    for (int i = 2; i < argc; i++) {
        ichnaea_mark(argv[i]);
    }
    for (const char *step = argc > 1 ? basename(argv[1]) : ""; *step != '\0'; step++) {
        switch (*step) {
        case 'l':
            set_limit(20);
            break;
        case 'c':
            copy_name(argv[2]);
            break;
        case 'r':
            read_name();
            break;
        case 'n':
            store_numbers();
            break;
        case 'g':
            run_generated_code();
            break;
        case 'x':
            corrupt();
            break;
        case 'u':
            use_after_free();
            break;
        case 'f':
            if (fork() == 0) {
                _exit(9);
            }
            wait(NULL);
            break;
        case 'A':
            abort();
        case 'K':
            return raise(SIGKILL);
        default:
            return *step - '0';
        }
    }
    return 0;
}
