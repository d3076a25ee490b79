Samples until it is interrupted, or while COMMAND runs. It takes the best source
of frequency that this user may read, and marks an estimate as one. It ends with
a finding: whether the CPUs were throttled, when, by how much, and why.

# EXIT STATUS

That of the command that was run: 128+N after signal N, 126 if it cannot be
executed and 127 if it is not found. 125 if hwtally itself failed.

# SEE ALSO

*hwtally*(1), *hwtally-doctor*(1)

The full manual is in _@DOCS@_: see
_guides/freq.md_, _reference/sensors.md_, _guides/from-turbostat.md_.
