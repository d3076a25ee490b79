Looks at the PMUs, the permissions and the sources of frequency, and gives a
remedy for each obstacle. It changes no setting.

# EXIT STATUS

0 if no check failed, 1 if one did, or 2 after an error.

# SEE ALSO

*hwtally*(1), *perf_event_open*(2)

The full manual is in _@DOCS@_: see
_permissions.md_.
