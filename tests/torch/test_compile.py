"""The operators' registrations, and torch.compile on top of them."""

import shutil

import plain
import pytest
import torch
import torch._dynamo.config as dynamo
import torch._inductor.config as inductor
from mscred_torch import MSCRED, conv_lstm, signature_matrices
from plain import assert_agree, assert_near, flat, lstm_tensors

F32 = torch.float32
# A tuple stands for a random tensor of that shape.
CALLS = [
    ("signature_matrices", [(12, 3), torch.tensor([5, 11]), [1, 2, 4]]),
    ("conv2d", [(2, 5, 4, 3), (3, 3, 3, 6), (6,), 2, False, [3, 2], F32]),
    ("conv2d", [(2, 3, 2, 6), (3, 3, 4, 6), None, 2, True, [5, 4], F32]),
    ("conv_lstm", [(4, 3, 2, 8), (2, 2, 2, 8), None, None, 3, 1, True, F32]),
    ("conv_lstm", [(4, 3, 2, 8), (2, 2, 2, 8), (2, 3, 2, 2), (2, 3, 2, 2), 2, 2, True, F32]),
    ("weight_gradient", [(2, 5, 4, 3), (2, 3, 2, 6), 3, 2, F32]),
    (
        "conv_lstm_gradient",
        [
            (3, 2, 3, 2, 2),
            (2, 3, 2, 2),
            (2, 2, 2, 8),
            None,
            (3, 2, 3, 2, 2),
            (3, 2, 3, 2, 8),
            1,
            F32,
        ],
    ),
]


@pytest.mark.parametrize(("name", "arguments"), CALLS, ids=[name for name, _ in CALLS])
def test_opcheck_passes(device, name, arguments):
    def strided(shape):
        tensor = torch.randn(shape[::-1], device=device).permute(*reversed(range(len(shape))))
        return tensor.requires_grad_(not name.endswith("gradient"))

    arguments = [strided(a) if isinstance(a, tuple) else a for a in arguments]
    torch.library.opcheck(getattr(torch.ops.mscred, name).default, arguments)


def test_a_whole_training_step_is_one_graph(device):
    model = MSCRED(width=2, steps=3).to(device)

    def loss(series, ends):
        frames = signature_matrices(series, ends, (2, 4, 8))
        return (model(frames) - frames[2:]).square().mean()

    inputs = (torch.randn(30, 5, device=device, requires_grad=True), torch.arange(7, 30, 4))
    leaves = [inputs[0], *model.parameters()]
    ours, eager = torch.compile(loss, fullgraph=True, backend="aot_eager")(*inputs), loss(*inputs)
    assert_near(ours, eager)
    for pair in zip(*(torch.autograd.grad(x, leaves) for x in (ours, eager)), strict=True):
        assert_near(*pair)


def test_autocast_reaches_a_compiled_graph(device):
    def ours(*tensors):
        with torch.autocast(device, torch.bfloat16):
            return flat(conv_lstm(*tensors))

    compiled = torch.compile(ours, fullgraph=True, backend="aot_eager")
    tensors = [tensor.to(device).bfloat16() for tensor in lstm_tensors()[:4]]
    torch.testing.assert_close(compiled(*tensors), ours(*tensors), rtol=0, atol=0)


# Inductor asserts at run time that the strides are those of the fake kernels.
@pytest.mark.skipif(not shutil.which("g++"), reason="Inductor needs a compiler")
def test_inductor_compiles_once_for_all_batch_sizes(device):
    torch.compiler.reset()
    ours = torch.compile(lambda *tensors: flat(conv_lstm(*tensors)), fullgraph=True, dynamic=True)
    # A cached graph would hide a change to a backward pass.
    with inductor.patch(fx_graph_cache=False), dynamo.patch(error_on_recompile=True):
        for batch in (6, 7):
            tensors = lstm_tensors(batch)[:4]
            assert_agree(ours, lambda *tensors: flat(plain.conv_lstm(*tensors)), tensors, device)
