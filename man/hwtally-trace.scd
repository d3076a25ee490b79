A trace is a stream of timestamped points: the switches and migrations of threads,
the values that a program notes with *hwt_trace_value*(3), or Cforall's stat arrays.

# SEE ALSO

*hwtally*(1)

The full manual is in _@DOCS@_: see
_guides/trace.md_, _guides/recordings.md_, _guides/trace-points.md_.
