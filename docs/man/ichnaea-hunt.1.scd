ichnaea-hunt(1)

# NAME

ichnaea-hunt - rerun a program that crashes, and find the cause

# SYNOPSIS

*ichnaea hunt* [_OPTION_]... [*--*] _PROGRAM_ [_ARG_]...

# DESCRIPTION

*ichnaea hunt* runs _PROGRAM_ until it crashes. It then runs the program again
with memory watched, and follows the bad value back to the access that caused
the crash. You do not have to name anything to watch, or rebuild the program.

*hunt* prints the access that it blames (the culprit), and the events that lead
from there to the crash (the chain). If it finds no cause, it says how far it
got, and suggests a *record* command to try next.

*The program runs several times*, so it repeats whatever it does to files and
the network. If one run changes what the next run finds, write a script that
restores the starting state and then runs the program, and hunt that script.

A crash is a fault or an abort in _PROGRAM_ or in any process that it starts. It
still counts if the program's own signal handler catches it, provided that the
process then ends. A non-zero exit status alone is not a crash. *hunt* does not
work on Go programs.

# OPTIONS

*--runs* _N_
	Run the program at most _N_ times in total. Without this option, the limit
	is 40 runs, and *hunt* gives up sooner if the program has not crashed after
	20 runs or 30 seconds. Raise the number for a crash that happens only now
	and then.

*--timeout* _TIME_
	Wait this long for the program to crash in a run in which nothing is
	watched. _TIME_ is a number of seconds, or has a unit, as in *500ms* or
	*2m*. By default, *hunt* waits for 30 seconds, or until the program has been
	idle for 8 seconds. Runs that watch memory get their own limits, which
	depend on how long the first crash took.

*-o*, *--output* _FILE_
	Keep the trace of the last run in _FILE_ instead of _ichnaea.trace_. *%p* in
	the name stands for the process id of that run. An earlier trace of that
	name is renamed to _FILE.old_. *hunt* refuses to overwrite a file that is
	not a trace.

*--debug-dir* _DIR_
	Look for separate debug files in _DIR_, as well as in the usual places.

*--json*
	Print the result as one JSON object. See *JSON*.

*--color*[=_WHEN_]
	Choose when to colour the text: *auto*, *always* or *never*. The default is
	*auto*, which colours text on a terminal. *--color* alone means *always*.

# HOW THE PROGRAM IS RUN

Every run gets the same arguments, environment and current folder. The program's
output goes to standard error. The program has no controlling terminal, and does
not dump core.

Every run also gets the same standard input. A file is read again from the same
position. Input from a pipe, a socket or a device is saved in *TMPDIR*, up to 1
GiB, and is sent to each run through a pipe. Typing cannot be repeated, so if
standard input is a terminal, the program gets empty input.

*hunt* turns address randomisation off, if the system allows that. Some crashes
need randomisation, so after 12 runs without a crash, *hunt* turns it on for
every second run. If such a run crashes, randomisation stays on.

Processes that are still running one second after a crash, or at the timeout,
are killed. Ctrl-C ends the hunt and keeps the last trace.

# JSON

Events have the JSON form that *ichnaea-log*(1) describes. A stack frame has
*tail_call* if *hunt* restored it after a tail call had removed it from the
stack.

*failure*
	The name of the fatal signal, or *null* if the program did not crash.

*runs*
	The number of times that the program ran.

*found*
	True if a cause was found.

*cause*, *culprit*
	What went wrong, and the event that is to blame. *cause* is *overwritten*,
	*overrun*, *overread*, *use after free*, *use after return*, *double free*,
	*never written* or *returned*. The guide's _docs/hunt.md_ explains each cause,
	and says which event it blames.

*freed*
	For a use after free or a double free, the event of the block's first
	*free*.

*damaged*
	The variable or member that held the bad value, if there was one.

*left*
	The array or block whose bounds the culprit overstepped, if it did.

*chain*
	The events that lead from the culprit to the crash. If no cause was found,
	these are the events that the search reached.

*remark*
	A sentence that says where the bad value came from, or why the search ended.

*other_failure*
	True if the program crashed in a different place while it was watched. The
	cause then explains that other crash.

*obstacle*, *next*
	If no cause was found, *obstacle* says why more runs would not help, and
	*next* is the *record* command to try.

*ended*
	If the program did not crash, how it ended: *exited*, *killed*, *timed out*,
	*input limit* or *interrupted*. The key *status* accompanies *exited*, and
	*signal* accompanies *killed*.

*wanted_terminal*
	True if the program did not crash and had tried to use a terminal.

# EXIT STATUS

The status is 0 if a cause was found. It is 1 if no cause was found or the
program did not crash, and 2 on an error.

# EXAMPLES

Hunt a crash that one input causes:

```
ichnaea hunt -- ./server < request
```

Then look at the chain in a browser:

```
ichnaea export -o hunt.html
```

Hunt a crash that happens only in some runs:

```
ichnaea hunt --runs 200 --timeout 2m -- ./test_threads
```

Hunt a server that crashes when a client talks to it:

```
ichnaea hunt -- sh -c './server & sleep 1; ./client; wait'
```

# SEE ALSO

*ichnaea*(1), *ichnaea-record*(1), *ichnaea-log*(1)

In the guide, see _docs/crashes.md_ and _docs/hunt.md_. *ichnaea*(1) says where
the guide is installed.
