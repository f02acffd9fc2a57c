"""Finds the native program, and is the wheel's `mscred` command."""

import os
import signal
import sys


def path() -> str:
    packaged = os.path.join(os.path.dirname(__file__), "bin", "mscred")
    return os.path.abspath(os.environ.get("MSCRED_PROGRAM") or packaged)


def main() -> None:
    # Python ignores these, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    try:
        os.execv(path(), ["mscred", *sys.argv[1:]])
    except OSError as fault:
        sys.exit(f"error: cannot run {path()}: {fault.strerror}.")
