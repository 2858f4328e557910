/* Two objects of one name, and a global that a forked child changes in its own copy. */
#include "ichnaea.h"

#include <sys/wait.h>
#include <unistd.h>

struct pair {
    int left;
    int right;
};

struct pair pair;
static int nodes[2];

int main(void)
{
    for (int i = 0; i < 2; i++) {
        ichnaea_register_object(&nodes[i], sizeof nodes[i], "node", "int");
        nodes[i] = 70 + i;
    }
    pair.left = 1;
    if (fork() == 0) {
        pair.right = 2;
        return 0;
    }
    wait(NULL);
    pair.left = 3;
    return 0;
}
