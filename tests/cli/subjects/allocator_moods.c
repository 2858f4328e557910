/* Makes glibc grow and trim its heaps, start an arena, retry, take an option and jump. Then it frees a block twice. */
#include <malloc.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>

enum { BLOCKS = 64, BLOCK_SIZE = 60000, TRIM_THRESHOLD = 100000 };

static jmp_buf landing;
static void *volatile blocks[BLOCKS];
static volatile size_t too_much = (size_t)1 << 60;

static void *grow_and_trim(void *unused)
{
    for (int i = 0; i < BLOCKS; i++) {
        blocks[i] = malloc(BLOCK_SIZE);
    }
    for (int i = BLOCKS; i-- > 0;) {
        free(blocks[i]);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    mallopt(M_TRIM_THRESHOLD, TRIM_THRESHOLD);
    grow_and_trim(NULL);
    if (pthread_create(&thread, NULL, grow_and_trim, NULL) != 0 || pthread_join(thread, NULL) != 0) {
        return 1;
    }
    blocks[0] = malloc(too_much);
    if (setjmp(landing) == 0) {
        longjmp(landing, 7);
    }
    blocks[0] = malloc(24);
    free(blocks[0]);
    free(blocks[0]); // NOLINT(clang-analyzer-unix.Malloc): the case under test
    return 0;
}
