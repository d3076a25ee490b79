Runs a top-down analysis: it shows what the core's pipeline slots were spent on,
as a tree, and names the bottleneck. The targets are those of *hwtally-stat*(1).

# EXIT STATUS

That of the command, or 128+N after signal N; 126 if it is not executable, and
127 if it is not found. 125 if hwtally itself failed, as on a machine with no PMU.

# SEE ALSO

*hwtally*(1), *hwtally-stat*(1), *hwtally-import*(1)

The full manual is in _@DOCS@_: see
_guides/topdown.md_.
