ichnaea-doctor(1)

# NAME

ichnaea-doctor - say what this machine supports

# SYNOPSIS

*ichnaea doctor* [_OPTION_]...

# DESCRIPTION

*ichnaea doctor* tests each feature of the processor and the kernel that Ichnaea
uses. For a feature that is missing, it says what needs the feature and how to
get it. Most features are optional. The last line says whether this machine can
record.

The tests run with your own permissions, so run *doctor* as the same user and in
the same container as you will run *record*. It changes nothing on the machine.

# OPTIONS

*--json*
	Print the result as one JSON object. See *JSON*.

*--color*[=_WHEN_]
	Choose when to colour the text: *auto*, *always* or *never*. The default is
	*auto*, which colours text on a terminal. *--color* alone means *always*.

# JSON

*can_record*
	True if every required feature works.

*backend*
	The backend that *record* chooses by default on this machine: *pkey* or
	*mprotect*.

*facilities*
	The features that were tested. Each has a *name*, which is *runtime*,
	*dispatch*, *fsgsbase*, *pkeys*, *membarrier*, *reserve*, *injection*,
	*ptrace* or *tracepoints*. *ok* says whether the feature works, *required*
	says whether all recording depends on it, and *needed_for* says what it is
	used for. If the feature is missing, *problem* gives the cause and the
	remedy.

# EXIT STATUS

The status is 0 if this machine can record, 1 if it cannot, and 2 on an error.

# EXAMPLES

List the features that are missing:

```
ichnaea doctor --json | jq '.facilities[] | select(.ok | not)'
```

# SEE ALSO

*ichnaea*(1), *ichnaea-record*(1)

In the guide, see _docs/installing.md_ and _docs/containers.md_. *ichnaea*(1)
says where the guide is installed.
