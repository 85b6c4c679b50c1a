"""ANSP's BiLSTMs in one pass: the function of ``nn.LSTM``, on its weights, at less cost.

The LSTMs share their loops over time. The backward pass is written out, so that it can reuse the
forward pass that chose the words, and can skip the gradient of frozen word vectors.

Vectors are columns here, as in the paper's equations, which makes each gate one block of memory:
a sequence is (features, steps, rows). The gates are PyTorch's: input, forget, candidate, output.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from ansp_lib.models.layers import BiLSTM, within

#: ``g * y * (1 - y)`` and ``g * (1 - y * y)``, from any g and the function's value y.
sigmoid_backward = torch.ops.aten.sigmoid_backward.grad_input
tanh_backward = torch.ops.aten.tanh_backward.grad_input


def cell(
    gates: Tensor, memory: Tensor, out: Sequence[Tensor | None] = (None, None, None)
) -> tuple[Tensor, Tensor]:
    """One step, from W x + U h + b, (..., 4 hidden, rows), which is activated in place.

    Returns the new output h and memory c. ``out`` can give places for h, c and tanh(c).
    """
    input_gate, forget_gate, candidate, output_gate = gates.chunk(4, -2)
    memory = torch.mul(forget_gate.sigmoid_(), memory, out=out[1])
    memory.addcmul_(input_gate.sigmoid_(), candidate.tanh_())
    return torch.mul(output_gate.sigmoid_(), torch.tanh(memory, out=out[2]), out=out[0]), memory


def first_step(gates: Tensor) -> Tensor:
    """The output of one step from a zero state, given W x + b, (4 hidden, ...)."""
    input_gate, _, candidate, output_gate = gates.chunk(4)
    return output_gate.sigmoid() * torch.tanh(input_gate.sigmoid() * candidate.tanh())


class Trace(NamedTuple):
    """What the backward pass needs of the forward one. Each is (steps, LSTMs, features, rows)."""

    gates: Tensor
    outputs: Tensor  #: from the zero state on, and with one more feature, which multiplies the bias
    memories: Tensor  #: from the zero state on
    tanh_memories: Tensor


class Pass:
    """A batch's way through some BiLSTMs: each one's onward LSTM, and then its backward one.

    x, (steps, rows, features), must be zero where it is padding. Only its first ``learned``
    features get a gradient.
    """

    def __init__(self, encoders: Sequence[BiLSTM], x: Tensor, lengths: Tensor, learned: int):
        lstms = [lstm for encoder in encoders for lstm in (encoder.onward, encoder.backward)]
        weights, recurrent, *biases = zip(*(lstm.parameters() for lstm in lstms), strict=True)
        #: W x for each LSTM, (4 hidden, steps, rows), in the order in which it reads.
        self.inputs = Project.apply(x, learned, *(weight.to(x.dtype) for weight in weights))
        self.bias = torch.stack(list(map(torch.add, *biases))).to(x.dtype)[..., None]
        #: U and b side by side, (LSTMs, 4 hidden, hidden + 1).
        self.recurrent = torch.cat([torch.stack(recurrent).to(x.dtype), self.bias], 2)

        (steps, rows), count, hidden = x.shape[:2], len(lstms), lstms[0].hidden_size
        self.trace = _, outputs, memories, _ = Trace(
            x.new_empty(steps, count, 4 * hidden, rows),
            x.new_empty(1 + steps, count, hidden + 1, rows),
            x.new_empty(1 + steps, count, hidden, rows),
            x.new_empty(steps, count, hidden, rows),
        )
        outputs[0].zero_()
        memories[0].zero_()
        outputs[:, :, -1].fill_(1)
        # A backward LSTM meets the padding first. Without its bias there, its state stays zero.
        outputs[:-1, 1::2, -1] = within(lengths, steps).flip(0)[:, None]
        last = lengths - 1, torch.full_like(lengths, steps - 1)
        #: The step at which each LSTM has read the whole of each row, (LSTMs, 1, rows).
        self.ends = torch.stack(last * len(encoders))[:, None]
        self.done = 0

    def steps(self, count: int) -> Iterator[tuple[Tensor, Tensor]]:
        """Run the next ``count`` LSTMs, pausing before each step with its W x and the last h."""
        these, self.done = slice(self.done, self.done + count), self.done + count
        gates, extended, memories, tanh_memories = (part[:, these].unbind() for part in self.trace)
        outputs, recurrent = self.trace.outputs[:, these, :-1].unbind(), self.recurrent[these]
        for t, step in enumerate(gates):
            yield step, outputs[t]
            step.baddbmm_(recurrent, extended[t])
            cell(step, memories[t], (outputs[t + 1], memories[t + 1], tanh_memories[t]))

    def first_states(self) -> tuple[Tensor, Tensor]:
        """The first LSTM's h (with its 1) and c before each step, as (features, steps * rows)."""
        outputs, memories = self.trace.outputs[:-1, 0], self.trace.memories[:-1, 0]
        return outputs.transpose(0, 1).flatten(1), memories.transpose(0, 1).flatten(1)

    def finish(self, kept: Tensor) -> tuple[Tensor, Tensor]:
        """Run the LSTMs that are left. The first BiLSTM reads a zero vector where ``kept`` is 0.

        Returns the final states, (LSTMs, hidden, rows), and every output of the first LSTM.
        """
        masks = kept, kept.flip(0)
        with torch.no_grad():
            for k in range(self.done, len(self.inputs)):
                gates = self.trace.gates[:, k].transpose(0, 1)
                if k < 2:
                    torch.mul(self.inputs[k], masks[k], out=gates)
                else:
                    gates.copy_(self.inputs[k])
            for _ in self.steps(len(self.inputs) - self.done):
                pass
        return ThroughTime.apply(self.trace, self.ends, masks, self.recurrent, *self.inputs)


