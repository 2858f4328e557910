/* For each variable, a thread reads it, another writes it, and the first then writes it without reading it again. */
#include "turns.h"

#include <stdatomic.h>

struct box {
    int padding;
    int value;
};

/* These lose an update, and race. */
int added;
double scaled = 1;
struct box boxed;

/* These lose an update, but do not race. */
int relocked;
int respun;
int optional;
atomic_int relaxed;

/* These are correct. */
int state;
int spun_state;
volatile int cells[3];

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int spin;
static volatile bool is_threaded = true;
static struct box *volatile the_box = &boxed;
static volatile int seen;

static STEP void let_other_run(bool is_first)
{
    if (is_first) {
        pass_turn(1);
        await_turn(2);
    }
}

static STEP void take_spin(void)
{
    while (__sync_lock_test_and_set(&spin, 1)) {
    }
}

static STEP void drop_spin(void)
{
    __sync_lock_release(&spin);
}

static STEP int get(const struct box *box)
{
    return box->value;
}

static STEP void set(struct box *box, int value)
{
    box->value = value;
}

static STEP void add(bool is_first)
{
    const int before = added;
    let_other_run(is_first);
    added = before + (is_first ? 10 : 5);
}

static STEP void scale(bool is_first)
{
    const double before = scaled;
    let_other_run(is_first);
    scaled = before * 3;
}

static STEP void add_through_accessors(bool is_first)
{
    struct box *box = the_box;
    const int before = get(box);
    let_other_run(is_first);
    set(box, before + 7);
    seen = 0;
}

static STEP void add_in_two_sections(bool is_first)
{
    pthread_mutex_lock(&mutex);
    const int before = relocked;
    pthread_mutex_unlock(&mutex);
    let_other_run(is_first);
    pthread_mutex_lock(&mutex);
    relocked = before + 1;
    pthread_mutex_unlock(&mutex);
}

static STEP void add_in_two_spun_sections(bool is_first)
{
    take_spin();
    const int before = respun;
    drop_spin();
    let_other_run(is_first);
    take_spin();
    respun = before + 1;
    drop_spin();
}

static STEP void add_under_optional_lock(bool is_first)
{
    pthread_mutex_lock(&mutex);
    const int before = optional;
    if (is_threaded) {
        pthread_mutex_unlock(&mutex);
        let_other_run(is_first);
        pthread_mutex_lock(&mutex);
    }
    optional = before + 1;
    pthread_mutex_unlock(&mutex);
}

static STEP void add_relaxed(bool is_first)
{
    const int before = atomic_load_explicit(&relaxed, memory_order_relaxed);
    let_other_run(is_first);
    atomic_store_explicit(&relaxed, before + 1, memory_order_relaxed);
}

static STEP void set_state(bool is_first)
{
    pthread_mutex_lock(&mutex);
    seen = state;
    pthread_mutex_unlock(&mutex);
    let_other_run(is_first);
    pthread_mutex_lock(&mutex);
    state = is_first ? 1 : 2;
    pthread_mutex_unlock(&mutex);
}

static STEP void set_spun_state(bool is_first)
{
    take_spin();
    seen = spun_state;
    drop_spin();
    let_other_run(is_first);
    take_spin();
    spun_state = is_first ? 1 : 2;
    drop_spin();
}

static STEP void move_cell(volatile int *to, const volatile int *from)
{
    pthread_mutex_lock(&mutex);
    *to = *from + 3;
    pthread_mutex_unlock(&mutex);
}

/* The same two instructions read one cell and, in a later call, write it. */
static STEP void move_cells(bool is_first)
{
    for (volatile int i = !is_first; i < 2; i++) {
        move_cell(&cells[1 - i], &cells[i + !is_first]);
        let_other_run(is_first && i == 0);
    }
}

static void (*const steps[])(bool) = {add,
                                      scale,
                                      add_through_accessors,
                                      add_in_two_sections,
                                      add_in_two_spun_sections,
                                      add_under_optional_lock,
                                      add_relaxed,
                                      set_state,
                                      set_spun_state,
                                      move_cells};

static void *run_first(void *step)
{
    (*(void (**)(bool))step)(true);
    return NULL;
}

static void *run_second(void *step)
{
    await_turn(1);
    (*(void (**)(bool))step)(false);
    pass_turn(2);
    return NULL;
}

int main(void)
{
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        run_both(run_first, run_second, (void *)&steps[i]);
    }
    return 0;
}
