"""A GRU layer for many short sequences on a CPU."""

from typing import Any

import torch
from torch import nn
from torch.autograd.function import once_differentiable


class FastGru(nn.Module):
    """A one-layer `nn.GRU` from (steps, features, sequences) to (steps, hidden, sequences).

    With the sequences last, a step is one matrix product and each gate is one contiguous block.
    A GPU has a fused kernel of its own, and so has ONNX, so there the wrapped layer does the work.
    """

    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.gru = nn.GRU(features, hidden)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if inputs.device.type != "cpu" or torch.compiler.is_exporting():
            return self.library_forward(inputs)
        return _Scan.apply(inputs, self._step_matrix().to(inputs.dtype))

    def library_forward(self, inputs: torch.Tensor) -> torch.Tensor:
        with torch.autocast(inputs.device.type, enabled=False):
            states, _ = self.gru(inputs.transpose(1, 2).float().contiguous())
        return states.to(inputs.dtype).transpose(1, 2).contiguous()

    def _step_matrix(self) -> torch.Tensor:
        """Maps [input, 1, 1, state] to [reset, update, candidate from input, from state]."""
        input_weight, state_weight, input_bias, state_bias = self.gru.parameters()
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
        kept = steps if any(ctx.needs_input_grad) else 1
        all_gates = inputs.new_empty(kept, 4 * hidden, sequences)
        for step in range(steps):
            gates = torch.mm(matrix, operands[step], out=all_gates[step % kept])
            gates[: 2 * hidden].sigmoid_()
            reset, update, candidate, recalled = gates.chunk(4)
            candidate.addcmul_(reset, recalled).tanh_()
            torch.lerp(candidate, states[step], update, out=states[step + 1])
        ctx.save_for_backward(operands, matrix, all_gates)
        return states[1:]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_outputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        operands, matrix, all_gates = ctx.saved_tensors
        steps, hidden, sequences = d_outputs.shape
        features = operands.shape[1] - 2 - hidden
        transposed = matrix.t().contiguous()
        d_inputs = operands.new_empty(steps, features, sequences)
        d_transposed = operands.new_empty(steps, *transposed.shape)
        d_operand = torch.zeros_like(operands[0])
        d_state = d_operand[-hidden:]
        d_carried = torch.zeros_like(d_state)
        d_gates = torch.empty_like(all_gates[0])
        d_reset, d_update, d_candidate, d_recalled = d_gates.chunk(4)
        d_sigmoids = d_gates[: 2 * hidden]
        for step in reversed(range(steps)):
            gates = all_gates[step]
            reset, update, candidate, recalled = gates.chunk(4)
            d_state.add_(d_carried).add_(d_outputs[step])
            torch.mul(d_state, update, out=d_carried)
            torch.sub(operands[step, -hidden:], candidate, out=d_update).mul_(d_state)
            torch.ops.aten.tanh_backward(d_state.sub_(d_carried), candidate, grad_input=d_candidate)
            torch.mul(d_candidate, recalled, out=d_reset)
            torch.mul(d_candidate, reset, out=d_recalled)
            torch.ops.aten.sigmoid_backward(d_sigmoids, gates[: 2 * hidden], grad_input=d_sigmoids)
            torch.mm(transposed, d_gates, out=d_operand)
            torch.mm(operands[step], d_gates.t(), out=d_transposed[step])
            d_inputs[step] = d_operand[:features]
        return d_inputs, d_transposed.sum(dim=0).t()
