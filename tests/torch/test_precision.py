"""Autocast, half-precision tensors and TF32."""

import plain
import pytest
import torch
from mscred_torch import conv2d, conv_lstm, operators
from plain import assert_agree, assert_near, flat, lstm_tensors

HALVES = [torch.bfloat16, torch.float16]


def plain_lstm(*tensors):
    return flat(plain.conv_lstm(*tensors))


@pytest.mark.parametrize("dtype", HALVES)
def test_autocast_keeps_results_in_float32(device, dtype):
    def ours(x, *weights):
        with torch.autocast(device, dtype):
            result = flat(conv_lstm(x.to(dtype), *weights))
        assert result.dtype == torch.float32
        return result

    assert_agree(ours, plain_lstm, lstm_tensors()[:4], device, 4 * torch.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", HALVES)
def test_half_tensors_give_half_results(device, dtype):
    def ours(*tensors):
        result = flat(conv_lstm(*tensors))
        assert result.dtype == dtype
        return result

    tensors = [tensor.to(dtype) for tensor in lstm_tensors()[:4]]
    assert_agree(ours, plain_lstm, tensors, device, 4 * torch.finfo(dtype).eps)


def test_autocast_widens_the_arguments_of_a_bare_operator(device):
    x, weight = torch.randn(1, 4, 4, 3, device=device), torch.randn(2, 2, 3, 5, device=device)
    rest = (weight, None, 1, False, [4, 4], torch.float32)
    with torch.autocast(device, torch.bfloat16):
        result = torch.ops.mscred.conv2d(x.bfloat16(), *rest)
    assert torch.equal(result, torch.ops.mscred.conv2d(x.bfloat16().float(), *rest))


@pytest.mark.parametrize(
    ("autocast", "dtype", "allow_tf32", "precision"),
    [
        (None, torch.float32, False, 0),
        (None, torch.float32, True, 1),
        (None, torch.bfloat16, True, 2),
        (torch.bfloat16, torch.float32, False, 2),
        (torch.float16, torch.bfloat16, True, 3),
    ],
)
def test_settings_choose_the_gpus_precision(monkeypatch, autocast, dtype, allow_tf32, precision):
    asked = []
    monkeypatch.setattr(operators, "_launch", lambda _, operands, *rest: asked.append(operands))
    torch.backends.cudnn.allow_tf32 = allow_tf32
    with torch.autocast("cpu", autocast, enabled=autocast is not None):
        states, _ = conv_lstm(*(t.to(dtype).requires_grad_() for t in lstm_tensors()[:4]))
    forward_launches = len(asked)
    states.sum().backward()
    assert len(asked) > forward_launches
    assert {operators.cuda_precision(operands) for operands in asked} == {precision}


@pytest.mark.skipif(
    not torch.cuda.is_available() or torch.cuda.get_device_capability() < (8, 0),
    reason="needs a GPU with TF32",
)
def test_tf32_rounds_only_where_it_is_allowed():
    x, weight = torch.randn(2, 16, 8, 8).cuda(), torch.randn(16, 16, 3, 3).cuda()
    exact = conv2d(x, weight)
    torch.backends.cudnn.allow_tf32 = True
    rounded = conv2d(x, weight)
    assert_near(rounded, exact, 2e-3)
    assert (rounded - exact).abs().max() > 2e-5 * exact.abs().max()
