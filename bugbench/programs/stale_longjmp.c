/* An interpreter reports errors by longjmp. One inside a transaction skips its end, and nothing commits again. */
#include "workload.h"

#include <setjmp.h>

int transaction_depth;
long committed;
static jmp_buf on_error;

static void raise_error(void)
{
    longjmp(on_error, 1);
}

static long divide(long dividend, long divisor)
{
    if (divisor == 0) {
        raise_error();
    }
    return dividend / divisor;
}

static void begin_transaction(void)
{
    transaction_depth++;
}

static void end_transaction(void)
{
    committed += --transaction_depth == 0;
}

static void execute_update(long divisor)
{
    begin_transaction();
    divide(process_payload(PAYLOAD_SIZE), divisor);
    end_transaction();
}

static void run_statement(long divisor)
{
    if (setjmp(on_error) == 0) {
        execute_update(divisor);
        return;
    }
#ifdef FIXED
    transaction_depth = 0;
#endif
    puts("error: division by zero");
}

int main(void)
{
    for (int i = 0; i < REQUESTS; i++) {
        run_statement(i == 1300 ? 0 : 3);
    }
    return expect_equal("the number of commits", committed, REQUESTS - 1);
}
