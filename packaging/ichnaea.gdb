# gdb settings for a process that Ichnaea is recording: gdb -p PID -x ichnaea.gdb

# The tracer's own traps and messages are these signals. They must reach it, and stopping for each would be useless.
handle SIGSEGV SIGSYS SIGILL SIGFPE nostop noprint pass

# A process that --break has stopped reports that stop once more when gdb continues it.
handle SIGSTOP nostop noprint pass
handle SIGCONT nostop noprint pass

# With those signals passed, a real crash would go by unseen. This is where the tracer has found one to be fatal.
set breakpoint pending on
break fatal_signal
set breakpoint pending auto
