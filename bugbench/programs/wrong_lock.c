/* Each account has its own lock. A transfer takes only the payer's, so payments to the payee are lost. */
#include "workload.h"

#include <pthread.h>

struct account {
    pthread_mutex_t lock;
    long cents;
};

struct account accounts[2] = {{PTHREAD_MUTEX_INITIALIZER, REQUESTS}, {PTHREAD_MUTEX_INITIALIZER, 0}};
pthread_barrier_t doors_open;

static void book(struct account *account, long amount)
{
    const long before = account->cents;
    process_payload(PAYLOAD_SIZE);
    account->cents = before + amount;
}

static void pay_in(struct account *account, long amount)
{
    pthread_mutex_lock(&account->lock);
    book(account, amount);
    pthread_mutex_unlock(&account->lock);
}

static void transfer(struct account *payer, struct account *payee)
{
    pthread_mutex_lock(&payer->lock);
    payer->cents--;
#ifdef FIXED
    pay_in(payee, 1);
#else
    book(payee, 1);
#endif
    pthread_mutex_unlock(&payer->lock);
}

static void *run_teller(void *transfers)
{
    pthread_barrier_wait(&doors_open);
    for (int i = 0; i < REQUESTS / 2; i++) {
        if (transfers != NULL) {
            transfer(&accounts[0], &accounts[1]);
        } else {
            pay_in(&accounts[1], 1);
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
    return expect_equal("the payee's balance", accounts[1].cents, REQUESTS);
}
