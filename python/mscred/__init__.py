"""Learns how a machine's sensors move together, and says when that breaks and what is to blame.

detector = mscred.Detector().fit(normal_rows)
detector.events(new_rows)
"""

import os

from . import _native, _objects
from ._classifier import Classifier
from ._client import Client, ServerError
from ._detector import Detector
from ._fleet import Fleet
from ._messages import DataWarning, DeviceWarning, InputError, in_python_terms, not_fitted_error
from ._objects import ObjectDetector
from ._report import Report
from ._stream import Stream

__all__ = [
    "Classifier",
    "Client",
    "DataWarning",
    "DeviceWarning",
    "Detector",
    "Fleet",
    "InputError",
    "ObjectDetector",
    "Report",
    "ServerError",
    "Stream",
    "load",
]
__version__ = _native.version()

# Pickles name a class by its module, and only this one is public.
for _public in __all__[:-1]:
    globals()[_public].__module__ = __name__


def __getattr__(name: str) -> type[Exception]:
    if name == "NotFittedError":
        return not_fitted_error()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def load(path: str | os.PathLike[str]) -> Detector | Classifier | ObjectDetector:
    """Opens what `save`, or one of the program's `train` commands, wrote."""
    path = os.path.expanduser(path)
    os.stat(path)
    with in_python_terms():
        trained = _native.ObjectModel.load_any(path) if _objects.is_built() else _native.load(path)
    if isinstance(trained, _native.Detector):
        return Detector._around(trained)
    if isinstance(trained, _native.Classifier):
        return Classifier._around(trained)
    return ObjectDetector._around(trained)
