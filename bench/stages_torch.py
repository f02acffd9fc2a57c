"""Prints, as JSON, the seconds that MSCRED in PyTorch takes for an epoch and for scoring, by stage.

    python bench/stages_torch.py [--form sliding] [--precision bf16] [--device cpu]

The peer of stages.cpp. PyTorch has every advantage that plain code can: frames made beforehand on
the device, cuDNN's autotuning, fused Adam, and the faster of the two memory layouts.
"""

from __future__ import annotations

import argparse
import json
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "reference"))
from mscred_reference import BROKEN, GAP, STEPS, WINDOWS, Mscred

AUTOCAST = {"tf32": None, "bf16": torch.bfloat16, "fp16": torch.float16}
TIMED_BATCHES = 8

Layer = Callable[[Tensor], Tensor]


class Bench:
    """One form of the model, in one precision and layout, on one batch of consecutive windows."""

    def __init__(self, args: argparse.Namespace, windows: int, layout: torch.memory_format) -> None:
        self.device = args.device
        self.windows = windows
        self.batch = min(args.batch, windows)
        self.plain = args.form == "plain"
        dtype = AUTOCAST[args.precision]
        self.autocast = partial(torch.autocast, self.device, dtype, enabled=dtype is not None)
        self.model = Mscred(args.width).to(self.device, memory_format=layout)
        self.optimizer = torch.optim.Adam(self.model.parameters(), 2e-4, fused=True)
        self.scaler = torch.amp.GradScaler(self.device, enabled=args.precision == "fp16")
        frames = torch.rand(self.batch + STEPS - 1, len(WINDOWS), args.signals, args.signals)
        self.targets = frames[STEPS - 1 :].to(self.device, memory_format=layout)
        if self.plain:
            frames = torch.cat([frames[i : i + STEPS] for i in range(self.batch)])
        self.frames = frames.to(self.device, memory_format=layout)

    def rebuild(self) -> Tensor:
        with self.autocast():
            if self.plain:
                return self.model(self.frames.unflatten(0, (-1, STEPS)))
            return self.model.sliding(self.frames)

    def train(self) -> None:
        self.optimizer.zero_grad()
        self.scaler.scale(F.mse_loss(self.rebuild().float(), self.targets)).backward()
        self.scaler.step(self.optimizer)
        self.scaler.update()

    def score(self) -> None:
        ((self.targets - self.rebuild()) ** 2 > BROKEN).sum(3).cpu()

    def by_step(self, gates: Tensor) -> Sequence[Tensor]:
        if self.plain:
            return list(gates.unflatten(0, (-1, STEPS)).unbind(1))
        return [gates[t : t + self.batch] for t in range(STEPS)]

    def layer(self, stage: str, level: int) -> Layer:
        module = getattr(self.model, stage)[level]
        if stage == "lstm":
            return lambda x: module(self.by_step(module.input(x)))
        return lambda x: F.selu(module(x))

    def stage_job(self, stage: str) -> Callable[[], None]:
        """Runs a stage's layers on their own, each on what it gets within the network."""
        modules = getattr(self.model, stage)
        inputs: dict[torch.nn.Module, Tensor] = {}
        entries = [module.input if stage == "lstm" else module for module in modules]
        hooks = [
            entry.register_forward_pre_hook(lambda module, args: inputs.update({module: args[0]}))
            for entry in entries
        ]
        self.rebuild()
        for hook in hooks:
            hook.remove()
        given = [inputs[entry].detach() for entry in entries]
        wanted = list(modules.parameters())
        wanted += [x.requires_grad_() for x in given[1 if stage == "encoder" else 0 :]]
        layers = [self.layer(stage, level) for level in range(len(given))]

        def job() -> None:
            with self.autocast():
                outputs = [layer(x) for layer, x in zip(layers, given, strict=True)]
            if torch.is_grad_enabled():
                torch.autograd.grad(outputs, wanted, [output.detach() for output in outputs])

        return job

    def seconds(self, job: Callable[[], None], repeats: int = 1) -> float:
        """For all the windows, scaled from a few batches: the best after a warm-up."""
        batches = min(TIMED_BATCHES, self.windows // self.batch)
        laps = []
        for count in (2, *[batches] * repeats):
            start = time.perf_counter()
            for _ in range(count):
                job()
            self.targets[0, 0, 0, 0].item()  # waits for the device
            laps.append(time.perf_counter() - start)
        return float(min(laps[1:]) * self.windows / (batches * self.batch))


def timings(benches: list[Bench], training: bool, repeats: int) -> dict[str, float]:
    with torch.set_grad_enabled(training):
        totals = {b: b.seconds(b.train if training else b.score, repeats) for b in benches}
        best = min(totals, key=totals.__getitem__)
        stages = {s: best.seconds(best.stage_job(s)) for s in ("encoder", "lstm", "decoder")}
    return {**stages, "total": totals[best]}


def main() -> None:
    parser = argparse.ArgumentParser(description="PyTorch's seconds for an epoch and for scoring")
    parser.add_argument("--form", choices=("plain", "sliding"), default="plain")
    parser.add_argument("--precision", choices=AUTOCAST, default="tf32")
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    sizes = {"rows": 36_000, "signals": 30, "width": 32, "batch": 128, "repeats": 3}
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()

    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = True
    windows = (args.rows - max(WINDOWS)) // GAP - STEPS + 2
    layouts = (torch.contiguous_format, torch.channels_last)
    benches = [Bench(args, windows, layout) for layout in layouts]
    library = f"cuDNN {torch.backends.cudnn.version()}" if args.device == "cuda" else "on the CPU"
    report = {
        "backend": f"PyTorch {torch.__version__}, {library}",
        "windows": windows,
        "train": timings(benches, True, args.repeats),
        "score": timings(benches, False, args.repeats),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
