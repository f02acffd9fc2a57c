"""Finds the native program, and is the wheel's `mscred` command."""

import os
import signal
import sys


def path() -> str:
    packaged = os.path.join(os.path.dirname(__file__), "bin", "mscred")
    return os.path.abspath(os.environ.get("MSCRED_PROGRAM") or packaged)


def environment() -> dict[str, str]:
    """The program reads Parquet through this Python."""
    return {"MSCRED_PYTHON": sys.executable, **os.environ}


def main() -> None:
    # Python ignores these, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    try:
        os.execve(path(), ["mscred", *sys.argv[1:]], environment())
    except OSError as fault:
        sys.exit(f"error: cannot run {path()}: {fault.strerror}.")
