ichnaea-hunt(1)

# NAME

ichnaea-hunt - rerun a program that crashes, and find the access that doomed it

# SYNOPSIS

*ichnaea hunt* [_OPTION_]... [*--*] _PROGRAM_ [_ARG_]...

# DESCRIPTION

Runs _PROGRAM_ until it crashes, and then again with memory watched, to find the
access that caused the crash. It needs no name to watch and no rebuild. It prints
the recorded events on which its conclusion rests. If it reaches none, it says how
far it got, and which *record* command to try next.

A crash is a fault or an abort in any process that _PROGRAM_ starts, so a wrapper
script can be hunted. It also counts if the program's own handler catches it, and
the process then dies or exits. An exit status alone is no crash. A Go program is
refused.

*The program runs several times*, and repeats whatever it does to files and the
network. If a run changes what the next one finds, hunt a script that first puts
things back.

# RUNS

Each run gets the same arguments, environment, folder and standard input. Address
randomisation is off, unless the system forbids that. If 12 runs pass with no
crash, every other one has it on, and if such a run crashes it stays on. The
program's output goes to standard error.

[[ *Standard input*
:[ *Each run gets*
|  a file
:  that file, from the same position
|  a pipe, socket or device
:  a pipe with the same bytes, up to 1 GiB, which are kept in _TMPDIR_
|  closed, or _/dev/null_
:  the same
|  a terminal
:  an empty pipe, since typing cannot be repeated

A run has no controlling terminal, and dumps no core. Processes that are left a
second after a crash, or at the timeout, are killed.

A run that does not crash is repeated. Without *--runs*, the hunt gives up if 20 runs
or 30 seconds have passed with no crash.

Ctrl-C ends the hunt, and keeps the last trace.

# OPTIONS

*--runs* _N_
	Run the program at most _N_ times in all. The default is 40. Raise it for a
	crash that comes only now and then.

*--timeout* _SECONDS_
	How long the program may take to crash with nothing watched. The default is 30
	seconds, or 8 in which it uses no processor time. Runs that watch memory have
	limits of their own, which grow with the time that the first crash took.

*-o*, *--output* _FILE_
	Where the last trace stays. The default is _ichnaea.trace_. A trace that was
	there moves to _FILE_.old, and any other file is refused.

*--debug-dir* _DIR_
	Also look there for separate debug files.

*--json*
	Print one JSON object.

# JSON

*failure*
	The signal's name, or *null* if the program did not crash.

*runs*
	How often the program ran.

*found*
	Whether a cause was found.

*cause*, *culprit*
	What went wrong, and the event to blame, as *ichnaea log --json* prints it:

[[ *cause*
:[ *culprit*
|  *overwritten*
:  the write that left the fatal value, at the far end of any copies
|  *overrun*
:  the write outside a heap block
|  *overread*
:  the read outside an array or a block that gave the fatal value, or that faulted
|  *use after free*
:  the access; *freed* is the event of the *free*
|  *double free*
:  the second *free*; *freed* is the event of the first
|  *never written*
:  the allocation of the block that the fatal value was read from; for a variable, its *watch*; for a local, the call that made its frame
|  *use after return*
:  the access through a pointer into a frame that had ended
|  *returned*
:  the return of the function that gave the fatal value, if no write stored it

*damaged*
	The variable or member that held the fatal value, if one did.

*left*
	The array or block that the culprit went outside, if it did.

*chain*
	The events that lead from the culprit to the crash; or, if no cause was found, as
	far as the search got.

*remark*
	A sentence on where the value began, or on why the search ended.

*other_failure*
	*true* if the program failed in another place while it was watched, and the cause
	is that of the other failure.

*obstacle*, *next*
	If no cause was found: why no further run could tell more, and the *record* command
	to try next.

*ended*
	If there was no crash: *exited*, with *status*; *killed*, with *signal*;
	*timed out*; *input limit*; or *interrupted*. With *wanted_terminal*, the
	program asked for a terminal.

# EXIT STATUS

0 if a cause was found, 1 if not or if the program did not crash, and 2 on an
error.

# EXAMPLES

```
ichnaea hunt -- ./server < request
ichnaea hunt --runs 200 -- ./test_threads
ichnaea hunt -- sh -c './server & sleep 1; ./client; wait'
```

# SEE ALSO

*ichnaea*(1), *ichnaea-record*(1), *ichnaea-log*(1)
