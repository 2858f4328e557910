/*
 * A bad argument to an annotation returns an error, and the program goes on.
 *
 * info: complete=*
 */
#include "expect.h"

static volatile int good;

int main(void)
{
    char *unmapped = map_pages(2);
    CHECK(munmap(unmapped + PAGE, PAGE) == 0);
    /* The program's only way to learn that it is traced. */
    bool traced = ichnaea_unregister_object(&good) < 0;

    errno = EDOM;
    const int results[] = {
        ichnaea_register_object(NULL, 4, "null", NULL),
        ichnaea_register_object(&good, 0, "empty", NULL),
        ichnaea_register_object(&good, SIZE_MAX, "endless", NULL),
        ichnaea_register_object(unmapped + PAGE, 4, "unmapped", NULL),
        ichnaea_register_object(unmapped + PAGE - 2, 4, "overhanging", NULL),
        ichnaea_register_object(&good, 4, unmapped + PAGE, NULL),
        ichnaea_unregister_object(NULL),
        ichnaea_mark(NULL),
        ichnaea_mark(unmapped + PAGE),
    };
    CHECK(errno == EDOM);
    for (size_t i = 0; i < LENGTH(results); i++)
        check_that(traced ? results[i] < 0 : results[i] == 0, "the result with that index", (int)i);
    EXPECT_TOTAL(traced, "watch");

    watch(&good, sizeof good, "good");
    good = 1;
    EXPECT("write good new=1");
    return 0;
}
