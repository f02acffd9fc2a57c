"""The modules against the reference, and under DistributedDataParallel."""

import csv
import os
import socket
import subprocess
import sys
from pathlib import Path

import mscred_reference as reference
import pytest
import torch
import torch.nn.functional as F
from mscred_torch import MSCRED, ConvLSTM, ModelFile, signature_matrices
from plain import assert_near

EXAMPLE = Path(__file__).parents[2] / "examples/train_distributed.py"


@pytest.mark.parametrize("signals", [1, 7, 10])
@pytest.mark.parametrize("sliding", [False, True])
def test_mscred_agrees_with_the_reference(device, signals, sliding):
    exact, ours = reference.Mscred(width=4).double(), MSCRED(width=4).to(device)
    with torch.no_grad():  # Larger weights make attention, and the deep levels, matter.
        for parameter in exact.parameters():
            parameter *= 2
    ours.load_state_dict(exact.state_dict())
    frames = torch.randn(*((7,) if sliding else (2, 5)), 3, signals, signals)
    expected = (exact.sliding if sliding else exact)(frames.double())
    result = ours(frames.to(device))
    assert_near(result, expected)
    result.square().sum().backward()
    expected.square().sum().backward()
    for name, parameter in ours.named_parameters():
        assert_near(parameter.grad, exact.get_parameter(name).grad, 1e-4)


def test_conv_lstm_goes_on_from_its_state(device):
    lstm, x = ConvLSTM(3, 6, kernel_size=3).to(device), torch.randn(2, 5, 3, 4, 4, device=device)
    early, state = lstm(x[:, :2])
    assert_near(torch.cat([early, lstm(x[:, 2:], state)[0]], dim=1), lstm(x)[0])


def test_two_processes_train_as_one_with_both_batches(mscred, trained, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    files = [trained / "standard", trained / "train.csv", tmp_path / "tuned"]
    subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *launch, EXAMPLE, *files, "--steps=3"],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""},
        timeout=180,
        check=True,
    )
    mscred("info", "tuned", cwd=tmp_path)

    file, model = ModelFile(files[0]), MSCRED.load(files[0])
    with open(files[1]) as text:
        rows = [[float(row[name]) for name in file.signals] for row in csv.DictReader(text)]
    series = file.scale(torch.tensor(rows, dtype=torch.float64))
    windows = file.settings["windows"]
    offsets = max(windows) - 1 + file.settings["gap"] * torch.arange(16 + model.steps - 1)
    ranks = [torch.Generator().manual_seed(rank) for rank in range(2)]
    optimizer = torch.optim.Adam(model.parameters(), 1e-3)
    for _ in range(3):
        optimizer.zero_grad()
        for rank in ranks:
            start = torch.randint(len(series) - int(offsets[-1]), (), generator=rank)
            frames = signature_matrices(series, start + offsets, windows)
            (F.mse_loss(model(frames), frames[model.steps - 1 :]) / 2).backward()
        optimizer.step()
    torch.testing.assert_close(ModelFile(files[2]).weights(), dict(model.state_dict()))
