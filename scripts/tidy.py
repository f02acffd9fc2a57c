"""Runs clang-tidy on the given sources, a folder at a time.

    python scripts/tidy.py BUILD FILE...

Parsing library headers takes most of clang-tidy's time, so a folder's files are checked as one
translation unit. Where their private names clash, they are checked one by one instead.
"""

import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Group = list[Path]


def tidy(source: Path, flags: tuple[str, ...], build: Path) -> subprocess.CompletedProcess[str]:
    config = Path(__file__).resolve().parents[1] / ".clang-tidy"
    command = ["clang-tidy-22", "--quiet", f"--config-file={config}", str(source), "--", *flags]
    return subprocess.run(command, cwd=build, capture_output=True, text=True)


def layer_of(source: Path) -> Path:
    """The kernels' folders are back ends, which share their private names."""
    folder = source.parent
    return (
        folder.parent
        if folder.parents[1].name == "src" and folder.parent.name != "kernels"
        else folder
    )


def findings(group: Group, flags: tuple[str, ...], build: Path) -> str:
    """What clang-tidy reports; empty if it is content."""
    if len(group) == 1:
        done = tidy(group[0], flags, build)
        return done.stdout + done.stderr if done.returncode != 0 else ""
    # The static analyser looks into included sources only under a file of this name.
    unified = build / f"UnifiedSource-{group[0].parent.name}-{group[0].stem}.cpp"
    unified.write_text("".join(f'#include "{source}"  // NOLINT\n' for source in group))
    together = findings([unified], flags, build)
    if "clang-diagnostic-error" not in together:
        return together
    print(f"checking {layer_of(group[0])} file by file", flush=True)
    return "".join(findings([source], flags, build) for source in group)


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    flags_of: dict[Path, tuple[str, ...]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags_of[Path(entry["file"]).resolve()] = ("-xc++", *words[1 : words.index("-o")])
    groups: dict[tuple[Path, tuple[str, ...]], Group] = defaultdict(list)
    for source in (Path(name).resolve() for name in sys.argv[2:]):
        # A benchmark has its own main, and Highway's source includes itself.
        alone = source.parent.name == "bench" or "foreach_target" in source.read_text()
        groups[source if alone else layer_of(source), flags_of[source]].append(source)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        reports = "".join(pool.map(lambda key: findings(groups[key], key[1], build), groups))
    sys.exit(reports or 0)


if __name__ == "__main__":
    main()
