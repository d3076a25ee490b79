Records when and where each thread of COMMAND, or of running processes, was
scheduled. The program needs no change, and the user no privilege.

# EXIT STATUS

That of the command that was run: 128+N after signal N, 126 if it cannot be
executed and 127 if it is not found. 125 if hwtally itself failed.

# SEE ALSO

*hwtally*(1), *hwtally-trace-report*(1), *hwtally-trace-merge*(1)

The full manual is in _@DOCS@_: see
_guides/recordings.md_.
