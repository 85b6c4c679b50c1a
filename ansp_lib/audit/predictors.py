"""Quick, untuned predictors of a label: from one column, from many numbers, or from text."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier

#: (training rows, their one-hot labels (rows, classes), test rows) -> test probabilities.
Predictor = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

#: A Chinese or Japanese character, or else a run of letters and digits.
_TOKEN = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+"
#: Beyond this many training rows, a thread for each class saves more than it costs to start.
_THREADED_ROWS = 5_000


def majority(train: np.ndarray, known: np.ndarray, test: np.ndarray) -> np.ndarray:
    """The share of each class in training, whatever the row."""
    return np.tile(known.mean(axis=0), (len(test), 1))


def from_values(values: Iterable[Any], ordered: bool = False) -> Predictor:
    """Count the labels of training rows with the same value; if ordered, the nearest ones too."""
    codes = pd.factorize(pd.Series(values), sort=ordered, use_na_sentinel=False)[0]

    def predict(train: np.ndarray, known: np.ndarray, test: np.ndarray) -> np.ndarray:
        order = np.argsort(codes[train], kind="stable")
        first = np.searchsorted(codes[train][order], codes[test], "left")
        last = np.searchsorted(codes[train][order], codes[test], "right")
        if ordered:
            wanted = max(2, int(np.sqrt(len(train)) / 6))
            reach = np.maximum(wanted - (last - first) + 1, 0) // 2
            first, last = np.maximum(first - reach, 0), np.minimum(last + reach, len(train))
        totals = np.vstack([np.zeros(known.shape[1]), known[order].cumsum(axis=0)])
        counts = totals[last] - totals[first] + known.mean(axis=0)
        return counts / counts.sum(axis=1, keepdims=True)

    return predict


def from_numbers(numbers: pd.DataFrame) -> Predictor:
    """A random forest on numeric columns, which may have gaps."""
    ranks = numbers.rank().fillna(0).to_numpy(dtype=np.float32)
    # A split looks at the square root of the columns, so this keeps the cost of a tree level.
    most_rows = int(25_000 / np.sqrt(numbers.shape[1]))
    return _from_estimator(
        ranks,
        lambda rows: RandomForestClassifier(
            40, min_samples_leaf=3, max_samples=min(rows, most_rows), random_state=0
        ),
    )


def from_text(texts: Iterable[str]) -> Predictor:
    """Logistic regression on the TF-IDF of words and word pairs; a Chinese character is a word."""
    vectoriser = TfidfVectorizer(
        token_pattern=_TOKEN, ngram_range=(1, 2), min_df=2, sublinear_tf=True, dtype=np.float32
    )
    try:
        vectors = vectoriser.fit_transform(texts)
    except ValueError:  # No word occurs twice, so there is nothing to learn.
        return majority
    return _from_estimator(
        vectors,
        lambda rows: SGDClassifier(
            "log_loss", alpha=0.3 / rows, max_iter=8, tol=None, average=rows, random_state=0
        ).set_params(n_jobs=-1 if rows > _THREADED_ROWS else None),
    )


def _from_estimator(features: Any, build: Callable[[int], BaseEstimator]) -> Predictor:
    def predict(train: np.ndarray, known: np.ndarray, test: np.ndarray) -> np.ndarray:
        probabilities = majority(train, known, test)
        if np.count_nonzero(known.any(axis=0)) > 1:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The number of unique classes")
                model = build(len(train)).fit(features[train], known.argmax(axis=1))
            probabilities[:, model.classes_] = model.predict_proba(features[test])
        return probabilities

    return predict
