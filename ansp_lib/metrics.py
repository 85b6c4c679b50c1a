"""Metrics from confusion matrices, and their bootstrap over seeds and test items."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ansp_lib.data import liar
from ansp_lib.records import Predictions, Record

DRAWS = 1000
#: A run has converged at the first epoch whose validation accuracy is this near to its best.
CONVERGED_WITHIN = 0.01


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, 1)


def confusion(gold: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts, (gold class, predicted class)."""
    return np.bincount(gold * classes + predicted, minlength=classes**2).reshape(classes, classes)


def scores(matrix: np.ndarray, labels: Sequence[str]) -> dict[str, np.ndarray]:
    """Every metric of confusion matrices, (..., gold, predicted), each of shape (...).

    ``f1`` is the ANSP paper's: the harmonic mean of macro precision and macro recall.
    """
    right, total = np.diagonal(matrix, axis1=-2, axis2=-1), matrix.sum((-2, -1))
    precision, recall = _ratio(right, matrix.sum(-2)), _ratio(right, matrix.sum(-1))
    each_f1 = _ratio(2 * precision * recall, precision + recall)
    accuracy, p, r = _ratio(right.sum(-1), total), precision.mean(-1), recall.mean(-1)
    found = {"accuracy": accuracy, "precision": p, "recall": r, "f1": _ratio(2 * p * r, p + r)}
    found["macro_f1"] = each_f1.mean(-1)
    for index, label in enumerate(labels):
        found[f"f1_{label}"] = each_f1[..., index]
        found[f"excess_{label}"] = recall[..., index] - accuracy
    if tuple(labels) == liar.LABELS:
        gold, predicted = np.indices(matrix.shape[-2:])
        found["ordinal_error"] = _ratio((matrix * abs(gold - predicted)).sum((-2, -1)), total)
        same_side = gold // 3 == predicted // 3
        found["binary_accuracy"] = _ratio((matrix * same_side).sum((-2, -1)), total)
        found["excess_extremes"] = recall[..., :2].mean(-1) - accuracy
    return found


def training_scores(record: Record) -> dict[str, float]:
    """What a run's epochs say, as means over its folds."""
    if "valid_accuracy" not in record.epochs:
        return {}
    columns = {name: column.to_numpy() for name, column in record.epochs.items()}
    folds = []
    for fold in np.unique(columns["fold"]):
        epochs = {name: column[columns["fold"] == fold] for name, column in columns.items()}
        accuracy = epochs["valid_accuracy"]
        converged = int(np.argmax(accuracy >= accuracy.max() - CONVERGED_WITHIN)) + 1
        keep_rate = epochs["keep_rate"][accuracy.argmax()] if "keep_rate" in epochs else 1.0
        folds.append([converged, epochs["seconds"][:converged].sum(), keep_rate])
    names = ("converged_epoch", "converged_seconds", "keep_rate")
    return dict(zip(names, np.mean(folds, axis=0).tolist(), strict=True))


@lru_cache(maxsize=16)
def resamples(items: int, stream: int = 0) -> np.ndarray:
    """How often each draw takes each item, (1 + DRAWS, items). Draw 0 takes every item once.

    The draws depend on the number of items alone, so two models on the same items are paired.
    """
    taken = np.random.RandomState(stream).randint(items, size=(DRAWS, items))
    return np.array([np.ones(items), *(np.bincount(draw, minlength=items) for draw in taken)])


def resampled_confusions(runs: Sequence[Sequence[np.ndarray]], classes: int) -> np.ndarray:
    """Confusion matrices as whole groups are resampled, (1 + DRAWS, runs, gold, predicted).

    A run is its rows' groups, gold classes and predicted classes.
    """
    groups = np.unique(np.concatenate([run[0] for run in runs]))
    cells = np.zeros((len(groups), len(runs), classes, classes))
    for index, (group, gold, predicted) in enumerate(runs):
        np.add.at(cells[:, index], (np.searchsorted(groups, group), gold, predicted), 1)
    return np.tensordot(resamples(len(groups)), cells, 1)


def bootstrap_mean(values: ArrayLike, groups: ArrayLike | None = None) -> np.ndarray:
    """The mean of the rows' values as the rows, or whole groups, are resampled, (1 + DRAWS,)."""
    values = np.asarray(values, float)
    group = np.unique(groups, return_inverse=True)[1] if groups is not None else range(len(values))
    totals, sizes = np.bincount(group, values), np.bincount(group)
    return (resamples(len(sizes)) @ totals) / (resamples(len(sizes)) @ sizes)


def bootstrap_auc(score: ArrayLike, pairs: np.ndarray, groups: ArrayLike) -> np.ndarray:
    """The share of the ``pairs`` (i, j) in which i scores higher, as groups are resampled.

    ``pairs`` is a mask, (rows, rows). A draw that holds none of them is left out.
    """
    names, group = np.unique(groups, return_inverse=True)
    score, weights = np.asarray(score), resamples(len(names))[:, group]
    right = (np.sign(score[:, None] - score) + 1) / 2
    won, drawn = (((weights @ counts) * weights).sum(1) for counts in (right * pairs, pairs))
    return won[drawn > 0] / drawn[drawn > 0]


def mean_over_runs(values: np.ndarray) -> np.ndarray:
    """The mean of (runs,) or (1 + DRAWS, runs) as the runs are resampled, (1 + DRAWS,)."""
    runs = values.shape[-1]
    return (values * (resamples(runs, stream=1) / runs)).sum(1)


def bootstrap(records: Sequence[Record]) -> dict[str, np.ndarray]:
    """Each metric's mean over runs, (1 + DRAWS,): as measured, then resampled."""
    labels = records[0].labels

    def scored(parts: list[Predictions]) -> dict[str, np.ndarray]:
        runs = [(part.group, part.gold, part.predicted) for part in parts]
        return scores(resampled_confusions(runs, len(labels)), labels)

    each = scored([r.test for r in records]) if len(records[0].test.rows) else {}
    if len(records[0].valid.rows):
        each["valid_accuracy"] = scored([r.valid for r in records])["accuracy"]
    trained = pd.DataFrame([training_scores(record) for record in records])
    each |= {name: trained[name].to_numpy() for name in trained}
    return {name: mean_over_runs(values) for name, values in each.items()}


def interval(draws: np.ndarray) -> dict[str, float]:
    """The measured value, and the middle 95% of its resamples."""
    low, high = np.percentile(draws[1:], [2.5, 97.5])
    return {"mean": float(draws[0]), "low": float(low), "high": float(high)}
