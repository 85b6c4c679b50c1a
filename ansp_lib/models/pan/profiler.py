"""A model fitted once and applied to new authors: for ``ansp pan``, and the official test set."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from ansp_lib.core.cache import Arrays
from ansp_lib.core.errors import InputError
from ansp_lib.core.threads import one_thread
from ansp_lib.data.splits import shared_tweet_groups
from ansp_lib.features.words import NO_WORDS, Vocabulary
from ansp_lib.models.pan import ensemble
from ansp_lib.models.pan.search import Choice, Search, learner_of
from ansp_lib.models.pan.selection import Split, five_folds
from ansp_lib.models.pan.words import Authors, Corpus, Tweets, vocabulary_of
from ansp_lib.spec import Settings

#: A model keeps the vectors of this many common words, for text unseen in training.
COMMON_WORDS = 100_000


def _splits(corpus: Corpus, seed: int) -> list[Split]:
    splits = five_folds(shared_tweet_groups(pd.Series(corpus.authors)), corpus.labels, seed)
    if any(len(set(corpus.labels[train])) < 2 or not len(held) for train, held in splits):
        raise InputError(
            f"So many authors of {corpus.language} share half their tweets that five folds cannot "
            "be made: remove the copies, or choose --model best."
        )
    return splits


@dataclass(frozen=True)
class Profiler:
    """One language's fitted model. It needs no data set, and no file but its own, to predict."""

    model: str
    language: str
    settings: dict[str, Any]
    words: list[str]  #: those of the table's rows, from row 1
    parts: dict[str, Arrays]

    @classmethod
    def fit(
        cls, corpus: Corpus, model: str, candidates: Sequence[Settings], device: str, seed: int
    ) -> "Profiler":
        """Choose any option and thresholds on five folds, then train on every author."""
        if candidates[0].celebrity:
            raise InputError("The celebrity indicator is for cross-validation alone.")
        search, parts = Search(corpus, model, candidates, device, seed), {}
        with one_thread():
            if candidates[0].ensemble != "none":
                parts["pheme"] = ensemble.fit_classifier(*ensemble.pheme(corpus.sample))
            choice = Choice(0, candidates[0])
            if model != "best":
                choice = search.choose(_splits(corpus, seed))
            settings, vocabulary = choice.settings, NO_WORDS
            tweets = Tweets(corpus.authors, corpus.language)
            if search.learner.reads_vectors:
                vocabulary = vocabulary_of(tweets, settings, COMMON_WORDS)
                parts["embedding"] = {"table": vocabulary.table.astype(np.float16)}
            features = search.learner.read(tweets, vocabulary, settings)
            learner = search.learner(features, settings, device, seed)
            list(learner.train(corpus.labels, np.arange(len(corpus.labels))))
        if choice.thresholds:
            parts["rule"] = {"thresholds": np.array(choice.thresholds)}
        parts |= learner.parts
        return cls(model, corpus.language, asdict(settings), vocabulary.words, parts)

    def predict(self, authors: Authors, device: str = "cpu") -> np.ndarray:
        """A score from 0 to 1 for each author: above a half for a spreader."""
        learner, settings = learner_of(self.model), Settings.from_json(self.settings)
        vocabulary = NO_WORDS
        if learner.reads_vectors:
            vocabulary = Vocabulary(self.words, self.parts["embedding"]["table"].astype(np.float32))
        with one_thread():
            features = learner.read(Tweets(authors, self.language), vocabulary, settings)
            fitted = learner(features, settings, device, parts=self.parts)
            spreader = fitted.scores(np.arange(len(authors)))
        if "pheme" not in self.parts:
            return spreader
        reading = "formula" if settings.ensemble == "formula" else "prose"
        scores = ensemble.author_scores(self.parts["pheme"], authors)[reading]
        return ensemble.decide(spreader, scores, *self.parts["rule"]["thresholds"])
