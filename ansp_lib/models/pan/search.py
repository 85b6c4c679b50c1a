"""The search over one model's options, which the book and ``ansp pan fit`` share.

An option is one candidate's settings, stopped after one count of epochs.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ansp_lib.core.cache import Arrays, cached
from ansp_lib.core.errors import InputError
from ansp_lib.features.words import NO_WORDS, vectors_key
from ansp_lib.models.pan import PAN_MODELS, ensemble
from ansp_lib.models.pan.best import Best
from ansp_lib.models.pan.learner import Learner
from ansp_lib.models.pan.linear import SVM
from ansp_lib.models.pan.selection import Split, best_option, out_of_fold
from ansp_lib.models.pan.words import Corpus, Tweets, celebrity_names, vocabulary_of
from ansp_lib.spec import Settings


def learner_of(model: str) -> type[Learner]:
    """A model's class. Only the networks import torch."""
    if model in ("svm", "best"):
        return SVM if model == "svm" else Best
    from ansp_lib.models.pan.networks import CNN, RNN

    return RNN if model == "rnn" else CNN


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


@dataclass(frozen=True)
class Choice:
    """What held-out authors chose."""

    option: int
    settings: Settings  #: a network's ``epochs`` is the chosen count
    thresholds: tuple[float, float] | None = None  #: the ensemble's
    accuracies: Sequence[float] = ()  #: each option's


class Search:
    """Trainings are kept on disk, so protocols, ensembles and a second ``fit`` share them."""

    def __init__(
        self, corpus: Corpus, model: str, candidates: Sequence[Settings], device: str, seed: int
    ):
        if candidates[0].ensemble != "none" and corpus.language != "en":
            raise InputError("PHEME is in English, so the ensemble runs on pan-en alone.")
        self.corpus, self.model, self.learner = corpus, model, learner_of(model)
        self.candidates, self.device, self.seed = candidates, device, seed
        #: Each option's candidate and epoch.
        self.options = [
            (candidate, epoch)
            for candidate in candidates
            for epoch in range(1, 1 + (candidate.epochs if self.learner.is_network else 1))
        ]
        celebrities = any(candidate.celebrity for candidate in candidates)
        self._names = celebrity_names(corpus.sample) if celebrities else set()
        self._authors = _digest([corpus.language, list(corpus.authors), sorted(self._names)])
        self._features: dict[str, dict[str, Any]] = {}

    def choose(self, splits: Sequence[Split]) -> Choice:
        """The option, and then any thresholds, with the best accuracy on the held-out authors."""
        everyone = np.arange(len(self.corpus.labels))
        held_out, labels, rows = out_of_fold(self.scores, splits, self.corpus.labels, everyone)
        option = best_option(held_out, labels)
        candidate, epoch = self.options[option]
        settings = replace(candidate, epochs=epoch) if self.learner.is_network else candidate
        accuracies = ((held_out > 0.5) == labels).mean(1).round(4).tolist()
        if settings.ensemble == "none":
            return Choice(option, settings, None, accuracies)
        rumour = ensemble.corpus_scores(self.corpus)[settings.ensemble][rows]
        thresholds = ensemble.choose_thresholds(
            held_out[option], rumour, labels, settings.thresholds
        )
        return Choice(option, settings, thresholds, accuracies)

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """Train on these authors; each option's scores for the others, (options, authors)."""
        return np.vstack([self.training(settings, rows)["held"] for settings in self.candidates])

    def training(self, settings: Settings, rows: np.ndarray) -> Arrays:
        """``held``, the others' scores, and a network's figures; each is (epochs, ...)."""
        labels = self.corpus.labels

        def compute() -> Arrays:
            learner, epochs = self.new_learner(settings), []
            others = np.setdiff1d(np.arange(len(labels)), rows)
            for figures in learner.train(labels, rows):
                held = np.full(len(labels), np.nan)
                held[others] = learner.scores(others)
                epochs.append({"held": held, **figures})
            return {name: np.array([epoch[name] for epoch in epochs]) for name in epochs[0]}

        # The ensemble comes after training, the vectors are in the inputs, and any GPU will do.
        own = replace(settings, ensemble="none", thresholds="deciles", vectors="spacy").changes()
        run = [PAN_MODELS[self.model].version, self.device.partition(":")[0], self.seed, own]
        return cached([self._inputs(settings), run, rows.tolist(), labels[rows].tolist()], compute)

    def new_learner(self, settings: Settings) -> Learner:
        """An untrained model that holds every author."""

        def read() -> dict[str, Any]:
            names = self._names if settings.celebrity else ()
            tweets, vocabulary = Tweets(self.corpus.authors, self.corpus.language, names), NO_WORDS
            if self.learner.reads_vectors:
                vocabulary = vocabulary_of(tweets, settings)
            return self.learner.read(tweets, vocabulary, settings)

        if (key := self._inputs(settings)) not in self._features:
            self._features[key] = cached(key, read) if self.learner.is_network else read()
        return self.learner(self._features[key], settings, self.device, self.seed)

    def _inputs(self, settings: Settings) -> str:
        """A digest of all that the features depend on."""
        vectors = vectors_key(settings.vectors) if self.learner.reads_vectors else None
        read = [vectors, settings.dimensions, settings.max_words, settings.celebrity]
        return _digest([self.model, self._authors, read])
