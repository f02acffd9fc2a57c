"""Times the CPU, each version of the CUDA kernels and PyTorch, and prints Markdown tables.

    python bench/gpu_table.py PROGRAM [--torch PYTHON] [--events VERDICT] [--rows 36000] ...

PROGRAM is mscred_stages. The status is 1 if a run of it fails. A missed target is only reported,
and so is a failure of PyTorch.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SIZES = {"rows": 36_000, "signals": 30, "width": 32, "batch": 128, "repeats": 3}
SPAN, GAP = 100, 10
CPU_BATCHES = 2
PRECISIONS = ("tf32", "bf16", "fp16")
TILES = (8, 16, 32)
FORMS = ("plain", "sliding")
JOBS = {"train": "Training epoch", "score": "Scoring"}
STAGES = ("encoder", "lstm", "decoder", "total")
NOTES = f"""\
- Our totals are whole runs, the best after a warm-up. The CPU's are scaled from {CPU_BATCHES} \
batches, and PyTorch's from up to 8.
- Stages are their layers alone, scaled from up to 8 pieces. They leave out the signatures, joins, \
loss, optimiser and copies.
- PyTorch gets its frames ready on the device, and the faster memory layout. Its plain form is how \
MSCRED is usually written; the sliding form shares frames, as we do. tf32 is without autocast.
- Memory is the rise in nvidia-smi's figure, so it includes CUDA's context and whatever other \
programs took meanwhile."""

Report = dict[str, Any]
Target = tuple[str, str, bool | None]  # what is wanted, the figure, and whether it is met


def torch_row(form: str, precision: str) -> str:
    return f"PyTorch {form}, {precision}"


def commands(args: argparse.Namespace) -> Iterator[tuple[str, list[str]]]:
    def sized(*command: object, **changed: int) -> list[str]:
        sizes = {name: getattr(args, name) for name in SIZES} | changed
        return [*map(str, command), *(f"--{name}={value}" for name, value in sizes.items())]

    cpu_rows = min(args.rows, SPAN + (CPU_BATCHES * args.batch - 1) * GAP)
    yield "CPU", sized(args.program, "--cpu", rows=cpu_rows, repeats=1)
    # An epoch of these takes long enough to be timed once.
    yield "global", sized(args.program, "--kernel=global", repeats=1)
    for tile in TILES:
        yield f"shared {tile}", sized(args.program, "--kernel=shared", f"--tile={tile}", repeats=1)
    for precision in PRECISIONS:
        yield f"tensor, {precision}", sized(args.program, f"--precision={precision}")
    if not args.torch:
        return
    peer = (args.torch, Path(__file__).with_name("stages_torch.py"), "--device", args.torch_device)
    for precision in PRECISIONS:
        for form in FORMS:
            flags = ("--form", form, "--precision", precision)
            yield torch_row(form, precision), sized(*peer, *flags)


def measure(args: argparse.Namespace) -> tuple[dict[str, Report], dict[str, str]]:
    """The reports of the rows that ran, and why the others did not."""
    deadline = time.monotonic() + args.seconds
    reports, failures = {}, {}
    for row, command in commands(args):
        print(f"timing {row}", file=sys.stderr, flush=True)
        # One run that hangs must leave time for the others.
        limit = max(0, min(args.seconds / 3, deadline - time.monotonic()))
        try:
            done = subprocess.run(command, stdout=subprocess.PIPE, timeout=limit, check=True)
            reports[row] = json.loads(done.stdout)
        except subprocess.TimeoutExpired:
            failures[row] = "ran out of time"
        except subprocess.CalledProcessError as error:
            failures[row] = f"ended with status {error.returncode}"
    # A card that lacks a precision runs another version, which must not pass for this one.
    for precision in PRECISIONS:
        row = f"tensor, {precision}"
        if row in reports and row not in reports[row]["backend"]:
            print(f"{row} is left out: this GPU lacks it", file=sys.stderr)
            del reports[row]
    return reports, failures


def targets(reports: dict[str, Report], events: Path | None) -> Iterator[Target]:
    def ratio(wanted: str, job: str, slow: str, fast: str, least: float) -> Target:
        if slow not in reports or fast not in reports:
            return wanted, "", None
        times = reports[slow][job]["total"] / reports[fast][job]["total"]
        return wanted, f"{times:.2f} times ({fast} against {slow})", times >= least

    def fastest(job: str, rows: list[str]) -> str:
        timed = (row for row in rows if row in reports)
        return min(timed, key=lambda row: reports[row][job]["total"], default="")

    for job, title in JOBS.items():
        for precision in PRECISIONS:
            for form in FORMS:
                wanted = f"{title}: 3 times as fast as {torch_row(form, precision)}"
                yield ratio(wanted, job, torch_row(form, precision), f"tensor, {precision}", 3)
        shared = fastest(job, [f"shared {tile}" for tile in TILES])
        yield ratio(f"{title}: shared memory ahead of global", job, "global", shared, 1)

    epoch = reports["tensor, bf16"]["train"]["total"] if "tensor, bf16" in reports else None
    yield "An epoch in 0.25 s with bf16", f"{epoch or 0:.3f} s", epoch and epoch <= 0.25
    memory = max((report.get("memory_bytes", 0) for report in reports.values()), default=0)
    yield "Under 2 GB of device memory", f"{memory / 1e9:.2f} GB", memory < 2e9 if memory else None
    verdict = json.loads(events.read_text()) if events and events.exists() else {}
    yield "The same events as the CPU finds", verdict.get("figure", ""), verdict.get("met")


def print_table(heads: list[str], rows: list[list[str]]) -> None:
    print()
    for cells in (heads, ["---"] * len(heads), *rows):
        print(f"| {' | '.join(cells)} |")


def print_report(args: argparse.Namespace, reports: dict[str, Report]) -> None:
    for job, title in JOBS.items():
        rows = [[row, *(f"{r[job][s] * 1e3:,.1f}" for s in STAGES)] for row, r in reports.items()]
        print_table([f"{title}, ms", "Encoder", "ConvLSTM", "Decoder", "Total"], rows)
    print(f"\n{NOTES}")
    verdicts = [
        [wanted, "", "not measured"]
        if met is None
        else [wanted, figure, "met" if met else "missed"]
        for wanted, figure, met in targets(reports, args.events)
    ]
    print_table(["Target (for an H100, at the default size)", "Figure", "Verdict"], verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description="The table of `make gpu-check`")
    parser.add_argument("program", type=Path)
    parser.add_argument("--torch", metavar="PYTHON", help="a Python that has PyTorch")
    parser.add_argument("--torch-device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--events", type=Path, help="the verdict of same_events.py")
    parser.add_argument("--seconds", type=float, default=600, help="for all the runs together")
    for name, default in SIZES.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()

    reports, failures = measure(args)
    windows = (args.rows - SPAN) // GAP + 1
    for report in reports.values():
        for job in JOBS:
            report[job] = {s: report[job][s] * windows / report["windows"] for s in STAGES}
    print(
        f"{args.rows:,} rows ({windows:,} windows), {args.signals} signals, width {args.width}, "
        f"windows 10/30/60, gap {GAP}, batch {args.batch}.\n"
    )
    for row in ("CPU", "global", torch_row("plain", "tf32")):
        if row in reports:
            print(f"- {row}: {reports[row]['backend']}")
    if not args.torch:
        print("- PyTorch: not timed")
    for row, why in failures.items():
        print(f"- {row}: FAILED, {why}")
    print_report(args, reports)
    sys.exit(any(not row.startswith("PyTorch") for row in failures))


if __name__ == "__main__":
    main()
