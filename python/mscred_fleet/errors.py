"""Errors by exit status, and messages on standard error."""

import sys


class Failure(Exception):
    status = 1


class BadInput(Failure):
    status = 2


def printable(text: str) -> str:
    """Keeps a name from breaking a line or steering the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def say(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)
