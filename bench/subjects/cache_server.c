/*
 * A threaded cache and its clients in one process: `cache_server REQUESTS`. Each request crosses a TCP connection on
 * loopback and back, takes its bucket's lock, and updates `totals` under another.
 */
#include "timing.h"

#include <netinet/in.h>
#include <pthread.h>
#include <stdint.h>
#include <unistd.h>

enum { CONNECTIONS = 4, BUCKETS = 1024, KEYS = 8192, TEXT = 256, VALUE = 100 };

struct item {
    struct item *next;
    char key[24];
    char value[VALUE + 1];
};

struct totals {
    long requests;
    long hits;
    long bytes;
} totals;

static pthread_mutex_t totals_lock = PTHREAD_MUTEX_INITIALIZER;
static struct bucket {
    pthread_mutex_t lock;
    struct item *first;
} * buckets;
static int listener;
static struct sockaddr_in address = {.sin_family = AF_INET};
static long requests_each;

static struct bucket *bucket_of(const char *key)
{
    uint32_t hash = 0;
    for (; *key != '\0'; key++) {
        hash = hash * 31 + (uint8_t)*key;
    }
    return &buckets[hash % BUCKETS];
}

/* A request is a key and the value that it is to have. The reply is the one that it had. */
static int answer(const char *request, char *reply)
{
    struct item wanted = {0};
    require(sscanf(request, "%23s %100s", wanted.key, wanted.value) == 2, "parse a request");
    struct bucket *bucket = bucket_of(wanted.key);
    pthread_mutex_lock(&bucket->lock);
    struct item *item = bucket->first;
    while (item != NULL && strcmp(item->key, wanted.key) != 0) {
        item = item->next;
    }
    const int is_hit = item != NULL;
    const int length = snprintf(reply, TEXT, "%s\n", is_hit ? item->value : "none");
    wanted.next = is_hit ? item->next : bucket->first;
    if (!is_hit) {
        item = bucket->first = malloc(sizeof *item);
        require(item != NULL, "allocate an item");
    }
    *item = wanted;
    pthread_mutex_unlock(&bucket->lock);

    pthread_mutex_lock(&totals_lock);
    totals.requests++;
    totals.hits += is_hit;
    totals.bytes += length;
    pthread_mutex_unlock(&totals_lock);
    return length;
}

static void *serve(void *unused)
{
    const int peer = accept(listener, NULL, NULL);
    char request[TEXT];
    char reply[TEXT];
    for (ssize_t got = read(peer, request, TEXT - 1); got > 0; got = read(peer, request, TEXT - 1)) {
        request[got] = '\0';
        const int length = answer(request, reply);
        require(write(peer, reply, (size_t)length) == length, "reply");
    }
    return unused;
}

static void *ask(void *unused)
{
    const int peer = socket(AF_INET, SOCK_STREAM, 0);
    require(connect(peer, (struct sockaddr *)&address, sizeof address) == 0, "connect");
    char text[TEXT];
    for (long i = 0; i < requests_each; i++) {
        const int length = snprintf(text, sizeof text, "key:%ld %0*ld\n", i * 7919 % KEYS, VALUE, i);
        require(write(peer, text, (size_t)length) == length && read(peer, text, sizeof text) > 0, "ask");
    }
    close(peer);
    return unused;
}

int main(int argc, char **argv)
{
    require(argc == 2, "run without a number of requests");
    requests_each = strtol(argv[1], NULL, 10) / CONNECTIONS;
    buckets = calloc(BUCKETS, sizeof *buckets);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    listener = socket(AF_INET, SOCK_STREAM, 0);
    require(buckets != NULL && bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
                getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0 &&
                listen(listener, CONNECTIONS) == 0,
            "listen");
    pthread_t threads[2 * CONNECTIONS];
    for (int i = 0; i < 2 * CONNECTIONS; i++) {
        require(pthread_create(&threads[i], NULL, i < CONNECTIONS ? serve : ask, NULL) == 0, "start a thread");
    }
    for (int i = 0; i < 2 * CONNECTIONS; i++) {
        pthread_join(threads[i], NULL);
    }
    printf("requests=%ld hits=%ld\n", totals.requests, totals.hits);
    return 0;
}
