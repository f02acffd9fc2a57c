"""The operators in plain PyTorch, and the comparison with them."""

import torch
import torch.nn.functional as F
from mscred_reference import same_padding


def signature_matrices(series, ends, windows):
    segments = [[series[end + 1 - window : end + 1] for window in windows] for end in ends]
    return torch.stack([torch.stack([s.T @ s / len(s) for s in frame]) for frame in segments])


def conv2d(x, weight, bias=None, stride=1):
    down, across = (same_padding(side, weight.shape[-1], stride) for side in x.shape[2:])
    return F.conv2d(F.pad(x, across + down), weight, bias, stride)


def conv2d_transposed(x, weight, bias, stride, size):
    top, left = (same_padding(side, weight.shape[-1], stride)[0] for side in size)
    full = F.pad(F.conv_transpose2d(x, weight, None, stride), (0, stride, 0, stride))
    return full[..., top : top + size[0], left : left + size[1]] + bias[:, None, None]


def conv_lstm(x, input_weight, hidden_weight, bias, state=None):
    zeros = x.new_zeros(len(x), hidden_weight.shape[1], *x.shape[3:])
    hidden, cell = state or (zeros, zeros)
    states = []
    for frame in x.unbind(1):
        gates = conv2d(frame, input_weight, bias) + conv2d(hidden, hidden_weight)
        admit, candidate, forget, output = gates.chunk(4, dim=1)
        cell = cell * (forget + 1).sigmoid() + admit.sigmoid() * candidate.tanh()
        hidden = output.sigmoid() * cell.tanh()
        states.append(hidden)
    return torch.stack(states, dim=1), (hidden, cell)


def assert_near(ours, exact, tolerance=2e-5):
    """Within `tolerance` of the largest exact value."""
    exact = exact.detach().cpu().double()
    limit = tolerance * float(exact.abs().max())
    torch.testing.assert_close(ours.detach().cpu().double(), exact, rtol=0, atol=limit)


def assert_agree(ours, exact, tensors, device, tolerance=2e-5):
    """Compares results and gradients with those of `exact` on the CPU in float64."""
    our_inputs = [tensor.to(device).detach().requires_grad_() for tensor in tensors]
    exact_inputs = [tensor.double().requires_grad_() for tensor in tensors]
    our_result, exact_result = ours(*our_inputs), exact(*exact_inputs)
    assert_near(our_result, exact_result, tolerance)
    upstream = torch.randn(exact_result.shape).to(our_result.dtype)
    our_result.backward(upstream.to(device))
    exact_result.backward(upstream.double())
    for our_input, exact_input in zip(our_inputs, exact_inputs, strict=True):
        assert_near(our_input.grad, exact_input.grad, tolerance)


def flat(results):
    """All of conv_lstm's results as one tensor."""
    states, (hidden, cell) = results
    return torch.cat([states.flatten(), hidden.flatten(), cell.flatten()])


def lstm_tensors(batch=2, steps=3, inputs=3, channels=5, kernel=2, size=(4, 5)):
    """The input, both weights, the bias, and the two states."""
    return [
        torch.randn(batch, steps, inputs, *size),
        torch.randn(4 * channels, inputs, kernel, kernel) / (kernel * inputs**0.5),
        torch.randn(4 * channels, channels, kernel, kernel) / (kernel * channels**0.5),
        torch.randn(4 * channels),
        *torch.randn(2, batch, channels, *size),
    ]
