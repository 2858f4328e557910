/* A record with one of each sort of field. With an argument, set_name overruns `name` into `timeout`. */
#include <stddef.h>

#define STEP __attribute__((noinline))

enum mode { IDLE, RUNNING };

struct settings {
    char name[8];
    int timeout;
    enum mode mode;
    unsigned dirty : 1;
    unsigned level : 3;
    double ratio;
    struct {
        int max;
    } limits[2];
};

struct settings settings = {.timeout = 5};
struct {
    int key;
    int hits;
} table[5000];
long ticks[100000];
int idle;

static STEP void load(void)
{
    settings.timeout = 30;
    settings.mode = RUNNING;
    settings.ratio = -2.5;
    settings.level = 5;
}

static STEP void set_name(const char *name)
{
    char *to = (char *)&settings + offsetof(struct settings, name);
    while (*name != '\0') {
        *to++ = *name++;
    }
}

static STEP void raise_limit(int max)
{
    settings.limits[1].max = max;
    settings.dirty = 1;
}

static STEP int get_timeout(void)
{
    return settings.timeout;
}

static STEP void fill(int first)
{
    for (int i = first; i < first + 300; i++) {
        table[i].key = i;
        ticks[i] = 7;
    }
}

int main(int argc, char **argv)
{
    load();
    set_name(argc > 1 ? argv[1] : "ok");
    for (int i = 1; i <= 10; i++) {
        raise_limit(i);
    }
    fill(argc * 1000);
    return get_timeout() == 0;
}
