/* Each case is a pair of threads whose accesses come in a fixed order that the trace does not show. */
#include "turns.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>

struct account {
    pthread_mutex_t lock;
    volatile long cents;
    volatile char left;
    volatile char right;
    char name[6];
    volatile int after;
    atomic_int relaxed;
    int counter;
};

struct job {
    atomic_int references;
    volatile int result;
};

struct account account = {.lock = PTHREAD_MUTEX_INITIALIZER, .name = "abc"};
struct account *volatile mapped;
__thread volatile int own;
char stream_buffer[256];

static pthread_mutex_t other_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t barrier;
static struct job *job;
static int ends[2];
static volatile size_t six = 6;

static STEP struct job *make_job(void)
{
    struct job *made = malloc(sizeof *made);
    made->result = 0;
    atomic_init(&made->references, 2);
    return made;
}

static STEP void deposit(void)
{
    pthread_mutex_lock(&account.lock);
    account.cents = 5; /* the deposit */
    pthread_mutex_unlock(&account.lock);
}

static STEP void refund(void)
{
    pthread_mutex_lock(&other_lock);
    for (int i = 0; i < 3; i++) {
        account.cents = i; /* the refund */
    }
    pthread_mutex_unlock(&other_lock);
}

static void deposit_often(void)
{
    for (int i = 0; i < 5; i++) {
        deposit();
    }
}

static void write_cents(void)
{
    account.cents = 1;
}

static void write_under_read_lock(void)
{
    pthread_rwlock_rdlock(&rwlock);
    write_cents();
    pthread_rwlock_unlock(&rwlock);
}

static void use_libc(void)
{
    void *volatile block = malloc(1 << 16);
    free(block);
    puts("line");
    fflush(stdout);
}

static void write_and_use_libc(void)
{
    write_cents();
    use_libc();
}

static void use_libc_a_second_later(void)
{
    sleep(1);
    use_libc();
    write_cents();
}

static void write_left(void)
{
    account.left = 1;
}

static void write_right(void)
{
    account.right = 1;
}

static void write_after(void)
{
    account.after = 1;
    account.name[5] = 1;
}

static void measure_name(void)
{
    require(strlen(account.name) != 0); /* the measuring */
}

static void copy_name(void)
{
    memcpy(account.name, "hello", six); /* the copying */
}

static void read_name(void)
{
    require(read(open("/dev/zero", O_RDONLY), account.name + 2, 2) == 2); /* the reading */
}

static void send_name(void)
{
    require(write(ends[1], account.name, 4) == 4);
}

static void receive_name(void)
{
    require(read(ends[0], account.name, 4) == 4);
}

static void write_and_flag(void)
{
    write_cents();
    atomic_store_explicit(&account.relaxed, 1, memory_order_relaxed);
}

static void see_flag_and_write(void)
{
    require(atomic_load_explicit(&account.relaxed, memory_order_relaxed));
    write_cents();
}

static void add_atomically(void)
{
    __atomic_fetch_add(&account.counter, 1, __ATOMIC_RELAXED);
}

static void add_plainly(void)
{
    account.counter++; /* this is not atomic() */
}

static void hand_over(void)
{
    struct job *made = make_job();
    pthread_mutex_lock(&other_lock);
    job = made;
    pthread_mutex_unlock(&other_lock);
}

static void take_over(void)
{
    pthread_mutex_lock(&other_lock);
    struct job *taken = job;
    pthread_mutex_unlock(&other_lock);
    taken->result = 1;
    free(taken);
}

static void use_own_job(void)
{
    struct job *made = make_job();
    made->result = 1;
    free(made);
}

static void use_job(void)
{
    (void)job->result;
}

static void free_job(void)
{
    free(job); /* the freeing */
}

static void drop_reference(void)
{
    use_job();
    if (atomic_fetch_sub(&job->references, 1) == 1) {
        free_job();
    }
}

static const struct pair {
    const char *name;
    void (*first)(void);
    void (*second)(void);
} pairs[] = {
    {"locks", deposit_often, refund},
    {"readers", write_under_read_lock, write_under_read_lock},
    {"apart", write_and_use_libc, use_libc_a_second_later},
    {"streams", use_libc, use_libc},
    {"bytes", write_left, write_right},
    {"over-read", write_after, measure_name},
    {"string", copy_name, measure_name},
    {"kernel", copy_name, read_name},
    {"buffer", send_name, receive_name},
    {"relaxed", write_and_flag, see_flag_and_write},
    {"atomics", add_atomically, add_atomically},
    {"mixed", add_atomically, add_plainly},
    {"queue", hand_over, take_over},
    {"reuse", use_own_job, use_own_job},
    {"references", drop_reference, drop_reference},
    {"free", use_job, free_job},
    {"freed", free_job, use_job},
};

static void *run_first(void *pair)
{
    ((const struct pair *)pair)->first();
    pass_turn(1);
    return NULL;
}

static void *run_second(void *pair)
{
    await_turn(1);
    ((const struct pair *)pair)->second();
    return NULL;
}

/* Both write between the same two crossings. */
static void *write_between_barriers(void *unused)
{
    pthread_barrier_wait(&barrier);
    write_cents();
    pthread_barrier_wait(&barrier);
    return unused;
}

static STEP void *use_stack(void *unused)
{
    volatile int local = 1;
    own = local;
    pass_turn(1);
    return unused;
}

static void reuse_stacks(void)
{
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        pass_turn(0);
        pthread_create(&thread, NULL, use_stack, NULL);
        pthread_detach(thread);
        await_turn(1);
        usleep(10000);
    }
}

static void write_in_both_processes(struct account *target, bool waits)
{
    target->cents = 1;
    if (fork() == 0) {
        target->cents = 2;
        _exit(0);
    }
    if (!waits) {
        target->cents = 3;
    }
    wait(NULL);
    target->cents = 4;
}

int main(int argc, char **argv)
{
    const char *name = argv[argc - 1];
    require(pipe(ends) == 0 && setvbuf(stdout, stream_buffer, _IOFBF, sizeof stream_buffer) == 0);
    job = make_job();
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        if (strcmp(name, pairs[i].name) == 0) {
            run_both(run_first, run_second, (void *)&pairs[i]);
            return account.cents < 0;
        }
    }
    mapped = mmap(NULL, sizeof *mapped, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (strcmp(name, "barrier") == 0) {
        pthread_barrier_init(&barrier, NULL, 2);
        run_both(write_between_barriers, write_between_barriers, NULL);
    } else if (strcmp(name, "stacks") == 0) {
        reuse_stacks();
    } else {
        require(strcmp(name, "copy") == 0 || strcmp(name, "wait") == 0 || strcmp(name, "processes") == 0);
        write_in_both_processes(strcmp(name, "copy") == 0 ? &account : mapped, strcmp(name, "wait") == 0);
    }
    return 0;
}
