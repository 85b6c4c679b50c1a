"""The one trainer: Adam on batches of like length, with all the data resident on the device."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ansp_lib.core.stopping import epochs_since_best
from ansp_lib.core.stopwatch import stopwatch
from ansp_lib.spec import Settings
from ansp_lib.train.devices import choose_device, uses_bfloat16
from ansp_lib.train.graphs import Step, graphed

#: Named tensors with one row for each example.
Batch = dict[str, Tensor]
Losses = Callable[[Batch], dict[str, Tensor]]

#: An epoch of a small data set is only a few steps, so patience lasts at least this many.
PATIENT_STEPS = 100


class Network(nn.Module):
    """A classifier: ``forward(batch)`` gives logits, (rows, classes)."""

    #: Whether an epoch on ``pretraining_losses`` comes first.
    pretrains = False

    @staticmethod
    def accuracy(logits: Tensor, batch: Batch) -> Tensor:
        """The share of the batch that the logits get right."""
        return (logits.argmax(1) == batch["labels"]).float().mean()

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """``loss``, which is minimised, and any other numbers to record for each epoch."""
        logits = self(batch)
        loss = functional.cross_entropy(logits, batch["labels"])
        return {"loss": loss, "task": loss, "train_accuracy": self.accuracy(logits, batch)}

    def pretraining_losses(self, batch: Batch) -> dict[str, Tensor]:
        """As :meth:`losses`, for the epoch before the first."""
        raise NotImplementedError

    def start_epoch(self) -> None:
        """Called before each epoch."""


class Trainer:
    """Trains a network on some rows of the arrays, and predicts others.

    The arrays need ``labels`` only to train. If they have ``lengths``, (rows,), batches are of like
    length and the last axis of ``tokens`` is cut to the batch's longest.
    """

    def __init__(
        self,
        model: Network,
        arrays: Mapping[str, np.ndarray],
        settings: Settings,
        device: str = "auto",
        seed: int = 0,
    ):
        self.device, self.settings = choose_device(device), settings
        self.on_gpu = self.device.startswith("cuda")
        self.model = model.to(self.device)
        self.data = {name: torch.tensor(a, device=self.device) for name, a in arrays.items()}
        self.lengths = arrays.get("lengths", np.zeros(len(next(iter(arrays.values()))), int))
        self.random = np.random.default_rng(seed)
        self.totals: dict[str, Tensor] = {}

    @cached_property
    def optimiser(self) -> torch.optim.Optimizer:
        """Adam, made on first use so that predicting does not pay for it."""
        return torch.optim.Adam(
            [weight for weight in self.model.parameters() if weight.requires_grad],
            lr=self.settings.rate,
            weight_decay=self.settings.weight_decay,
            fused=True,
        )

    def batch(self, rows: Tensor, length: int) -> Batch:
        """Some rows of the data, cut to a length."""
        batch = {name: tensor.index_select(0, rows) for name, tensor in self.data.items()}
        if length:
            batch["tokens"] = batch["tokens"][..., :length]
        return batch

    def batches(self, rows: np.ndarray, size: int) -> list[tuple[Tensor, int]]:
        """Consecutive rows, and their longest length; a GPU rounds it up, for fewer graphs."""
        multiple = 4 if self.on_gpu else 1
        longest = np.maximum.reduceat(self.lengths[rows], np.arange(0, len(rows), size))
        chunks = torch.tensor(rows, device=self.device).split(size)
        return list(zip(chunks, (-(-longest // multiple) * multiple).tolist(), strict=True))

    def step(self, rows: Tensor, length: int, losses: Losses | None = None) -> None:
        """One update. Nothing here waits for the device, so a CUDA graph can record it."""
        self.optimiser.zero_grad()
        parts = self._differentiate(losses or self.model.losses, self.batch(rows, length))
        (group,) = self.optimiser.param_groups
        nn.utils.clip_grad_norm_(group["params"], 1.0)
        # Fused Adam is the same either way, but it checks this against what is happening.
        group["capturable"] = self.on_gpu and torch.cuda.is_current_stream_capturing()
        self.optimiser.step()
        for name, value in parts.items():
            if name not in self.totals:
                self.totals[name] = torch.zeros((), device=self.device)
            self.totals[name].add_(value, alpha=len(rows))

    def _differentiate(self, losses: Losses, batch: Batch) -> dict[str, Tensor]:
        """Fill the gradients. The autograd graph must end with this frame.

        Making Adam leaves a reference cycle that holds its callers' frames. A graph kept alive
        there would tie the weights to the default stream, and recording a CUDA graph would fail.
        """
        with torch.autocast("cpu", torch.bfloat16, uses_bfloat16(self.device), cache_enabled=False):
            parts = losses(batch)
        parts["loss"].backward()
        return {name: value.detach() for name, value in parts.items()}

    def epoch(self, rows: np.ndarray, step: Step) -> dict[str, float]:
        """One pass over the rows, in a new order; the mean of each loss."""
        self.model.train()
        self.model.start_epoch()
        for total in self.totals.values():
            total.zero_()
        order = np.argsort(self.lengths[rows] + self.random.uniform(0, 2, len(rows)))
        batches = self.batches(rows[order], self.settings.batch_size)
        for index in self.random.permutation(len(batches)):
            step(*batches[index])
        return {name: round(total.item() / len(rows), 5) for name, total in self.totals.items()}

    def epochs(self, rows: np.ndarray) -> Iterator[dict[str, float]]:
        """Train for ``settings.epochs``, pausing after each with its losses."""
        clock = stopwatch()
        if self.model.pretrains:
            self.epoch(rows, partial(self.step, losses=self.model.pretraining_losses))
        step = graphed(self.step, self.device) if self.on_gpu else self.step
        for number in range(1, self.settings.epochs + 1):
            yield self.epoch(rows, step) | {"epoch": number, "seconds": clock()}
            clock = stopwatch()

    def fit(
        self,
        train: np.ndarray,
        valid: np.ndarray,
        report: Callable[[dict[str, float]], object] = lambda epoch: None,
    ) -> list[dict[str, float]]:
        """Train until patience runs out, and return to the epoch that was best on validation."""
        gold = self.data["labels"].cpu().numpy()[valid]
        steps = math.ceil(len(train) / self.settings.batch_size)
        patience = max(self.settings.patience or math.inf, PATIENT_STEPS / steps)
        history: list[dict[str, float]] = []
        for epoch in self.epochs(train):
            accuracy = float(np.mean(self.predict(valid).argmax(1) == gold))
            history.append(epoch | {"valid_accuracy": accuracy})
            if not (waited := epochs_since_best([past["valid_accuracy"] for past in history])):
                weights = copy.deepcopy(self.model.state_dict())
            report(history[-1])
            if waited >= patience:
                break
        self.model.load_state_dict(weights)
        return history

    @torch.no_grad()
    def predict(
        self, rows: np.ndarray, read: Callable[[Batch], Tensor] | None = None
    ) -> np.ndarray:
        """Class probabilities, (rows, classes), or whatever ``read`` takes from each batch."""
        self.model.eval()
        read = read or (lambda batch: self.model(batch).softmax(1))
        order = np.argsort(self.lengths[rows], kind="stable")
        batches = self.batches(rows[order], 2 * self.settings.batch_size)
        outputs = torch.cat([read(self.batch(*batch)) for batch in batches])
        return outputs.cpu().numpy()[np.argsort(order)]
