/* Probe arguments in the forms that compilers choose for thread-locals, floats and addresses. */
#include <pthread.h>
#include <sys/sdt.h>

__thread int depth = 5;
static __thread short table[8] = {1, 2, 3};
static __thread _Alignas(64) struct {
    char tag;
    double weight;
} state = {1, 0.25};
double ratio = 2.5;

void *fire(void *number);

void *fire(void *number)
{
    const long index = (long)number;
    depth += (int)index;
    table[0]++;
    state.tag++;
    __asm__ volatile("" : : "m"(state), "m"(table) : "memory");
    STAP_PROBE4(test, locals, depth, table[2], table[index], state.weight);
    STAP_PROBE4(test, floats, ratio * (double)index, -7, (float)ratio / 25, ratio);
    STAP_PROBE1(test, address, fire);
    return NULL;
}

int main(void)
{
    pthread_t thread;
    fire((void *)1);
    pthread_create(&thread, NULL, fire, (void *)2);
    return pthread_join(thread, NULL);
}
