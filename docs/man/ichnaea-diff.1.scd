ichnaea-diff(1)

# NAME

ichnaea-diff - compare a good run with a bad one

# SYNOPSIS

*ichnaea diff* [_OPTION_]... _GOOD_ _BAD_

# DESCRIPTION

*ichnaea diff* compares two traces, and lists what the program did in only one
of them. For example, it shows a line that wrote a field only in the bad run.
Each difference is printed with its source line, its callers and its first
event.

Record both runs with the same options. *diff* warns you if a trace is
incomplete or was paused, or if the two recordings watched different things or
kept different events. It compares reads and fields only if both traces have
them.

# OPTIONS

*--json*
	Print the result as one JSON object. See *JSON*.

*--color*[=_WHEN_]
	Choose when to colour the text: *auto*, *always* or *never*. The default is
	*auto*, which colours text on a terminal. *--color* alone means *always*.

*--no-pager*
	Do not send the text to a pager, even on a terminal.

# WHAT IS COMPARED

An event counts as a difference if the other trace has no event that matches it.

- Reads match if the same line read the same field, and so do writes. An update
  counts as both a read and a write.
- Probes, calls, kernel events and fatal signals match if they have the same
  name and come from the same line.
- I/O calls match if they have the same name and the same error, and come from
  the same line through the same two callers.
- A function's return is compared only if it looks like a failure: the result is
  negative, NULL or false, or the function was left by *longjmp* or an
  exception. Such returns match in the same way as I/O calls.
- *unseen* events, which are changes with no recorded writer, match if they
  changed the same field.

Addresses, values, array indices, file paths, threads, the order of events and
their number are not compared. However, *diff* prints a note if the bad run
calls *fsync* or a similar function less often, or if an I/O call that fails in
both runs fails more often in the bad one. A note does not count as a
difference.

The two traces may come from different builds of the program, in which lines
have moved. *diff* then takes the lines of a function that do the same thing,
and pairs them by their source text, then by line number, and then in order.
Only a line that is left without a partner is a difference.

# JSON

*same*
	True if there is no difference.

*good*, *bad*
	The verdict of each trace, with *complete*, *verified* and *reasons* as in
	*ichnaea-info*(1).

*only_good*, *only_bad*
	The things that happened in only that run. Each has its *kind*, the *name*
	of the field or event, the *object*, the *site* in the code, and a *count*
	of events. *seq*, *stack* and *path* describe the first event. A call that
	failed also has *failure*, which is the error's name, *negative*, *NULL*,
	*false* or *unwound*.

*fewer_syncs*, *more_failures*
	The notes about fewer calls of *fsync* and about more failures. Each item
	describes the good run with the keys above, and has the bad run's count in
	*bad_count*.

*warnings*
	A sentence for each way in which the two recordings were made differently.

# EXIT STATUS

The status is 0 if there is no difference, 1 if there is one, and 2 on an error.

# EXAMPLES

Find what a bad input makes the program do differently:

```
ichnaea record -w config -o good.trace -- ./server good.conf
ichnaea record -w config -o bad.trace -- ./server bad.conf
ichnaea diff good.trace bad.trace
```

# SEE ALSO

*ichnaea*(1), *ichnaea-record*(1), *ichnaea-check*(1)
