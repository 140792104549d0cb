"""A GRU layer for many short sequences on a CPU."""

from typing import Any

import torch
from torch import nn

from spallbench.models.fast.gradients import autograd_gradients, needs_autograd
from spallbench.models.fast.switch import can_bypass, on_fast_path
from spallbench.models.fast.tensors import at_least_float32, product


class FastGru(nn.Module):
    """A one-layer `nn.GRU` from (steps, features, sequences) to (steps, hidden, sequences).

    With the sequences last, a step is one matrix product and each gate is one contiguous block.

    Parameters
    ----------
    features, hidden
        The sizes of the input and of the state.
    """

    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.gru = nn.GRU(features, hidden)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if not (on_fast_path(inputs) and can_bypass(self.gru, nn.GRU)):
            return self._call_layer(inputs)
        return _Scan.apply(inputs, self._step_matrix().to(inputs.dtype))

    def _call_layer(self, inputs: torch.Tensor) -> torch.Tensor:
        with torch.autocast(inputs.device.type, enabled=False):
            states, _ = self.gru(at_least_float32(inputs.transpose(1, 2)).contiguous())
        return states.to(inputs.dtype).transpose(1, 2).contiguous()

    def _step_matrix(self) -> torch.Tensor:
        """Maps [input, 1, 1, state] to [reset, update, candidate from input, from state]."""
        gru: Any = self.gru
        input_weight, state_weight = gru.weight_ih_l0, gru.weight_hh_l0
        input_bias, state_bias = gru.bias_ih_l0, gru.bias_hh_l0
        from_input = torch.cat([input_weight, input_bias[:, None]], dim=1).chunk(3)
        from_state = torch.cat([state_bias[:, None], state_weight], dim=1).chunk(3)
        left = torch.cat([*from_input, torch.zeros_like(from_input[2])])
        right = torch.cat([*from_state[:2], torch.zeros_like(from_state[2]), from_state[2]])
        return torch.cat([left, right], dim=1)


class _Scan(torch.autograd.Function):
    """The recurrence with its own backward pass, which works in buffers that stay in cache."""

    @staticmethod
    def forward(ctx: Any, inputs: torch.Tensor, matrix: torch.Tensor) -> torch.Tensor:
        steps, features, sequences = inputs.shape
        hidden = len(matrix) // 4
        operands = inputs.new_empty(steps + 1, features + 2 + hidden, sequences)
        states = operands[:, -hidden:]
        operands[:steps, :features] = inputs
        operands[:, features:-hidden] = 1
        states[0] = 0
        all_gates: list[torch.Tensor] = []
        before = states[0]
        for operand, after in zip(operands, states[1:], strict=False):
            gates = product(matrix, operand)
            gates[: 2 * hidden].sigmoid_()
            reset, update, candidate, recalled = parts = gates.chunk(4)
            _tanh_(candidate.addcmul_(reset, recalled))
            before = torch.lerp(candidate, before, update, out=after)
            if any(ctx.needs_input_grad):
                all_gates += parts
        ctx.save_for_backward(inputs, operands, matrix, *all_gates)
        return states[1:]

    @staticmethod
    def backward(ctx: Any, d_outputs: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        inputs, operands, matrix, *all_gates = ctx.saved_tensors
        if needs_autograd(d_outputs):
            return autograd_gradients(_plain_scan, (inputs, matrix), d_outputs)
        steps, hidden, sequences = d_outputs.shape
        features = operands.shape[1] - 2 - hidden
        transposed = torch.cat([matrix[:, :features], matrix[:, -hidden:]], dim=1).T.contiguous()
        d_inputs = operands.new_empty(steps, features, sequences)
        d_gates = operands.new_empty(4 * hidden, sequences)
        d_reset, d_update, d_candidate, d_recalled = d_gates.chunk(4)
        d_state, d_matrices = d_outputs[-1].clone(memory_format=torch.contiguous_format), []
        for step in reversed(range(steps)):
            reset, update, candidate, recalled = all_gates[4 * step : 4 * step + 4]
            torch.addcmul(d_state, d_state, update, value=-1, out=d_candidate)
            # The new state less the candidate is update * (old state - candidate).
            torch.sub(operands[step + 1, -hidden:], candidate, out=d_update).mul_(d_candidate)
            torch.ops.aten.tanh_backward(d_candidate, candidate, grad_input=d_candidate)
            torch.mul(d_candidate, reset, out=d_recalled)
            torch.mul(d_candidate, recalled, out=d_reset)
            torch.ops.aten.sigmoid_backward(d_reset, reset, grad_input=d_reset)
            d_matrices.append(product(operands[step], d_gates.T))
            d_inputs[step], d_before = product(transposed, d_gates).split([features, hidden])
            if step:
                torch.addcmul(d_before, d_state, update, out=d_state).add_(d_outputs[step - 1])
        return d_inputs, torch.stack(d_matrices).sum(dim=0).T


def _plain_scan(inputs: torch.Tensor, matrix: torch.Tensor) -> torch.Tensor:
    sequences = inputs.shape[2]
    ones, states = inputs.new_ones(2, sequences), [inputs.new_zeros(len(matrix) // 4, sequences)]
    for step in inputs:
        gates = matrix @ torch.cat([step, ones, states[-1]])
        reset, update, candidate, recalled = gates.chunk(4)
        candidate = (candidate + reset.sigmoid() * recalled).tanh()
        states.append(torch.lerp(candidate, states[-1], update.sigmoid()))
    return torch.stack(states[1:])


def _tanh_(values: torch.Tensor) -> None:
    """Through the sigmoid it takes half the time, but bf16 has too few digits for that."""
    if values.dtype == torch.bfloat16:
        values.tanh_()
    else:
        values.mul_(2).sigmoid_().mul_(2).sub_(1)
