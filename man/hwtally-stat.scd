Counts the events of COMMAND. If the options name another target, that is counted
instead, for as long as COMMAND runs. Options and event names are those of
*perf stat*, whose long options may be cut to a unique prefix, or cancelled with
*--no-*. Called under the name *perf*, hwtally writes perf's table and rows, and
hands every other subcommand to the next *perf* in the PATH.

# EXIT STATUS

That of the command that was run: 128+N after signal N, 126 if it cannot be
executed and 127 if it is not found. 125 if hwtally itself failed.

# SEE ALSO

*hwtally*(1), *hwtally-list*(1), *hwtally-doctor*(1)

The full manual is in _@DOCS@_: see
_guides/stat.md_, _reference/events.md_, _reference/metrics.md_, _guides/threads.md_,
_guides/simulate.md_, _reference/output.md_.
