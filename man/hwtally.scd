hwtally counts hardware and software events on x86-64 and arm64. Every reading
has a status, and one without a value has a reason: a missing number is never
shown as 0. Options follow the command's name.

# EXIT STATUS

*stat*, *topdown*, *freq* and *trace record* pass on the status of the command that
they run, and use 125 for their own failures. For the others, 0 means success,
1 that a check failed or some input was skipped, 2 an error, and 3 that the result
is inconclusive.

# ENVIRONMENT

*NO_COLOR*
	Turns colour off, if it is not empty. Colour is used only on a terminal, and not if *TERM* is _dumb_.

*XDG_DATA_HOME*
	Imported tables are in its directory _hwtally_. The default is _~/.local/share_.

*XDG_DATA_DIRS*
	Likewise, for the tables of all users. The default is _/usr/local/share:/usr/share_.

# SEE ALSO

*libhwtally*(3), *perf_event_open*(2)

The full manual is in _@DOCS@_: see
_reference/output.md_, _guides/permissions.md_.
