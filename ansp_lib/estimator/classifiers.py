"""scikit-learn classifiers over a DataFrame. All that they learn, they learn in ``fit``."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from ansp_lib.core.errors import InputError
from ansp_lib.data.cells import keys
from ansp_lib.estimator.inputs import Rows, as_frame
from ansp_lib.estimator.model import Model, from_format_1
from ansp_lib.estimator.recipe import HIDDEN, Recipe, plain
from ansp_lib.estimator.saved import read_model, save_model
from ansp_lib.estimator.training import Trial, read_examples, train
from ansp_lib.spec import Settings

KIND = "ansp"

log = logging.getLogger(__name__)


class TableClassifier(ClassifierMixin, BaseEstimator):
    """What the two estimators share: everything but their parameters."""

    text: str
    device: str

    def fit(self, X: Any, y: Any) -> Self:
        """Train, with the epoch, the penalty and the calibration chosen on validation rows.

        ``X`` is a DataFrame or a list of texts. Labels that differ only in case or spacing are one.
        """
        recipe, frame = Recipe.of(self.get_params()), as_frame(X, self.text)
        labels = y if isinstance(y, pd.Series) else pd.Series(column_or_1d(y, warn=True))
        check_consistent_length(frame, labels)
        examples = read_examples(frame, labels, recipe)
        self.adopt(train(examples, recipe), examples.rows)
        validate_data(self, X, skip_check_array=True)  # Sets feature_names_in_.
        for note in self.notes_:
            log.warning(note)
        return self

    def adopt(self, trial: Trial, rows: Rows) -> None:
        """Become the model that a trial on these rows chose."""
        self._become(trial.chosen, np.argsort(trial.chosen.classes))
        self.validation_ = trial.validation
        unread = (part.unread(rows) for part in trial.chosen.parts.values())
        self.notes_ = [*trial.notes, *filter(None, unread)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities, (rows, classes), in the order of ``classes_``."""
        rows = self._read(X)
        return self.model_.probabilities(rows, self.device)[:, self.order_]

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, with labels compared as ``fit`` compares them."""
        predicted, gold = (keys(pd.Series(np.ravel(labels))) for labels in (self.predict(X), y))
        return float(np.average(predicted == gold, weights=sample_weight))

    def explain(self, X: Any, top: int = 5) -> list[list[str]]:
        """The words of each text that weighed most for its prediction, heaviest first."""
        rows = self._read(X)
        likeliest = self.model_.probabilities(rows, self.device).argmax(1)
        return self.model_.explain(rows, likeliest, self.device, top)

    @property
    def columns_(self) -> list[str]:
        """The columns that a prediction reads."""
        return self.model_.columns.names

    def save(self, folder: str | Path) -> None:
        """Write a folder that needs neither the training data nor the vector table."""
        check_is_fitted(self)
        description, arrays = self.model_.describe()
        parameters = {name: value for name, value in self.get_params().items() if name != "device"}
        own = {"estimator": type(self).__name__, "parameters": parameters, "order": self.order_}
        save_model(folder, KIND, plain(own | description), arrays)

    @classmethod
    def load(cls, folder: str | Path, device: str = "auto") -> Self:
        """The inverse of :meth:`save`, whichever device the model was trained on."""
        return load_classifier(folder, device, cls)

    def _become(self, model: Model, order: np.ndarray) -> None:
        self.model_, self.order_, self.classes_ = model, order, model.classes[order]

    def _read(self, X: Any) -> Rows:
        check_is_fitted(self)
        return self.model_.columns.read(as_frame(X, self.model_.columns.text))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.one_d_array = False, True
        tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags


class TextClassifier(TableClassifier):
    """What ``ansp fit`` trains: a linear model, ANSP, their blend, or the best of the three.

    The parameters are the command's options. After ``fit``, ``model_.name`` is the model that was
    chosen, ``validation_`` holds each one's scores, and ``notes_`` says what was left out.
    """

    def __init__(
        self,
        text: str = "text",
        meta: Sequence[str] = (),
        true_labels: Sequence[Any] = (),
        *,
        model: str = "auto",
        history: str | None = None,
        group: str | None = None,
        language: str = "en",
        vectors: str | Path = "spacy",
        max_words: int = 80,
        epochs: int = 30,
        random_state: int | None = 0,
        device: str = "auto",
        verbose: bool = False,
    ):
        self.text, self.meta, self.true_labels, self.model = text, meta, true_labels, model
        self.history, self.group, self.language = history, group, language
        self.vectors, self.max_words, self.epochs = vectors, max_words, epochs
        self.random_state, self.device, self.verbose = random_state, device, verbose


class ANSPClassifier(TableClassifier):
    """ANSP on a text column and metadata columns, with each of its settings as a parameter.

    Task 1 sets ``true_labels`` against all other labels. ``history`` names a column, such as the
    speaker, whose training labels are counted. ``group`` names one whose rows stay on one side of
    the validation split that picks the epoch. From ``vectors`` on, see ``spec.Settings``.
    """

    def __init__(
        self,
        text: str = "text",
        meta: Sequence[str] = (),
        true_labels: Sequence[Any] = (),
        *,
        history: str | None = None,
        group: str | None = None,
        language: str = "en",
        vectors: str | Path = "spacy",
        dimensions: int = 200,
        max_words: int = 80,
        hidden: int = HIDDEN,
        rate: float = 0.003,
        keep: float = 0.6,
        batch_size: int | None = None,
        epochs: int = 30,
        patience: int | None = Settings.patience,
        alpha: float = 0.5,
        beta: float = 0.3,
        gamma: float = 0.2,
        kl_scale: float = Settings.kl_scale,
        policy: str = "blind",
        random_state: int | None = 0,
        device: str = "auto",
        verbose: bool = False,
    ):
        self.text, self.meta, self.true_labels = text, meta, true_labels
        self.history, self.group, self.language = history, group, language
        self.vectors, self.dimensions, self.max_words = vectors, dimensions, max_words
        self.hidden, self.rate, self.keep, self.batch_size = hidden, rate, keep, batch_size
        self.epochs, self.patience, self.kl_scale = epochs, patience, kl_scale
        self.alpha, self.beta, self.gamma, self.policy = alpha, beta, gamma, policy
        self.random_state, self.device, self.verbose = random_state, device, verbose

    def kept_words(self, X: Any) -> list[list[str]]:
        """The words of each text that Task 1 keeps. Only a "sighted" policy reads them first."""
        rows = self._read(X)
        return self.model_.parts["ansp"].kept_words(rows, self.device) if len(rows.texts) else []


def load_classifier(folder: str | Path, device: str, estimator: Any = None) -> Any:
    """A saved model as a fitted estimator: of the class that saved it, unless one is given."""
    saved, arrays = read_model(folder, KIND)
    if "parts" not in saved:
        saved, arrays = from_format_1(saved, arrays)
    if estimator is None:
        estimator = ANSPClassifier if saved["estimator"] == "ANSPClassifier" else TextClassifier
    model = Model.restore(saved, arrays)
    if issubclass(estimator, ANSPClassifier) and model.name != "ansp":
        raise InputError(
            f"{folder} holds the model {model.name!r}, not ANSP alone: open it with "
            "ansp_lib.load_model, or fit with --model ansp."
        )
    classifier = estimator(device=device)
    parameters = {"model": model.name} | saved["parameters"]
    if "ansp" in model.parts:  # as it was trained, whatever the defaults are now
        parameters = asdict(model.parts["ansp"].settings) | parameters
    classifier.set_params(**{k: v for k, v in parameters.items() if k in classifier.get_params()})
    classifier._become(model, np.array(saved["order"]))
    return classifier
