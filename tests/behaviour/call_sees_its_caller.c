/*
 * A traced function finds the return address and the backtrace that it finds natively. So do setjmp, vfork and dlsym,
 * which depend on that.
 *
 * record: --call looker --call _setjmp --call vfork --call dlsym
 * varies: values
 * dynamic: it names its caller with dladdr
 * glibc: it calls backtrace
 */
#include "expect.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <setjmp.h>

int looker(void);

static void print_place(const void *address)
{
    Dl_info place;
    CHECK(dladdr(address, &place) != 0);
    dprintf(STDOUT_FILENO, "%s+%#tx\n", place.dli_fname, (const char *)address - (const char *)place.dli_fbase);
}

OPAQUE int looker(void)
{
    void *frames[16];
    const int count = backtrace(frames, LENGTH(frames));
    print_place(__builtin_return_address(0));
    for (int i = 0; i < count; i++)
        print_place(frames[i]);
    return count;
}

static NOINLINE void return_twice(void)
{
    static jmp_buf landing;
    if (setjmp(landing) == 0)
        longjmp(landing, 1);
    const pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): the case under test
    if (child == 0)
        _exit(3);
    CHECK(wait_for(child) == 3);
}

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(looker() >= 3);
        CHECK(dlsym(RTLD_NEXT, "getpid") != NULL);
        return_twice();
    }
    EXPECT_TOTAL(ROUNDS, "return name=looker unwound=none");
    EXPECT_TOTAL(ROUNDS, "return name=dlsym unwound=none stack=*,main");
    EXPECT_TOTAL(ROUNDS, "return name=_setjmp result=0 stack=*,return_twice");
    EXPECT_TOTAL(ROUNDS, "return name=vfork unwound=none");
    return 0;
}
