"""A bad argument is named, with its value."""

import re

import pytest
import torch
from mscred_torch import MSCRED, ConvLSTM, conv2d, conv_lstm, signature_matrices
from plain import lstm_tensors
from torch import ones, tensor

X, W = ones(2, 3, 5, 5), ones(4, 3, 2, 2)
SERIES, WINDOWS = ones(20, 3), (2, 4, 8)
FRAMES, INPUT, HIDDEN, BIAS, STATE, _ = lstm_tensors()

MISTAKES = {
    "input is torch.float64": lambda: conv2d(X.double(), W),
    "bias is torch.int64": lambda: conv2d(X, W, ones(4).long()),
    "weight is on meta, but input on cpu": lambda: conv2d(X, W.to("meta")),
    "input has the shape [3, 5, 5]": lambda: conv2d(X[0], W),
    "[2, 2, 5, 5], but must be [batch, 3, height, width]": lambda: conv2d(X[:, :2], W),
    "[2, 3, 5, 5], but must be [batch, 4,": lambda: conv2d(X, W, transposed=True),
    "input has the shape [2, 3, 0, 5]": lambda: conv2d(X[:, :, :0], W),
    "weight has the shape [4, 3, 2, 1]": lambda: conv2d(X, W[..., :1]),
    "bias has the shape [3], but must be [4]": lambda: conv2d(X, W, ones(3)),
    "stride is 0": lambda: conv2d(X, W, stride=0),
    "output_size is [5, 5], but needs transposed": lambda: conv2d(X, W, output_size=(5, 5)),
    "output_size is [9, 8]": lambda: conv2d(X, W[:3], None, 2, transposed=True, output_size=(9, 8)),
    "ends holds 6": lambda: signature_matrices(SERIES, tensor([7, 6]), WINDOWS),
    "ends holds 20": lambda: signature_matrices(SERIES, tensor([20, 19]), WINDOWS),
    "ends holds 4294967305": lambda: signature_matrices(SERIES, tensor([2**32 + 9]), WINDOWS),
    "ends is torch.float32": lambda: signature_matrices(SERIES, tensor([9.0]), WINDOWS),
    "ends is on meta": lambda: signature_matrices(SERIES, tensor([9], device="meta"), WINDOWS),
    "windows is [2, 4]": lambda: signature_matrices(SERIES, tensor([9]), (2, 4)),
    "windows is [0, 4, 8]": lambda: signature_matrices(SERIES, tensor([9]), (0, 4, 8)),
    "hidden_weight has the shape [19, 5, 2, 2]": lambda: conv_lstm(FRAMES, INPUT, HIDDEN[1:]),
    "input_weight has the shape [19, 3, 2, 2]": lambda: conv_lstm(FRAMES, INPUT[1:], HIDDEN),
    "input has the shape [2, 0, 3, 4, 5]": lambda: conv_lstm(FRAMES[:, :0], INPUT, HIDDEN),
    "state[1] has the shape [1, 5, 4, 5]": lambda: ConvLSTM(3, 5)(FRAMES, (STATE, STATE[:1])),
    "[1, 4, 3, 6, 6], but must be [batch, 5, 3,": lambda: MSCRED(1)(ones(1, 4, 3, 6, 6)),
    "there are 4 frames, but a window has 5": lambda: MSCRED(1)(ones(4, 3, 6, 6)),
    "width is 0": lambda: MSCRED(0),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message):
    kind = TypeError if " is torch." in message else ValueError
    with pytest.raises(kind, match=re.escape(message)):
        MISTAKES[message]()


@pytest.mark.parametrize(
    ("x", "message"),
    [(ones(1, 4, 4, 2), "has 32 elements, not 48"), (ones(1, 4, 4, 3).half(), "is Half")],
)
def test_a_bare_operator_stays_within_its_tensors(x, message):
    with pytest.raises(RuntimeError, match=message):
        torch.ops.mscred.conv2d(x, ones(2, 2, 3, 5), None, 1, False, [4, 4], torch.float32)


def test_a_second_derivative_is_refused():
    x = FRAMES.clone().requires_grad_()
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.grad(conv_lstm(x, INPUT, HIDDEN, BIAS)[0].sum(), x, create_graph=True)
