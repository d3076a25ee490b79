Lists the names that *-e* and *-M* take. Events are opened for a moment, to see
whether this user can count them. A PATTERN is a glob, or a word to look for in
names and descriptions.

# EXIT STATUS

0, 1 if nothing matches the patterns, or 2 after an error.

# SEE ALSO

*hwtally*(1), *hwtally-import*(1)

The full manual is in _@DOCS@_: see
_guides/list.md_, _reference/events.md_, _reference/metrics.md_.
