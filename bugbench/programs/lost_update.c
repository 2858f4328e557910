/* Two tellers book to one account. Deposits take the lock, but refunds do not, and money vanishes. */
#include "workload.h"

#include <pthread.h>

long balance;
pthread_mutex_t balance_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_barrier_t doors_open;

static void book(long amount)
{
    const long before = balance;
    process_payload(PAYLOAD_SIZE);
    balance = before + amount;
}

static void deposit(long amount)
{
    pthread_mutex_lock(&balance_lock);
    book(amount);
    pthread_mutex_unlock(&balance_lock);
}

static void refund(long amount)
{
#ifdef FIXED
    deposit(amount);
#else
    book(amount);
#endif
}

static void *run_teller(void *takes_refunds)
{
    pthread_barrier_wait(&doors_open);
    for (int i = 0; i < REQUESTS / 2; i++) {
        if (takes_refunds != NULL) {
            refund(1);
        } else {
            deposit(1);
        }
    }
    return NULL;
}

int main(void)
{
    pthread_t tellers[2];
    pthread_barrier_init(&doors_open, NULL, 2);
    pthread_create(&tellers[0], NULL, run_teller, NULL);
    pthread_create(&tellers[1], NULL, run_teller, tellers);
    pthread_join(tellers[0], NULL);
    pthread_join(tellers[1], NULL);
    return expect_equal("the balance", balance, REQUESTS);
}
