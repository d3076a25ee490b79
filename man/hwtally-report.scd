Reads results that were saved by hwtally as JSON Lines or CSV, by *perf stat* or
by hyperfine, and prints, combines or draws them. It measures nothing.

# EXIT STATUS

0; 1 if a line, a file or a rank was left out or is missing, or if no reading is
left; 2 after an error.

# SEE ALSO

*hwtally*(1), *hwtally-stat*(1)

The full manual is in _@DOCS@_: see
_guides/report.md_, _guides/history.md_, _reference/output.md_.
