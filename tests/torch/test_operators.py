"""Values and gradients against plain PyTorch."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import plain
import pytest
import torch
from mscred_torch import conv2d, conv_lstm, signature_matrices
from plain import assert_agree, assert_near, flat, lstm_tensors

# channels in and out, kernel, stride, height and width
CONVOLUTIONS = [
    (3, 8, 3, 1, (7, 7)),
    (5, 7, 3, 2, (8, 5)),
    (4, 16, 2, 2, (5, 6)),
    (32, 128, 2, 1, (6, 6)),
    (2, 3, 1, 3, (7, 4)),
    (1, 1, 5, 1, (1, 2)),
]


@pytest.mark.parametrize("windows", [(2, 10, 30), (7, 1, 3)])
def test_signature_matrices_agree(device, windows):
    arguments = {"ends": torch.tensor([29, 49, 31, 31]), "windows": windows}
    ours, exact = (partial(f, **arguments) for f in (signature_matrices, plain.signature_matrices))
    assert_agree(ours, exact, [torch.randn(5, 50).T], device)


@pytest.mark.parametrize(("inputs", "outputs", "kernel", "stride", "size"), CONVOLUTIONS)
def test_conv2d_agrees(device, inputs, outputs, kernel, stride, size):
    weight = torch.randn(outputs, inputs, kernel, kernel)
    tensors = [torch.randn(3, inputs, *size), weight, torch.randn(outputs)]
    ours, exact = (partial(f, stride=stride) for f in (conv2d, plain.conv2d))
    assert_agree(ours, exact, tensors, device)


@pytest.mark.parametrize(("inputs", "outputs", "kernel", "stride", "size"), CONVOLUTIONS)
def test_transposed_conv2d_agrees(device, inputs, outputs, kernel, stride, size):
    x = torch.randn(3, outputs, *(-(-side // stride) for side in size))
    tensors = [x, torch.randn(outputs, inputs, kernel, kernel), torch.randn(inputs)]
    ours = partial(conv2d, stride=stride, transposed=True, output_size=size)
    assert_agree(ours, partial(plain.conv2d_transposed, stride=stride, size=size), tensors, device)


def test_a_transposed_result_is_stride_times_as_large_by_default():
    result = conv2d(torch.ones(1, 2, 3, 4), torch.ones(2, 5, 3, 3), stride=2, transposed=True)
    assert result.shape == (1, 5, 6, 8)


@pytest.mark.parametrize(
    "sizes", [{}, {"kernel": 3, "batch": 1}, {"channels": 32, "size": (6, 6)}, {"steps": 1}]
)
@pytest.mark.parametrize("with_state", [False, True])
def test_conv_lstm_agrees(device, sizes, with_state):
    def calling(function):
        return lambda *tensors: flat(function(*tensors[:4], tensors[4:] or None))

    tensors = lstm_tensors(**sizes)[: 6 if with_state else 4]
    assert_agree(calling(conv_lstm), calling(plain.conv_lstm), tensors, device)


def test_the_last_cell_alone_has_gradients(device):
    def calling(function):
        return lambda *tensors: function(*tensors)[1][1]

    assert_agree(calling(conv_lstm), calling(plain.conv_lstm), lstm_tensors()[:4], device)


def test_conv_lstm_gives_the_same_without_gradients(device):
    tensors = [tensor.to(device) for tensor in lstm_tensors()[:4]]
    with torch.inference_mode():
        result = flat(conv_lstm(*tensors))
    assert_near(result, flat(plain.conv_lstm(*tensors)))


def test_a_backward_pass_can_be_repeated(device):
    tensors = [tensor.to(device).requires_grad_() for tensor in lstm_tensors()[:4]]
    states, (_, cell) = conv_lstm(*tensors)
    upstream = [torch.randn_like(states), torch.randn_like(cell)]
    first, second = (
        torch.autograd.grad([states, cell], tensors, upstream, retain_graph=True) for _ in range(2)
    )
    torch.testing.assert_close(first, second, rtol=0, atol=0)


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x[:, ::2, 1:, ::3].transpose(2, 3),
        lambda x: x[:1, :4, :1].expand(3, 4, 5, 9),
        lambda x: x.flatten()[1:241].view(2, 5, 6, 4).permute(0, 3, 1, 2),
    ],
    ids=["strided", "expanded", "dense but unaligned"],
)
def test_any_strides_work(device, view):
    def calling(function):
        return lambda x, weight, bias: function(view(x), weight.permute(3, 0, 2, 1), bias[1::2])

    tensors = [torch.randn(2, 8, 6, 9), torch.randn(4, 3, 3, 16), torch.randn(32)]
    assert_agree(calling(conv2d), calling(plain.conv2d), tensors, device)


def test_an_empty_batch_gives_empty_results_and_zero_gradients(device):
    x, *weights = (tensor.to(device).requires_grad_() for tensor in lstm_tensors(batch=0)[:4])
    states, _ = conv_lstm(x, *weights)
    assert states.shape == (0, 3, 5, 4, 5)
    states.sum().backward()
    assert not any(weight.grad.any() for weight in weights)
    frames = signature_matrices(torch.ones(9, 2, device=device), torch.arange(0), (1, 2, 3))
    assert frames.shape == (0, 3, 2, 2)


def test_more_shapes_than_are_cached_stay_right(device):
    weight = torch.randn(2, 2, 2, 2, device=device)
    for width in [*range(1, 80), 1, 79]:
        x = torch.randn(1, 2, 2, width, device=device)
        assert_near(conv2d(x, weight), plain.conv2d(x, weight))


def test_threads_with_one_shape_keep_their_own_weights(device):
    x = torch.randn(4, 16, 12, 12, device=device)
    weights = torch.randn(4, 16, 16, 3, 3, device=device)
    with ThreadPoolExecutor(len(weights)) as pool:
        results = list(pool.map(lambda weight: [conv2d(x, weight) for _ in range(30)], weights))
    for weight, repeats in zip(weights, results, strict=True):
        assert_near(torch.stack(repeats), plain.conv2d(x, weight).expand(30, -1, -1, -1, -1))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_kernels_wait_for_the_current_stream():
    x, weight = torch.randn(2, 3, 5, 5).cuda(), torch.randn(4, 3, 3, 3).cuda()
    late = torch.zeros_like(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        conv2d(late, weight)  # The first call on a stream allocates, which may wait.
        torch.cuda._sleep(200_000_000)
        result = conv2d(late.copy_(x), weight)
    torch.cuda.synchronize()
    assert_near(result, plain.conv2d(x, weight))
