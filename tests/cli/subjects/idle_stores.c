/* Crashes in which the last store to the fatal pointer does not change it. The argument names the scene. */
#include <string.h>

struct {
    char name[24];
    int *target;
    char rest[32];
} record;

int *volatile current;

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "overlap") == 0) {
        /* memcpy stores the first and the last 32 bytes, and both parts have `target`. */
        static const char text[] = "The quick brown fox jumps over the lazy dog, and then again.";
        volatile size_t length = 56;
        memcpy(&record, text, length);
        return *record.target;
    }
    current = NULL;
    return *current; /* NOLINT(clang-analyzer-core.NullDereference): the crash is the point */
}
