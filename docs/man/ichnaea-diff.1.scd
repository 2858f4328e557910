ichnaea-diff(1)

# NAME

ichnaea-diff - compare a good run with a bad one

# SYNOPSIS

*ichnaea diff* [*--json*] _GOOD_ _BAD_

# DESCRIPTION

Lists what one trace has and the other lacks, each with its source line, its
callers and its first event. These are compared:

[[ *Events*
:[ *By*
|  reads and writes (an update is both)
:  field and site
|  probes, calls, kernel events and fatal signals
:  name and site
|  I/O calls
:  name, error, site and the site's two callers
|  returns that are negative, NULL, false or unwound
:  the same
|  unseen changes
:  field

Addresses, values, array indices, file paths, threads, order and counts are not
compared. A sync that the bad run makes less often gets a note, which does not
count as a difference. So does an I/O call that fails alike in both runs, but more
often in the bad one.

Where both runs used the same build, sites must have the same line. Between
builds, the sites that do one thing in one function are paired by source text,
then by line, then in order, so that only a surplus is a difference.

It warns when a trace is incomplete or was paused, when the two watched different
objects, probes or calls, and when they were recorded with options that keep
different events. It compares reads and fields only if both have them.

# OPTIONS

*--json*
	Print one JSON object.

*--no-pager*
	Do not page the text on a terminal.

# JSON

*same*
	Whether there is no difference.

*good*, *bad*
	*complete*, *verified* and *reasons* for each trace.

*only_good*, *only_bad*
	*kind*, *name* (of the field or event), *object*, *count* and *site*, and the
	first event's *seq*, *stack* and *path*. A call that failed has *failure*: the
	error's name, or *negative*, *NULL*, *false* or *unwound*.

*fewer_syncs*, *more_failures*
	The same from the good run, with *bad_count*.

*warnings*
	A sentence for each way in which the recordings were not alike.

# EXIT STATUS

0 if there is no difference, 1 if there is one, and 2 on an error.

# SEE ALSO

*ichnaea-record*(1), *ichnaea-check*(1)
