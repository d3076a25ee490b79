Looks at the PMUs, the permissions and the sources of frequency, and gives a
remedy for each obstacle. It changes no setting. *--sysfs* and *--procfs* replace
the files that it reads, but it still opens events on the running kernel.

With *--self-test* it counts loops of known length on each kind of core, and
prints a table for a bug report. With *--capture* it saves what *--sysfs* and
*--procfs* need to plan for this machine elsewhere, without private data.

# EXIT STATUS

0 if no check failed, 1 if one did, or 2 after an error. With *--self-test*,
3 if none failed but one could not run.

# SEE ALSO

*hwtally*(1), *perf_event_open*(2)

The full manual is in _@DOCS@_: see
_guides/permissions.md_.
