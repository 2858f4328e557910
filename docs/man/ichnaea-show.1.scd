ichnaea-show(1)

# NAME

ichnaea-show - print an object's fields and who last wrote each

# SYNOPSIS

*ichnaea show* [*-i* _FILE_] [*--at* _SEQ_] [*--pid* _N_] [*--all*] [*--json*] _OBJECT_

# DESCRIPTION

Replays the trace and prints each field of _OBJECT_ with its value, and the site,
event and thread of its last store. _OBJECT_ is a name, a glob, _NAME_*#*_ID_ or
*#*_ID_, and may go on to a field, as in *config.limits[2]*.

A name can stand for several objects, and each forked process that touches an
object has a copy of its own. The eight most recently touched are shown. Those
whose life had ended are left out, unless all had or event _SEQ_ is about one.

Eight or more equal elements with one writing site take one row. The text stops
at 200 written and 200 unwritten rows. An object without debug info is shown in
hex, split at words and where stores begin and end.

# OPTIONS

*-i* _FILE_
	The trace. The default is _ichnaea.trace_.

*--at* _SEQ_
	The state just after that event. The default is the end of the trace.

*--pid* _N_
	Only that process's copy. It can be repeated.

*--all*
	Every object of that name, every row, and no folding.

*--json*
	Print one JSON object.

*--no-pager*
	Do not page the text on a terminal.

# JSON

*at*, *complete*, *verified*, *reasons*, *omitted*
	The event, the verdict, and how many objects are not shown.

*objects*
	*name*, *id*, *type*, *size*, *address*, *pid* (not for shared memory),
	*ended* and *fields*.

*objects[].fields*
	*field*, *offset*, *size* and *type*; *value* and *bytes* where the trace
	knows them; and *writer*, with *seq*, *kind*, *via*, *pid*, *tid* and *site*.
	Only objects over 64 KiB are folded: such a row has *repeats*, and the writer
	of its last element.

# EXIT STATUS

0, or 2 on an error, such as a trace recorded with *--count*.

# SEE ALSO

*ichnaea-log*(1), *ichnaea-report*(1)
