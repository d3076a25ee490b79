Reads the JSON tables under each DIR into an index in _$XDG_DATA_HOME/hwtally_.
The other commands then know their events and metrics by name.

# EXIT STATUS

0, 1 if damaged entries were skipped or *--list* finds nothing, or 2 after an
error, which leaves the former index whole.

# SEE ALSO

*hwtally*(1), *hwtally-list*(1)

The full manual is in _@DOCS@_: see
_tables.md_.
