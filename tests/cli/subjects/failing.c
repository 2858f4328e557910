/* Makes the same calls however it is run. The argument says which of them fail, and how. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int successes;
int spare;

__attribute__((noinline)) const char *look_up(const char *scene)
{
    return strcmp(scene, "null") == 0 ? NULL : scene;
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    const int file = open("/dev/zero", O_RDONLY);
    char byte;
    for (int i = 0; i < 3; i++) {
        const int failures = strcmp(scene, "once") == 0 ? 1 : strcmp(scene, "twice") == 0 ? 2 : 0;
        successes += read(i < failures ? -1 : file, &byte, 1) == 1;
    }
    successes += access(strcmp(scene, "errno") == 0 ? "/dev/zero/below" : "/absent", F_OK) == 0;
    successes += look_up(scene) != NULL;
    return 0;
}
