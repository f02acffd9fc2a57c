"""The command line."""

import argparse
from dataclasses import dataclass
from typing import NoReturn

from .errors import BadInput
from .places import folder_of, place_of

REFUSED = {
    "--threads": "Each asset gets as many threads as --cpus asks for.",
    "--device": "An asset runs on a GPU if --gpus asks for one.",
    "--resume": "A rerun skips the finished assets by itself.",
    "--events": "Each asset's events are always written.",
    "--format": "Use --json.",
}


@dataclass(frozen=True)
class Options:
    command: str
    data: str
    out: str
    flags: list[str]  # for the program, each as --name=value
    address: str | None
    cpus: int
    gpus: float
    wait: float
    force: bool
    json: bool
    quiet: bool
    models: str = ""
    scores: bool = False
    contributions: bool = False
    expected: bool = False
    report: bool = False
    fail_on_alarm: bool = False


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}. See {self.prog} --help.")


def add_command(parser: Parser, command: str) -> set[str]:
    """Returns the flags that are the fleet's own."""
    own = {"--help"}

    def value(*names: str, **how: object) -> None:
        own.update(parser.add_argument(*names, **how).option_strings)  # type: ignore[arg-type]

    def switch(name: str, text: str) -> None:
        value(name, action="store_true", help=text)

    if command == "detect":
        value("models", metavar="MODELS", type=folder_of, help="the folder that train wrote")
    value(
        "data",
        metavar="DATA",
        type=folder_of,
        help="a folder or s3:// prefix, with one file or folder for each asset",
    )
    value("-o", "--out", metavar="DIR", type=folder_of, required=True, help="where to write")
    if command == "detect":
        switch("--scores", "write each asset's scores as CSV")
        switch("--contributions", "add each signal's part to the scores")
        switch("--expected", "write each asset's expected values and bands as CSV")
        switch("--report", "write each asset's HTML report")
        switch("--fail-on-alarm", "exit with 3 if any asset has an alarm, or 2 if one is unscored")
    value("--address", metavar="HOST:PORT", help="join this Ray cluster, or auto")
    value("--cpus", metavar="N", type=int, default=1, help="CPUs for each asset (default: 1)")
    value("--gpus", metavar="SHARE", type=float, default=0, help="of a GPU for each asset: 1, 0.25")
    value(
        "--wait",
        metavar="SECONDS",
        type=float,
        default=0,
        help="how long a cluster may be without a node that fits (default: 0)",
    )
    switch("--force", "do the finished assets again")
    switch("--json", "print the summary as one JSON document")
    switch("--quiet", "print no progress or notes")
    return own


def divide(arguments: list[str], own: set[str]) -> tuple[list[str], list[str]]:
    """The fleet's arguments, and the program's flags, all of which take one value."""
    ours: list[str] = []
    theirs: list[str] = []
    rest = arguments[::-1]
    while rest:
        argument = rest.pop()
        name, equals, value = argument.partition("=")
        if not name.startswith("--") or name in own:
            ours.append(argument)
            continue
        if name in REFUSED:
            raise BadInput(f"a fleet takes no {name}. {REFUSED[name]}")
        if not equals and rest and not rest[-1].startswith("--") and rest[-1] != "-o":
            value = rest.pop()
        if not value:
            raise BadInput(f"{name} is unknown, or lacks its value.")
        # Workers have other working folders.
        theirs.append(f"{name}={place_of(value) if name == '--exclude' else value}")
    return ours, theirs


def check(options: Options) -> None:
    if options.cpus < 1:
        raise BadInput(f"--cpus must be at least 1, not {options.cpus}.")
    if options.gpus != 0 and not 0.01 <= options.gpus <= 1:
        raise BadInput(f"--gpus must be from 0.01 to 1, not {options.gpus:g}.")
    if not options.wait >= 0:
        raise BadInput(f"--wait must be at least 0, not {options.wait:g}.")
    if options.contributions and not options.scores:
        raise BadInput("--contributions needs --scores.")
    if options.out.startswith(options.data):
        raise BadInput(f"--out must lie outside {options.data}, or it would be read as an asset.")
    if options.out == options.models:
        raise BadInput("--out must not be the models' folder, which has a summary of its own.")


def parse(arguments: list[str]) -> Options:
    parser = Parser(prog="mscred-fleet", description="Run mscred on many assets at once, on Ray")
    commands = parser.add_subparsers(dest="command", required=True)
    flags: list[str] = []
    for command, text in [
        ("train", "Train a model for each asset"),
        ("detect", "Find each asset's events, and rank the assets"),
    ]:
        epilog = f"Other flags go to each asset's run: see mscred {command} --help."
        subparser = commands.add_parser(
            command, help=text, description=text, epilog=epilog, allow_abbrev=False
        )
        own = add_command(subparser, command)
        if arguments[:1] == [command]:
            arguments, flags = divide(arguments, own)
    options = Options(flags=flags, **vars(parser.parse_args(arguments)))
    check(options)
    return options
