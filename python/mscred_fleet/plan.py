"""Finds the assets, and what is left to do for each."""

import hashlib
import json
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from .errors import BadInput, Failure, say
from .options import Options
from .places import TABLE_ENDINGS, File, is_litter, table_names
from .storage import storage_of
from .task import Outcome, Task, error_of, recorded, run_program

MODEL_ENDING = ".mscred"
# Beside the outputs. Neither the program nor the server looks into a hidden folder.
RECORDS = ".fleet/"


def program_version() -> str:
    done = run_program(["--version"])
    if done.returncode != 0:
        raise Failure(error_of(done))
    return done.stdout.strip()


def check_flags(options: Options) -> None:
    """Tries the flags on a file that is missing, so that a bad one is one error, not hundreds."""
    with tempfile.TemporaryDirectory(prefix="mscred-") as folder:
        model, data = f"{folder}/model{MODEL_ENDING}", f"{folder}/data.csv"
        paths = [data, "-o", model] if options.command == "train" else [model, data]
        flags = [flag for flag in options.flags if not flag.startswith("--exclude=")]
        done = run_program([options.command, *paths, *flags])
    if done.returncode == 2 and folder.rpartition("/")[2] not in done.stderr:
        raise BadInput(error_of(done))


def find_assets(options: Options) -> dict[str, list[str]]:
    """Each asset's name, and the files or folders that claim it."""
    assets = defaultdict(list)
    others = []
    names = sorted(storage_of(options.data).names(options.data))
    entries = [name for name in names if not is_litter(name.rstrip("/"))]
    tables = table_names(entries)
    for entry in entries:
        if name := entry[:-1] if entry.endswith("/") else tables.get(entry):
            assets[name].append(entry)
        else:
            others.append(entry)
    if not assets:
        raise BadInput(
            f"{options.data} holds no asset: no folder, and no file that ends in "
            f"{', '.join(TABLE_ENDINGS[:-1])} or {TABLE_ENDINGS[-1]}."
        )
    if others and not options.quiet:
        more = f" and {len(others) - 5:,} more" if len(others) > 5 else ""
        say(f"note: {options.data}: skipped as no tables: {', '.join(others[:5])}{more}.")
    return assets


def find_models(folder: str) -> set[str]:
    names = storage_of(folder).names(folder)
    models = [name for name in names if name.endswith(MODEL_ENDING) and not is_litter(name)]
    if not models:
        raise BadInput(f"{folder} holds no {MODEL_ENDING} file. Run mscred-fleet train first.")
    return {name.removesuffix(MODEL_ENDING) for name in models}


def contents(place: str) -> list[File]:
    """What the program would read there."""
    storage = storage_of(place)
    if place.endswith("/"):
        files = sorted(storage.files(place))
        tables = table_names([file.below for file in files])
        return [file for file in files if file.below in tables]
    if file := storage.file(place):
        return [file]
    raise BadInput(f"{place} is missing, or is no regular file.")


def outputs_of(options: Options, asset: str) -> dict[str, str]:
    """By the program's flag."""
    if options.command == "train":
        endings = {"--out": MODEL_ENDING}
    else:
        endings = {"--events": ".events.csv"}
        endings |= {"--scores": ".scores.csv"} if options.scores else {}
        endings |= {"--expected": ".expected.csv"} if options.expected else {}
        endings |= {"--report": ".html"} if options.report else {}
    return {flag: options.out + asset + ending for flag, ending in endings.items()}


@dataclass(frozen=True)
class Planner:
    options: Options
    models: set[str]
    settings: list[object]  # what decides every asset's outputs alike

    def task(self, asset: str, entry: str) -> Task:
        options = self.options
        model = [options.models + asset + MODEL_ENDING] if options.models else []
        inputs = [*model, options.data + entry]
        outputs = outputs_of(options, asset)
        files = [contents(place) for place in inputs]
        facts = json.dumps([self.settings, entry, files, list(outputs)])
        arguments = [options.command, *inputs, *options.flags]
        arguments += [f"{flag}={place}" for flag, place in outputs.items()]
        arguments += ["--contributions"] * options.contributions
        return Task(
            asset,
            arguments,
            list(outputs.values()),
            record=f"{options.out}{RECORDS}{asset}.json",
            fingerprint=hashlib.sha256(facts.encode()).hexdigest(),
            size=sum(file.size for file in files[-1]),
        )

    def step(self, asset: str, entries: list[str]) -> Task | Outcome:
        if len(entries) > 1:
            error = f"{' and '.join(entries)} would be one asset. Rename one, or share a folder."
            return Outcome(asset, "bad_input", error=error)
        if self.options.models and asset not in self.models:
            error = f"{self.options.models} has no {asset}{MODEL_ENDING}."
            return Outcome(asset, "no_model", error=error)
        try:
            task = self.task(asset, entries[0])
            return task if self.options.force else recorded(task) or task
        except Failure as fault:
            return Outcome(asset, "bad_input" if fault.status == 2 else "failed", error=str(fault))


def settings_of(options: Options) -> list[object]:
    flags = sorted(options.flags, key=lambda flag: flag.partition("=")[0])
    excluded = [flag.partition("=")[2] for flag in flags if flag.startswith("--exclude=")]
    files = [contents(place) for place in excluded]
    return [program_version(), options.command, flags, options.contributions, files]


def plan(options: Options) -> tuple[list[Task], list[Outcome]]:
    """The tasks to run, and the outcomes that are known without running any."""
    settings = settings_of(options)
    check_flags(options)
    assets = find_assets(options)
    models = find_models(options.models) if options.models else set()
    # This makes the folder, and shows before any work whether it can be written.
    marker = f"{options.out}{RECORDS}README"
    storage_of(marker).write(marker, b"By these records, mscred-fleet skips finished work.\n")
    with ThreadPoolExecutor(8) as threads:
        steps = list(threads.map(Planner(options, models, settings).step, assets, assets.values()))
    steps += [
        Outcome(name, "no_data", error=f"{options.data} has nothing for this model.")
        for name in sorted(models - assets.keys())
    ]
    tasks = [step for step in steps if isinstance(step, Task)]
    # The largest go first, so that no core waits for one of them at the end.
    tasks.sort(key=lambda task: -task.size)
    return tasks, [step for step in steps if isinstance(step, Outcome)]
