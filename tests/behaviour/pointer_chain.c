/*
 * 'p->q->r' moves on when any pointer on the way changes, by an instruction or by the kernel, and ends when one is
 * freed.
 *
 * record: -w 'root->next->state'
 * varies: values
 */
#include "expect.h"

struct node {
    long other;
    volatile struct node *next;
    int state;
};

volatile struct node *volatile root;

static volatile struct node *create(volatile struct node *next)
{
    volatile struct node *node = calloc(1, sizeof *node);
    node->next = next;
    return node;
}

static void touch(volatile struct node *watched, volatile struct node *other, int value)
{
    watched->other = other->state = watched->state = value;
    EXPECT("write root->next->state size=4 new=%d address=%p", value, (void *)&watched->state);
}

int main(void)
{
    volatile struct node *first = create(NULL);
    volatile struct node *second = create(NULL);
    root = create(first);
    for (int i = 0; i < ROUNDS; i++) {
        root->next = first;
        touch(first, second, i);
        root->next = second;
        touch(second, first, i);
    }
    volatile struct node *old_root = root;
    root = create(first);
    old_root->next = second;
    touch(first, second, 100);

    int ends[2];
    CHECK(pipe(ends) == 0 && write(ends[1], (void *)&second, sizeof(void *)) > 0);
    CHECK(read(ends[0], (void *)&root->next, sizeof(void *)) > 0);
    touch(second, first, 101);

    free((void *)root);
    second->state = 102;
    EXPECT_TOTAL(2 * ROUNDS + 2, "watch");
    return 0;
}
