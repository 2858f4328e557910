/*
 * Where /proc cannot be opened, plain data is watched, and a page that may hold code is left alone and named.
 *
 * reason: may hold code
 */
#include "expect.h"

#include <sys/resource.h>

static volatile int plain;

int main(void)
{
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
    /* The tracer may know private memory from the call that mapped it. */
    uint8_t *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    skip_unless(code != MAP_FAILED, "memory cannot be writable and executable");
    code[0] = 0xc3; /* ret */
    ichnaea_register_object(code + 64, 1, "constant", NULL);
    ((void (*)(void))code)();
    watch(&plain, sizeof plain, "plain");
    plain = 3;
    EXPECT("write plain old=0 new=3");
    return 0;
}
