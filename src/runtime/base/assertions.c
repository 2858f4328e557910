#include "runtime/base/assertions.h"

#include "runtime/arch/sys.h"
#include "runtime/base/runtime.h"

#include <sysexits.h>

_Noreturn void assertion_failed(const char *condition, const char *function)
{
    complain("assertion failed in %s: %s", function, condition);
    /* This fails a test even if nobody waits for this process. */
    report(GAP_DISARMED, "An assertion failed in %s: %s.", function, condition);
    for (;;) {
        SYS(exit_group, EX_SOFTWARE);
    }
}
