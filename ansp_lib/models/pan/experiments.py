"""The PAN models as the book runs them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ansp_lib.data.job import Job
from ansp_lib.models.base import Fit
from ansp_lib.models.pan import ensemble
from ansp_lib.models.pan.best import Best
from ansp_lib.models.pan.profiler import Profiler
from ansp_lib.models.pan.search import Search
from ansp_lib.models.pan.selection import validation_splits
from ansp_lib.models.pan.words import Corpus
from ansp_lib.spec import Settings


def corpus_of(job: Job) -> Corpus:
    """Every author of a job's data set."""
    return Corpus(job.frame["tweets"].tolist(), job.labels, job.task.language, job.spec.sample)


def _search(job: Job) -> Search:
    candidates = job.spec.candidates or (job.settings,)
    return Search(corpus_of(job), job.spec.model, candidates, job.device, job.spec.seed)


def _fit(spreader: np.ndarray, epochs: Any, details: dict[str, Any]) -> Fit:
    return Fit(np.zeros((0, 2)), np.stack([1 - spreader, spreader], 1), epochs, details)


def _digits(probabilities: np.ndarray) -> str:
    return "".join(np.where(probabilities > 0.5, "1", "0"))


def entry(job: Job) -> Fit:
    """As ``ansp pan`` does: fit and choose on the training authors, and only then see the test."""
    everyone, train = corpus_of(job), job.fold.train
    corpus = replace(
        everyone, authors=job.frame["tweets"].iloc[train].tolist(), labels=job.labels[train]
    )
    candidates = job.spec.candidates or (job.settings,)
    profiler = Profiler.fit(corpus, job.spec.model, candidates, job.device, job.spec.seed)
    spreader = profiler.predict(job.frame["tweets"].iloc[job.fold.test].tolist(), job.device)
    details: dict[str, Any] = {"settings": Settings.from_json(profiler.settings).changes()}
    if "rule" in profiler.parts:
        details["low"], details["high"] = profiler.parts["rule"]["thresholds"].tolist()
    return _fit(spreader, [], details)


def searched(jobs: list[Job]) -> list[Fit]:
    """Choose an option for each fold, then the ensemble's thresholds, as the protocol says.

    ``details["options"]`` keeps every option's predictions for the fold, as a string of 0 and 1,
    and ``details["accuracies"]`` its accuracy on the authors that chose.
    """
    if len(jobs) == 1:
        return [entry(jobs[0])]
    search, protocol = _search(jobs[0]), jobs[0].spec.protocol
    outer, fits = [(job.fold.train, job.fold.test) for job in jobs], []
    for fold, (train, test) in enumerate(outer):
        choice = search.choose(validation_splits(outer, fold, protocol))
        candidate, epoch = search.options[choice.option]
        training = search.training(candidate, train)
        spreader = training.pop("held")[epoch - 1, test]
        details: dict[str, Any] = {"chosen": choice.option, "best_epoch": epoch}
        details["accuracies"] = choice.accuracies
        details["options"] = [_digits(option) for option in search.scores(train)[:, test]]
        if choice.thresholds:
            low, high = choice.thresholds
            scores = ensemble.corpus_scores(search.corpus)[candidate.ensemble][test]
            spreader = ensemble.decide(spreader, scores, low, high)
            below, above = int((scores < low).sum()), int((scores > high).sum())
            details |= {"low": low, "high": high, "below": below, "above": above}
        fits.append(_fit(spreader, pd.DataFrame(training).to_dict("records"), details))
    return fits


def fixed_average(jobs: list[Job]) -> list[Fit]:
    """``best``, which chooses nothing. ``details["members"]`` keeps each member's predictions."""
    if len(jobs) == 1:
        return [entry(jobs[0])]
    best, fits = _search(jobs[0]).new_learner(jobs[0].settings), []
    assert isinstance(best, Best)
    for job in jobs:
        list(best.train(job.labels, job.fold.train))
        members = {name: _digits(own) for name, own in best.member_scores(job.fold.test).items()}
        fits.append(_fit(best.scores(job.fold.test), [], {"members": members}))
    return fits
