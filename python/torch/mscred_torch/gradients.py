"""The operators' backward passes, written in operators so that torch.compile can trace them."""

from typing import Any

import torch
from torch import Tensor

from . import operators

Gradients = tuple[Tensor | None, ...]


def _save_signatures(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    series, ends, ctx.windows = inputs
    ctx.save_for_backward(series, ends)


def _signatures_backward(ctx: Any, gradient: Tensor) -> Gradients:
    # Training never needs this, so the back ends have no kernel for it.
    series, ends = ctx.saved_tensors
    both_factors = gradient + gradient.transpose(1, 2)
    total = torch.zeros_like(series)
    for scale, window in enumerate(ctx.windows):
        rows = ends.to(series.device)[:, None] + torch.arange(1 - window, 1, device=series.device)
        parts = series[rows] @ both_factors[..., scale] / window
        total = total.index_add(0, rows.flatten(), parts.flatten(0, 1).to(total.dtype))
    return total, None, None


def _save_conv2d(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    input, weight, _, ctx.stride, ctx.transposed, _, ctx.operands = inputs
    ctx.save_for_backward(input, weight)


def _conv2d_backward(ctx: Any, gradient: Tensor) -> Gradients:
    input, weight = ctx.saved_tensors
    gradient = gradient.contiguous()  # once, for both products
    of_input = of_weight = of_bias = None
    if ctx.needs_input_grad[0]:
        of_input = operators.conv2d(
            gradient, weight, None, ctx.stride, not ctx.transposed, input.shape[1:3], ctx.operands
        )
    if ctx.needs_input_grad[1]:
        sides = (gradient, input) if ctx.transposed else (input, gradient)
        of_weight = operators.weight_gradient(*sides, weight.shape[0], ctx.stride, ctx.operands)
    if ctx.needs_input_grad[2]:
        of_bias = gradient.sum((0, 1, 2))
    return of_input, of_weight, of_bias, None, None, None, None


def _save_conv_lstm(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    _, weight, hidden, cell, _, ctx.shift, _, ctx.operands = inputs
    states, _, cells, gates = output
    ctx.mark_non_differentiable(cells, gates)
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(weight, hidden, cell, states, cells, gates)


def _conv_lstm_backward(
    ctx: Any, of_states: Tensor | None, of_last_cell: Tensor | None, *_: Tensor | None
) -> Gradients:
    # Autograd would take the saved gates for constants, and give a wrong answer.
    if torch.is_grad_enabled():
        raise RuntimeError("conv_lstm has no second derivative, so create_graph must be False.")
    weight, hidden, cell, states, cells, gates = ctx.saved_tensors
    of_cell, of_gates, of_frames = operators.conv_lstm_gradient(
        torch.zeros_like(states) if of_states is None else of_states,
        torch.zeros_like(states[0]) if of_last_cell is None else of_last_cell,
        *(weight, cell, cells, gates, ctx.shift, ctx.operands),
    )
    of_weight = of_hidden = None
    if ctx.needs_input_grad[1]:
        # All later steps make one large product.
        later = (states[:-1].flatten(0, 1), of_gates[1:].flatten(0, 1))
        like = (weight.shape[0], 1, ctx.operands)
        of_weight = operators.weight_gradient(*later, *like)
        if hidden is not None:
            of_weight = of_weight + operators.weight_gradient(hidden, of_gates[0], *like)
    if ctx.needs_input_grad[2]:
        size = hidden.shape[1:3]
        of_hidden = operators.conv2d(of_gates[0], weight, None, 1, True, size, ctx.operands)
    of_first_cell = of_cell if ctx.needs_input_grad[3] else None
    return of_frames, of_weight, of_hidden, of_first_cell, None, None, None, None


def register() -> None:
    operators.signature_matrices.register_autograd(
        _signatures_backward, setup_context=_save_signatures
    )
    operators.conv2d.register_autograd(_conv2d_backward, setup_context=_save_conv2d)
    operators.conv_lstm.register_autograd(_conv_lstm_backward, setup_context=_save_conv_lstm)
