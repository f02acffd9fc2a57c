"""Trains a model further with DistributedDataParallel, one process to a GPU or on the CPU.

    torchrun --standalone --nproc-per-node 2 examples/train_distributed.py MODEL FILE.csv OUT

The file must be comma-separated, with a header and no missing values. OUT keeps MODEL's
thresholds, which no longer fit its weights: see docs/pytorch.md.
"""

import argparse
import csv
import os

import torch
import torch.distributed as dist
import torch.nn.functional as F
from mscred_torch import MSCRED, ModelFile, signature_matrices
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel


def read_rows(path: str, signals: list[str]) -> Tensor:
    with open(path, newline="") as file:
        rows = [[float(row[name]) for name in signals] for row in csv.DictReader(file)]
    return torch.tensor(rows, dtype=torch.float64)


def join_group() -> torch.device:
    if torch.cuda.device_count() < int(os.environ["LOCAL_WORLD_SIZE"]):
        dist.init_process_group("gloo")
        return torch.device("cpu")
    device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
    torch.cuda.set_device(device)
    dist.init_process_group("nccl")
    return device


def train(args: argparse.Namespace, device: torch.device) -> None:
    file = ModelFile(args.model)
    windows, gap = file.settings["windows"], file.settings["gap"]
    series = file.scale(read_rows(args.file, file.signals)).to(device)
    model = MSCRED.load(args.model).to(device)
    parallel = DistributedDataParallel(model)
    optimizer = torch.optim.Adam(parallel.parameters(), args.learning_rate)
    # A batch is a run of consecutive windows, which share their frames.
    offsets = gap * torch.arange(args.batch + model.steps - 1) + max(windows) - 1
    starts = len(series) - int(offsets[-1])
    if starts < 1:
        raise SystemExit(f"{args.file} has {len(series)} rows; a batch needs {offsets[-1] + 1}.")
    generator = torch.Generator().manual_seed(dist.get_rank())
    for step in range(1, args.steps + 1):
        start = torch.randint(starts, (), generator=generator)
        frames = signature_matrices(series, start + offsets, windows)
        loss = F.mse_loss(parallel(frames), frames[model.steps - 1 :])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step in (1, args.steps) or step % 100 == 0:
            mean = loss.detach() / dist.get_world_size()
            dist.all_reduce(mean)
            if dist.get_rank() == 0:
                print(f"step {step}: loss {mean.item():.6f}", flush=True)
    if dist.get_rank() == 0:
        model.save(args.out, like=args.model)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train an mscred model further, in parallel")
    parser.add_argument("model")
    parser.add_argument("file")
    parser.add_argument("out")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--batch", type=int, default=16, help="windows per process")
    parser.add_argument("--learning-rate", type=float, default=1e-3)
    args = parser.parse_args()
    device = join_group()
    try:
        train(args, device)
    finally:
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
