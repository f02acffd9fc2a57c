"""Writes what PyTorch computes for small models, so that the C++ tests need no PyTorch.

    python reference/expected_values.py [--check]

Each array is a file of little-endian doubles in tests/models/expected/. Images are channels-last.
A vector of weights holds PyTorch's tensors end to end, in the order of their names.
tests/models/pytorch_test.cpp repeats the settings below.
"""

from __future__ import annotations

import argparse
import copy
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from autoencoder_reference import Autoencoder
from mscred_reference import GAP, STEPS, Mscred, signatures
from torch import Tensor, nn
from torch.optim import Optimizer

FOLDER = Path(__file__).resolve().parents[1] / "tests" / "models" / "expected"
WIDTH = 1
WINDOW_ENDS = (99, 109, 119)
ROWS = 130  # one more window is held out
SIGNALS = 10  # Levels of 10, 5, 3 and 2 pixels, and those of 7, meet every kind of padding.
OPTIMISER_STEPS = 10
LEARNING_RATE = 5e-3
WEIGHT_DECAY = 0.1
MAX_NORM = 0.6  # clips the first half of the steps, and spares the rest
AUTOENCODER_SIGNALS = 32
AUTOENCODER_FIT_ROWS = 40


def uniform(random: np.random.RandomState, bound: float, shape: tuple[int, ...]) -> Tensor:
    """Doubles that a float holds exactly. NumPy promises never to change RandomState's stream."""
    return torch.tensor(random.uniform(-bound, bound, shape)).float().double()


def parameters(model: Mscred) -> list[Tensor]:
    return [parameter for _, parameter in sorted(model.named_parameters())]


def flatten(tensors: Iterable[Tensor]) -> Tensor:
    return torch.cat([tensor.detach().flatten() for tensor in tensors])


def make_model(random: np.random.RandomState) -> Mscred:
    """Weights are larger than at the start of training, so that the deepest level matters too."""
    model: Mscred = Mscred(WIDTH).double()
    for parameter in parameters(model):
        bound = 2 / parameter[0].numel() ** 0.5 if parameter.dim() > 1 else 0.3
        parameter.data = uniform(random, bound, tuple(parameter.shape))
    return model


def rebuild(model: Mscred, series: Tensor) -> tuple[Tensor, Tensor]:
    """Each window's reconstruction, with no frames shared, and the loss."""
    back = GAP * torch.arange(1 - STEPS, 1)
    sequences = torch.stack([signatures(series, end + back) for end in WINDOW_ENDS])
    rebuilt = model(sequences)
    return rebuilt, F.mse_loss(rebuilt, sequences[:, -1])


def train(
    model: nn.Module, loss_of: Callable[[nn.Module], Tensor], optimiser: Optimizer, max_norm: float
) -> Tensor:
    """The loss before each step."""
    losses = []
    for _ in range(OPTIMISER_STEPS):
        optimiser.zero_grad()
        losses.append(loss_of(model))
        losses[-1].backward()
        if max_norm:
            torch.nn.utils.clip_grad_norm_(model.parameters(), max_norm)
        optimiser.step()
    return flatten(losses)


def mscred_values() -> dict[str, Tensor]:
    random = np.random.RandomState(1)
    model = make_model(random)
    series = uniform(random, 2, (ROWS, SIGNALS))
    values = {"series": series, "weights": flatten(parameters(model))}
    for signals in (1, 2, 7, SIGNALS):
        rebuilt, loss = rebuild(model, series[:, :signals])
        values[f"rebuilt_{signals}"] = rebuilt.permute(0, 2, 3, 1)
        if signals >= 7:
            values[f"gradient_{signals}"] = flatten(torch.autograd.grad(loss, parameters(model)))
    for name, kind, decay, max_norm in (
        ("adam", torch.optim.Adam, 0.0, 0.0),
        ("adamw", torch.optim.AdamW, WEIGHT_DECAY, MAX_NORM),
    ):
        learner = copy.deepcopy(model)
        optimiser = kind(learner.parameters(), LEARNING_RATE, weight_decay=decay)
        values[f"{name}_losses"] = train(
            learner, lambda net: rebuild(net, series)[1], optimiser, max_norm
        )
        values[f"{name}_weights"] = flatten(parameters(learner))
    return values


def tensors(model: Autoencoder) -> list[Tensor]:
    """Parameters and running statistics, but not the count of batches."""
    state = sorted(model.state_dict(keep_vars=True).items())
    return [tensor for _, tensor in state if tensor.is_floating_point()]


def autoencoder_values() -> dict[str, Tensor]:
    random = np.random.RandomState(2)
    model: Autoencoder = Autoencoder(AUTOENCODER_SIGNALS).double()
    for tensor in tensors(model):
        tensor.data = uniform(random, 0.5, tuple(tensor.shape))
    for norm in model.norm.values():
        for tensor in (norm.weight, norm.running_var):
            tensor.data = (tensor.data + 1).float().double()
    rows = uniform(random, 2, (AUTOENCODER_FIT_ROWS + 1, AUTOENCODER_SIGNALS))
    values = {"rows": rows, "weights": flatten(tensors(model)), "rebuilt": model.eval()(rows)}

    def loss_of(network: nn.Module) -> Tensor:
        return F.mse_loss(network(rows[:-1]), rows[:-1])

    probe = copy.deepcopy(model.train())
    loss_of(probe).backward()
    values["gradient"] = flatten(t.grad if t.requires_grad else 0 * t for t in tensors(probe))
    optimiser = torch.optim.AdamW(model.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    values["adamw_losses"] = train(model, loss_of, optimiser, 0)
    values["adamw_weights"] = flatten(tensors(model))
    return {f"autoencoder_{name}": tensor for name, tensor in values.items()}


def is_stored(path: Path, values: np.ndarray) -> bool:
    """Within the rounding by which builds of PyTorch differ."""
    if not path.exists() or path.stat().st_size != values.nbytes:
        return False
    return bool(np.abs(np.fromfile(path, "<f8") - values).max() <= 1e-10 * np.abs(values).max())


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the values that tests/models expects")
    parser.add_argument("--check", action="store_true", help="compare with the stored files")
    args = parser.parse_args()
    files = {
        FOLDER / f"{name}.f64": flatten([tensor]).numpy().astype("<f8")
        for name, tensor in (mscred_values() | autoencoder_values()).items()
    }
    if not args.check:
        FOLDER.mkdir(exist_ok=True)
        for path, values in files.items():
            values.tofile(path)
    elif stale := [path.name for path, values in files.items() if not is_stored(path, values)]:
        sys.exit(f"error: PyTorch disagrees with {', '.join(stale)} in {FOLDER}.")


if __name__ == "__main__":
    main()
