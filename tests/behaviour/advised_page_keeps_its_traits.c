/*
 * What madvise and mlock say about a watched page holds however busy the page gets, and whenever they say it.
 */
#include "expect.h"

enum { BUSY = 2000 };

static PAGE_ALIGNED struct page {
    volatile long count, secret;
    char rest[PAGE - 2 * sizeof(long)];
} wiped, undumped, locked, locked_late, unlocked;

static bool has_flag(const struct page *page, const char *flag)
{
    FILE *file = fopen("/proc/self/smaps", "r");
    char line[512];
    bool inside = false;
    bool found = false;
    while (fgets(line, sizeof line, file)) {
        char *rest = NULL;
        const uintptr_t start = strtoul(line, &rest, 16);
        if (*rest == '-')
            inside = start <= (uintptr_t)page && (uintptr_t)page < strtoul(rest + 1, NULL, 16);
        found |= inside && strncmp(line, "VmFlags:", 8) == 0 && strstr(line, flag);
    }
    fclose(file);
    return found;
}

static void keep_busy(struct page *page)
{
    for (int i = BUSY; i-- > 0;)
        page->count = i;
}

int main(void)
{
    struct page *const pages[] = {&wiped, &undumped, &locked, &locked_late, &unlocked};
    skip_unless(mlock(&locked, PAGE) == 0 && mlock(&unlocked, PAGE) == 0, "memory cannot be locked");
    CHECK(madvise(&wiped, PAGE, MADV_WIPEONFORK) == 0);
    for (size_t i = 0; i < LENGTH(pages); i++) {
        pages[i]->secret = 42;
        watch(&pages[i]->count, sizeof(long), "count");
        keep_busy(pages[i]);
    }
    CHECK(madvise(&undumped, PAGE, MADV_DONTDUMP) == 0);
    CHECK(mlock(&locked_late, PAGE) == 0 && munlock(&unlocked, PAGE) == 0);
    for (size_t i = 0; i < LENGTH(pages); i++)
        keep_busy(pages[i]);
    EXPECT_TOTAL(2 * BUSY * LENGTH(pages), "write count");

    pid_t child = fork();
    if (child == 0)
        _exit(wiped.secret != 0 || locked.secret != 42 || has_flag(&locked, " lo") || !has_flag(&undumped, " dd"));
    CHECK(wait_for(child) == 0);
    for (int pass = 0; pass < 2; pass++) {
        CHECK(has_flag(&wiped, " wf") && has_flag(&undumped, " dd"));
        CHECK(has_flag(&locked, " lo") && has_flag(&locked_late, " lo") && !has_flag(&unlocked, " lo"));
        for (size_t i = 0; pass == 0 && i < LENGTH(pages); i++)
            CHECK(ichnaea_unregister_object(&pages[i]->count) == 0);
    }
    return 0;
}
