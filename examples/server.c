/* Three workers serve requests, and a long user name overruns `last_user`. docs/viewer.png shows its trace. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum state { STARTING, SERVING, DRAINING };

struct server {
    enum state state;
    int in_flight;
    long served;
    char last_user[12];
    int timeout;
    void (*on_timeout)(void);
} server;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void drop_client(void)
{
}

static void load_config(void)
{
    server.timeout = 30;
    server.on_timeout = drop_client;
    server.state = SERVING;
}

static void remember_user(const char *name)
{
    memcpy(server.last_user, name, strlen(name) + 1);
}

static int admit(const char *user)
{
    pthread_mutex_lock(&lock);
    server.in_flight++;
    remember_user(user);
    const int timeout = server.timeout;
    pthread_mutex_unlock(&lock);
    return timeout;
}

static void finish(void)
{
    pthread_mutex_lock(&lock);
    server.in_flight--;
    server.served++;
    pthread_mutex_unlock(&lock);
}

static void *worker(void *argument)
{
    const unsigned number = *(const unsigned *)argument;
    unsigned random = 7 * number + 1;
    for (int i = 0; i < 9; i++) {
        random = random * 1664525 + 1013904223;
        usleep(10000 + (random >> 8) % 90000);
        admit(number == 1 && i == 5 ? "administrator1" : "guest");
        usleep(20000 + (random >> 12) % 120000);
        finish();
    }
    return NULL;
}

int main(void)
{
    static unsigned numbers[] = {0, 1, 2};
    pthread_t workers[3];
    load_config();
    for (int i = 0; i < 3; i++)
        pthread_create(&workers[i], NULL, worker, &numbers[i]);
    for (int i = 0; i < 3; i++)
        pthread_join(workers[i], NULL);
    server.state = DRAINING;
    return 0;
}
