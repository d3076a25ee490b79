Each PATH is a recording, a stat array or a directory of them. The input need not be
sorted, and may be larger than memory.

# EXIT STATUS

0, 1 if damaged input was left out, or 2 after an error.

# SEE ALSO

*hwtally*(1), *hwtally-trace-report*(1)

The full manual is in _@DOCS@_: see
_guides/trace.md_.
