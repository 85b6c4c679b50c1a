"""Parts that several networks share. Sequences are time first: (steps, rows, features)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ansp_lib.core.errors import InputError
from ansp_lib.core.tasks import Task
from ansp_lib.spec import Settings
from ansp_lib.train import Batch

METADATA_SIZE = 20


def within(lengths: Tensor, steps: int) -> Tensor:
    """True at real positions and false at padding, (steps, rows)."""
    return torch.arange(steps, device=lengths.device)[:, None] < lengths


def pick(sequence: Tensor, positions: Tensor) -> Tensor:
    """Each row's vectors at its own positions: (..., rows) to (..., rows, features)."""
    rows = sequence.shape[1]
    flat = positions * rows + torch.arange(rows, device=positions.device)
    return sequence.flatten(0, 1).index_select(0, flat.flatten()).unflatten(0, flat.shape)


class Inputs(nn.Module):
    """Section 3.2: word vectors, then one learned token for each metadata field.

    The table stays as it is, but each of its ``tuned`` rows has an offset that is learned.
    """

    table: Tensor
    slots: Tensor
    fields: Tensor

    def __init__(
        self,
        table: np.ndarray,
        task: Task,
        category_rows: int,
        settings: Settings,
        tuned: Sequence[int] = (),
    ):
        super().__init__()
        self.size, self.keep, self.task = table.shape[1], settings.keep, task
        if task.metadata and self.size < METADATA_SIZE:
            raise InputError(f"With metadata, dimensions must be at least {METADATA_SIZE}.")
        self.register_buffer("table", torch.from_numpy(table), persistent=False)
        slots = torch.zeros(len(table), dtype=torch.long)
        slots[list(tuned)] = torch.arange(1, 1 + len(tuned))
        self.register_buffer("slots", slots, persistent=False)
        self.offsets = nn.Parameter(torch.zeros(1 + len(tuned), self.size)) if tuned else None
        self.categories = nn.Embedding(category_rows, METADATA_SIZE, padding_idx=0)
        self.categories.weight.data *= 0.1
        # Each number is a field of its own, and the history's values make one field together.
        widths = [1] * len(task.numbers) + ([len(task.labels) + 1] if task.history else [])
        fields = torch.eye(len(widths)).repeat_interleave(torch.tensor(widths, dtype=torch.long), 1)
        self.register_buffer("fields", fields, persistent=False)
        self.number_weight = nn.Parameter(0.5 * torch.randn(sum(widths), METADATA_SIZE))
        self.number_bias = nn.Parameter(0.5 * torch.randn(len(widths), METADATA_SIZE))

    @property
    def learned(self) -> int:
        """How many of a token's first features need a gradient: frozen word vectors need none."""
        return min(self.size, METADATA_SIZE) if self.offsets is None else self.size

    def words(self, batch: Batch, spare: int = 0) -> Tensor:
        """Word vectors, with ``spare`` more steps of padding. Dropout has one mask for a text."""
        tokens = functional.pad(batch["tokens"], (0, spare)).T
        vectors = functional.embedding(tokens, self.table, padding_idx=0)
        if self.offsets is not None:
            vectors += functional.embedding(self.slots[tokens], self.offsets, padding_idx=0)
        if self.training:
            vectors *= functional.dropout(torch.ones_like(vectors[0]), 1 - self.keep)
        return vectors

    def metadata(self, batch: Batch) -> Tensor:
        """One token for each field, (fields, rows, 20). A list is the mean of its items."""
        items = batch["categories"]
        categories = self.categories(items).sum(2) / (items > 0).sum(2, keepdim=True)
        numbers = (batch["numbers"][:, None] * self.fields) @ self.number_weight + self.number_bias
        return torch.cat([categories, numbers], 1).transpose(0, 1)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The sequence X of each row, padded after its metadata, and its length."""
        fields, lengths = len(self.task.metadata), batch["lengths"]
        x = self.words(batch, spare=fields)
        if fields:
            steps = torch.arange(fields, device=x.device)[:, None] + lengths
            tokens = functional.pad(self.metadata(batch), (0, self.size - METADATA_SIZE))
            x = x.index_put_((steps, torch.arange(len(lengths), device=x.device)), tokens)
        if torch.is_autocast_enabled("cpu"):
            x = x.to(torch.get_autocast_dtype("cpu"))
        return x, lengths + fields


class BiLSTM(nn.Module):
    """A BiLSTM that padding cannot reach, without the cost of packed sequences."""

    def __init__(self, inputs: int, hidden: int):
        super().__init__()
        self.onward, self.backward = nn.LSTM(inputs, hidden), nn.LSTM(inputs, hidden)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """Both directions' final states, (rows, 2 hidden)."""
        last = lengths - 1
        mirrored = (last - torch.arange(len(x), device=x.device)[:, None]) % len(x)
        onward, backward = self.onward(x)[0], self.backward(pick(x, mirrored))[0]
        return torch.cat([pick(onward, last), pick(backward, last)], 1)


class Convolutions(nn.Module):
    """Kim's convolutions of several widths, each with its maximum over the real positions."""

    def __init__(self, inputs: int, filters: int, widths: tuple[int, ...] = (2, 3, 4)):
        super().__init__()
        self.widths, self.size = widths, filters * len(widths)
        self.layers = nn.ModuleList(nn.Conv1d(inputs, filters, width) for width in widths)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """(rows, filters times widths). A window that passes the end of a text reads zeros."""
        real = within(lengths, len(x)).T[:, None]
        padded = functional.pad(x.permute(1, 2, 0), (0, max(self.widths) - 1))
        maps = torch.cat([layer(padded)[..., : len(x)] for layer in self.layers], 1)
        return (maps.relu() * real).max(2).values
