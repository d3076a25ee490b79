# SPDX-License-Identifier: MIT
"""The family of exceptions."""

import errno as codes


class Error(Exception):
    """The base of all of hwtally's errors. Its message names the cause and the remedy."""

    errno: int | None = None
    """The library's error number, if the error is the library's."""

    __module__ = "hwtally"

    def __init_subclass__(cls) -> None:
        # Tracebacks then name the classes as users import them.
        if cls.__module__ == __name__:
            cls.__module__ = "hwtally"

    def __str__(self) -> str:
        # A KeyError would put the message in quotes.
        return Exception.__str__(self)


class UsageError(Error, ValueError, TypeError):
    """An argument is wrong."""


class NotFoundError(Error, LookupError):
    """There is no such event, metric, program, process or file."""


class NoReadingError(NotFoundError, KeyError):
    """A result has no reading of that name, or several that cannot be added up."""


class DeniedError(Error):
    """This user may not do that."""


class UnsupportedError(Error):
    """This machine cannot do that."""


class StateError(Error, RuntimeError):
    """The object is closed, is not ready, or belongs to the process that forked this one."""


class DamagedInputWarning(UserWarning):
    """A part of a file could not be read, and was left out."""


def from_errno(code: int, message: str) -> Error:
    """The extension calls this for each error of the library."""
    kinds: dict[type[Error], tuple[int, ...]] = {
        UsageError: (codes.EINVAL, codes.ERANGE, codes.E2BIG, codes.ELOOP),
        NotFoundError: (codes.ENOENT, codes.ESRCH),
        DeniedError: (codes.EACCES, codes.EPERM),
        UnsupportedError: (codes.EOPNOTSUPP, codes.ENODEV),
        StateError: (codes.ESHUTDOWN, codes.EBUSY),
    }
    error = next((kind for kind in kinds if code in kinds[kind]), Error)(message)
    error.errno = code
    return error


def warn_of_damage(messages: tuple[str, ...]) -> None:
    """Warns once, at the line that called the caller."""
    if messages:
        import warnings

        more = f" (and {len(messages) - 1} more; see .damage)" if messages[1:] else ""
        warnings.warn(messages[0] + more, DamagedInputWarning, stacklevel=3)
