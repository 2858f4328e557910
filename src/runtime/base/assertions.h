/* Checks of the runtime's invariants. They are compiled in only with the CMake option ICHNAEA_ASSERTIONS. */
#ifndef ICHNAEA_RUNTIME_BASE_ASSERTIONS_H
#define ICHNAEA_RUNTIME_BASE_ASSERTIONS_H

#ifndef ICHNAEA_ASSERTIONS
#define ICHNAEA_ASSERTIONS 0
#endif

/* The compiler checks the condition in every build, but it is evaluated only where assertions are on. */
#define ASSERT(condition) ((void)(!ICHNAEA_ASSERTIONS || (condition) || (assertion_failed(#condition, __func__), 0)))

/* Says so on standard error and in the trace, and ends the process. */
_Noreturn void assertion_failed(const char *condition, const char *function);

#endif
