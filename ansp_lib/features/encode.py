"""Rows to plain arrays: all that a network reads."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from ansp_lib.core.cache import Arrays, cached
from ansp_lib.core.tasks import Task
from ansp_lib.data.job import Job, history_counts
from ansp_lib.features.text import tokenise
from ansp_lib.features.words import Vocabulary, vectors_key
from ansp_lib.history import history_features
from ansp_lib.spec import Settings

#: A category seen fewer times than this in training shares a row with the unseen ones, and such a
#: word keeps its vector when the others are tuned.
RARE = 5
#: A cell that holds a list is read up to this many items.
LIST_ITEMS = 4


def encode_words(
    texts: Sequence[str], language: str, settings: Settings, train: np.ndarray
) -> Arrays:
    """``tokens`` and ``lengths`` of the texts, the ``words`` with a vector, and their ``table``."""

    def compute() -> Arrays:
        sentences = [tokenise(text, language, settings.max_words) for text in texts]
        vocabulary = Vocabulary.fit(sentences, language, settings, train)
        table = {"words": np.array(vocabulary.words), "table": vocabulary.table}
        return vocabulary.encode(sentences) | table

    source = [vectors_key(settings.vectors), settings.dimensions, settings.max_words, language]
    learned_from = [train.tolist()] if settings.vectors == "train" else []
    return cached([source + learned_from, list(texts)], compute)


def coverage(arrays: Arrays) -> float:
    """The share of the running words that have a vector."""
    return float(np.count_nonzero(arrays["tokens"]) / arrays["lengths"].sum())


def commoner_words(tokens: np.ndarray) -> list[int]:
    """The rows of the table whose words are not rare among these tokens."""
    return (1 + np.flatnonzero(np.bincount(tokens.ravel())[1:] >= RARE)).tolist()


def _items(frame: pd.DataFrame, task: Task, column: str) -> list[list[str]]:
    cells = (cell.casefold() for cell in frame[column].tolist())
    parts = (cell.split(",")[:LIST_ITEMS] if column in task.lists else [cell] for cell in cells)
    return [[item.strip() for item in items] for items in parts]


def _numbers(frame: pd.DataFrame, task: Task, counts: np.ndarray | None) -> np.ndarray:
    values = frame[list(task.numbers)].to_numpy(float)
    values = np.sign(values) * np.log1p(np.abs(values))
    return values if counts is None else np.hstack([values, history_features(counts)])


@dataclass(frozen=True)
class Metadata:
    """What the training rows say of the metadata columns. JSON can hold every field."""

    levels: dict[str, list[str]]
    centre: list[float]
    scale: list[float]

    @classmethod
    def fit(cls, frame: pd.DataFrame, task: Task, counts: np.ndarray | None) -> "Metadata":
        """Learn from training rows. Categories are text; numbers may be NaN."""
        levels = {}
        for column in task.categories:
            seen = Counter(item for items in _items(frame, task, column) for item in items)
            levels[column] = sorted(item for item, times in seen.items() if times >= RARE)
        numbers = pd.DataFrame(_numbers(frame, task, counts))
        spread = numbers.std(ddof=0)
        return cls(
            levels, numbers.mean().fillna(0).tolist(), spread.where(spread > 1e-9, 1).tolist()
        )

    @property
    def rows(self) -> int:
        """Rows of the category embedding: padding, then each column's rare row and levels."""
        return 1 + sum(1 + len(levels) for levels in self.levels.values())

    def transform(self, frame: pd.DataFrame, task: Task, counts: np.ndarray | None) -> Arrays:
        """``categories`` (rows, columns, items), and standardised ``numbers`` (rows, values)."""
        categories = np.zeros((len(frame), len(task.categories), LIST_ITEMS), np.int32)
        rare = 1
        for index, column in enumerate(task.categories):
            position = {level: i for i, level in enumerate(self.levels[column], rare + 1)}
            for row, items in enumerate(_items(frame, task, column)):
                categories[row, index, : len(items)] = [position.get(item, rare) for item in items]
            rare += 1 + len(position)
        numbers = (_numbers(frame, task, counts) - self.centre) / self.scale
        numbers = np.nan_to_num(numbers).clip(-6, 6).astype(np.float32)
        return {"categories": categories, "numbers": numbers}

    def columns(
        self, frame: pd.DataFrame, task: Task, counts: np.ndarray | None
    ) -> sparse.csr_matrix:
        """The same for a linear model: a column for each of ``rows``, then the numbers.

        Both are scaled to weigh about as much as a text's TF-IDF.
        """
        encoded = self.transform(frame, task, counts)
        categories, numbers = encoded["categories"], encoded["numbers"]
        items = np.count_nonzero(categories, axis=2)
        rows, columns, _ = places = np.nonzero(categories)
        values = 0.5 / np.sqrt(items[rows, columns])
        one_hot = sparse.csr_matrix((values, (rows, categories[places])), (len(frame), self.rows))
        numbers = sparse.csr_matrix(numbers / np.sqrt(max(numbers.shape[1], 1)))
        return sparse.hstack([one_hot, numbers], "csr", np.float32)


def encode_labels(labels: np.ndarray, task: Task) -> Arrays:
    """``labels``, and ANSP's ``binary`` labels: 1 true, 0 false, -1 neither."""
    side = [1 if name in task.true else 0 if name in task.false else -1 for name in task.labels]
    return {"labels": labels.astype(np.int64), "binary": np.array(side, np.float32)[labels]}


def encode(job: Job) -> tuple[Arrays, np.ndarray, Metadata]:
    """Every row of a job's data set as arrays, the word table, and the fitted metadata."""
    frame, task, train = job.frame, job.task, job.fold.train
    words = encode_words(frame["text"].tolist(), task.language, job.settings, train)
    counts = history_counts(job)
    metadata = Metadata.fit(frame.iloc[train], task, None if counts is None else counts[train])
    arrays = {name: words[name] for name in ("tokens", "lengths")}
    arrays |= metadata.transform(frame, task, counts) | encode_labels(job.labels, task)
    return arrays, words["table"], metadata
