"""The engine's notes and errors, as warnings and exceptions."""

import contextlib
import inspect
import re
import warnings
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from functools import cache

from ._native import InputError, cpu_fallback

__all__ = [
    "DataWarning",
    "DeviceWarning",
    "InputError",
    "NothingScored",
    "about",
    "in_python_terms",
    "not_fitted_error",
    "warn",
]


class NothingScored(InputError):
    """All rows are warming up, or have no data."""


class DataWarning(UserWarning):
    """Something about the data or the model that may change what the results mean."""


class DeviceWarning(UserWarning):
    """Why `device="auto"` uses the CPU."""


class NotFittedError(ValueError, AttributeError):
    """Stands in for scikit-learn's, where that is not installed."""


@cache
def not_fitted_error() -> type[Exception]:
    """Found only when it is needed, as scikit-learn takes a second to import."""
    try:
        from sklearn import exceptions
    except ImportError:
        return NotFittedError
    theirs: type[Exception] = exceptions.NotFittedError
    return theirs


_fallbacks_told: set[str] = set()
_subject = ContextVar("subject", default="")


def reworded(message: str) -> str:
    """An option's key in backticks is a keyword here."""

    def keyword(match: re.Match[str]) -> str:
        return "y=" if match[1] == "label" else f"{match[1]}="

    message = message.replace("`device` cpu", 'device="cpu"')
    return re.sub(r"""(?<![^ (])`([a-z_]+)`(?: (?=["'\d]))?""", keyword, message)


@contextlib.contextmanager
def in_python_terms() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(reworded(str(error))) from None


@contextlib.contextmanager
def about(subject: str) -> Iterator[None]:
    """Puts it before each note and error."""
    token = _subject.set(f"{subject}: ")
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
    finally:
        _subject.reset(token)


def warn(notes: Iterable[str]) -> None:
    """Each is charged to the line that called into this package, as is a new CPU fallback."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for note in notes:
        warnings.warn(_subject.get() + reworded(note), DataWarning, stacklevel=level)
    if (fallback := cpu_fallback()) and fallback not in _fallbacks_told:
        _fallbacks_told.add(fallback)
        warnings.warn(reworded(fallback), DeviceWarning, level)