class Project(torch.autograd.Function):
    """W x for each W, at all steps at once. Every second W reads x from its end."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, learned: int, *weights: Tensor) -> tuple[Tensor, ...]:
        orders = x.flatten(0, 1), x.flip(0).flatten(0, 1)
        ctx.learned, ctx.shape = learned, x.shape
        ctx.save_for_backward(*orders, *weights)
        return tuple((w @ orders[k % 2].T).unflatten(1, x.shape[:2]) for k, w in enumerate(weights))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *d_products: Tensor) -> tuple[Tensor | None, ...]:
        orders, weights = ctx.saved_tensors[:2], ctx.saved_tensors[2:]
        flat, d_x = [d.flatten(1) for d in d_products], None
        if ctx.needs_input_grad[0]:
            parts = [w[:, : ctx.learned].T @ d for w, d in zip(weights, flat, strict=True)]
            onward, backward = torch.stack(parts).view(-1, 2, ctx.learned, *ctx.shape[:2]).sum(0)
            d_learned = (onward + backward.flip(1)).permute(1, 2, 0)
            d_x = functional.pad(d_learned, (0, ctx.shape[2] - ctx.learned))
        return d_x, None, *(d @ orders[k % 2] for k, d in enumerate(flat))


def backpropagate(trace: Trace, recurrent: Tensor, d_outputs: Tensor) -> Tensor:
    """From the last step to the first: the gradient of each step's W x + U h + b."""
    d_gates, transposed = torch.empty_like(trace.gates), recurrent.mT.contiguous()
    input_gate, forget_gate, candidate, output_gate = trace.gates.chunk(4, 2)
    d_input, d_forget, d_candidate, d_output_gate = d_gates.chunk(4, 2)
    # The slopes of h = output gate * tanh(c) and of c = input gate * candidate + forget gate * the
    # c before, for all steps at once. The loop then only multiplies them by the gradient of h or c.
    sigmoid_backward(trace.tanh_memories, output_gate, grad_input=d_output_gate)
    slopes = torch.ops.aten.tanh_backward(output_gate, trace.tanh_memories)
    sigmoid_backward(candidate, input_gate, grad_input=d_input)
    tanh_backward(input_gate, candidate, grad_input=d_candidate)
    sigmoid_backward(trace.memories[:-1], forget_gate, grad_input=d_forget)
    d_memory_gates = d_gates.unflatten(2, (4, -1))[:, :, :3].transpose(1, 2)
    parts = d_gates, d_outputs, d_output_gate, slopes, d_memory_gates, forget_gate
    steps = list(zip(*(part.unbind() for part in parts), strict=True))
    d_memory, d_next = torch.zeros_like(d_outputs[0]), None
    for d_step, d_output, of_output, slope, of_memory, forget in reversed(steps):
        if d_next is not None:
            d_output.baddbmm_(transposed, d_next)
        of_output.mul_(d_output)
        of_memory.mul_(d_memory.addcmul_(slope, d_output))
        d_memory, d_next = d_memory.mul_(forget), d_step
    return d_gates


class ThroughTime(torch.autograd.Function):
    """Joins a finished :class:`Pass` to autograd, as a function of [U b] and of each W x."""

    @staticmethod
    def forward(
        ctx: Any, trace: Trace, ends: Tensor, masks: Sequence[Tensor], recurrent: Tensor, *_: Tensor
    ) -> tuple[Tensor, Tensor]:
        ctx.save_for_backward(ends, recurrent, *masks, *trace)
        outputs = trace.outputs[1:, :, :-1]
        finals = outputs.gather(0, ends.expand_as(outputs[:1]))[0]
        return finals, outputs[:, 0].transpose(0, 1).contiguous()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_finals: Tensor, d_first: Tensor) -> tuple[Tensor | None, ...]:
        ends, recurrent, *masks = ctx.saved_tensors[:4]
        trace = Trace(*ctx.saved_tensors[4:])
        is_end = torch.arange(len(trace.gates), device=ends.device).view(-1, 1, 1, 1) == ends
        d_outputs = is_end.to(d_finals.dtype) * d_finals.contiguous()
        d_outputs[:, 0].add_(d_first.transpose(0, 1))
        d_gates = backpropagate(trace, recurrent[..., :-1], d_outputs)
        d_inputs, d_recurrent = [], []
        for k in range(len(recurrent)):
            d = d_gates[:, k].transpose(0, 1).contiguous()
            d_recurrent.append(d.flatten(1) @ trace.outputs[:-1, k].transpose(0, 1).flatten(1).T)
            d_inputs.append(d.mul_(masks[k]) if k < 2 else d)
        return None, None, None, torch.stack(d_recurrent), *d_inputs
