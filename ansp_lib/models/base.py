"""What a model is given, what it gives back, and how settings are chosen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd

from ansp_lib.spec import Settings, Spec
from ansp_lib.splits import Fold
from ansp_lib.tasks import TASKS, Task


@dataclass(frozen=True)
class Job:
    """One fold of one run."""

    spec: Spec
    frame: pd.DataFrame
    labels: np.ndarray  #: (rows,) positions in ``task.labels``
    fold: Fold
    device: str = "cpu"

    @property
    def settings(self) -> Settings:
        """The settings to train with."""
        return self.spec.settings

    @property
    def task(self) -> Task:
        """The labels, and the columns that the model may read."""
        return TASKS[self.spec.dataset].without(self.settings.without)

    @property
    def seed(self) -> int:
        """A seed of this fold's own."""
        return 1000 * self.spec.seed + self.fold.number


@dataclass(frozen=True)
class Fit:
    """A trained model's class probabilities, (rows, classes), and an account of its training."""

    valid: np.ndarray
    test: np.ndarray
    epochs: list[dict[str, float]] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)  #: anything small that JSON can hold


def choose(candidates: Sequence[Settings], accuracies: Sequence[float], rows: int) -> int:
    """The best candidate on validation; a wider network must win by one standard error."""
    best = max(accuracies)
    error = np.sqrt(best * (1 - best) / rows)
    widths = np.array([settings.hidden for settings in candidates])
    return int(np.argmax(np.array(accuracies) - error * (widths > widths.min())))


def per_fold(fit: Callable[[Job], Fit]) -> Callable[[list[Job]], list[Fit]]:
    """Make a model from a function that fits one fold, choosing among candidates fold by fold."""

    def best(job: Job) -> Fit:
        if not (candidates := job.spec.candidates):
            return fit(job)
        fits = [fit(replace(job, spec=replace(job.spec, settings=c))) for c in candidates]
        gold = job.labels[job.fold.valid]
        accuracies = [float(np.mean(f.valid.argmax(1) == gold)) for f in fits]
        chosen = choose(candidates, accuracies, len(gold))
        search = {"chosen": chosen, "accuracies": accuracies}
        return replace(fits[chosen], details=fits[chosen].details | search)

    @wraps(fit)
    def model(jobs: list[Job]) -> list[Fit]:
        return [best(job) for job in jobs]

    return model
