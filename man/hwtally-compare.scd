Runs the commands in rounds of random order, so that a burst of load hits them
all alike, and stops when the answer is clear. Each change comes with an interval
and a verdict. One command alone is only measured, and *--saved* compares two files
of results without running anything.

# EXIT STATUS

0 when done, 1 if a gate failed or damaged lines of a file were skipped, 2
after an error, and 3 if there is no verdict.

# SEE ALSO

*hwtally*(1), *hwtally-stat*(1)

The full manual is in _@DOCS@_: see
_guides/compare.md_, _guides/from-hyperfine.md_, _guides/simulate.md_.
