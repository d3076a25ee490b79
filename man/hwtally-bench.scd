Assembles a snippet with GNU *as*, runs copies of it in a child process, and gives
the cost of one copy. It takes the flags of nanoBench. Without a PMU, cycles are
estimated. The snippet runs with your rights: it is not sandboxed. With *--kernel*
it runs in ring 0, where it can crash the machine and destroy its data.

# EXIT STATUS

0 if all was measured, 1 if a row of a batch or sweep failed, 2 after an error,
and 3 if the machine was never quiet.

# SEE ALSO

*hwtally*(1), *as*(1)

The full manual is in _@DOCS@_: see
_guides/bench.md_, _reference/bench-cycles.md_, _guides/bench-kernel.md_,
_guides/from-nanobench.md_.
