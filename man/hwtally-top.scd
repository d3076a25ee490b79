Shows live counters for each process, and opens a process into its threads. Off
a terminal, it writes a stream of frames.

# EXIT STATUS

0, or 2 after an error.

# SEE ALSO

*hwtally*(1), *hwtally-stat*(1)

The full manual is in _@DOCS@_: see
_guides/top.md_.
