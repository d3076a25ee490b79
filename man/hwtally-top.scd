Shows live counters for each process, and for the threads of a process that you
select. If the output is not a terminal, it prints the counts of each interval.

# EXIT STATUS

0, or 2 after an error.

# SEE ALSO

*hwtally*(1), *hwtally-stat*(1)

The full manual is in _@DOCS@_: see
_guides/top.md_.
