Reads the JSON tables at each PATH into an index in _$XDG_DATA_HOME/hwtally_.
A PATH is a directory, a tar archive of Linux's source, or one of Arm's telemetry
files. *--fetch* gets this CPU's tables with *git*(1) instead. The other commands
then know the events and metrics by name.

# EXIT STATUS

0 on success, 1 if damaged entries were skipped or *--list* finds nothing, or 2
after an error, which leaves the index as it was.

# SEE ALSO

*hwtally*(1), *hwtally-list*(1)

The full manual is in _@DOCS@_: see
_guides/tables.md_.
