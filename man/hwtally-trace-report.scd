Reads what *hwtally-trace-merge*(1) reads, and draws it on the terminal, as SVG or
as one HTML page. It also gives the numbers behind the charts.

# EXIT STATUS

0, 1 if damaged input was left out, or 2 after an error.

# SEE ALSO

*hwtally*(1), *hwtally-trace-record*(1)

The full manual is in _@DOCS@_: see
_guides/trace-report.md_.
