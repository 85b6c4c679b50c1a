"""Choosing a model's settings on validation, dropping poor candidates early."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import replace
from typing import Any

from ansp_lib.core.registry import Model
from ansp_lib.models.selection import choose
from ansp_lib.records import Record
from ansp_lib.spec import Settings, Spec

#: A network's candidates train for the first count of epochs, and its finalists for the second.
TRIAL_EPOCHS, FINAL_EPOCHS = 4, 12
#: Frozen word vectors learn more slowly than tuned ones, so each kind has this many finalists.
FINALISTS = 2
#: A sweep's patience, where not the default. Each finds every best epoch of ANSP's full runs.
SWEEP_PATIENCE = {("liar", "paper"): 4, ("liar", "clean"): 7, ("weibo", "paper"): 7}

#: Each candidate that was tried, and its run.
Trials = dict[Settings, Record]
#: A search asks for the runs of one round at a time, and ends with all its rounds.
Search = Generator[list[Spec], list[Record], list[Trials]]
Vary = Callable[[Spec, Iterable[dict[str, Any]]], list[Settings]]


def leader(trials: Trials) -> Settings:
    """The candidate whose run did best on validation."""
    valid = [record.valid for record in trials.values()]
    return list(trials)[choose(list(trials), [v.accuracy for v in valid], len(valid[0].rows))]


def search(spec: Spec, model: Model, vary: Vary) -> Search:
    """The grid; then any refinements of its leader, and a final between the best of them all.

    ``vary`` makes the candidates from a specification and a list of changes to it.
    """

    def run(candidates: list[Settings], epochs: int) -> Generator[list[Spec], list[Record], Trials]:
        cut = (replace(settings, epochs=min(settings.epochs, epochs)) for settings in candidates)
        records = yield [spec.but(settings=settings, seed=0) for settings in cut]
        return dict(zip(candidates, records, strict=True))

    grid = vary(spec, model.grid)
    if len(grid) == 1 or not model.refinements:
        return [(yield from run(grid, spec.settings.epochs))]
    first = yield from run(grid, TRIAL_EPOCHS)
    refined = vary(spec.but(settings=leader(first)), model.refinements)
    second = yield from run([c for c in refined if c not in first], TRIAL_EPOCHS)
    both = first | second
    ranked = sorted(both, key=lambda settings: -both[settings].valid.accuracy)
    kinds = ([s for s in ranked if s.tune_vectors == tuned] for tuned in (False, True))
    finalists = [settings for kind in kinds for settings in kind[:FINALISTS]]
    return [first, second, (yield from run(finalists, FINAL_EPOCHS))]


def side_by_side(
    searches: Sequence[Search], run: Callable[[list[list[Spec]]], list[list[Record]]]
) -> list[list[Trials]]:
    """Each search's rounds. The runs of a round go to ``run`` together, to fill the cores."""
    waiting, done = {search: next(search) for search in searches}, {}
    while waiting:
        for search, records in zip(list(waiting), run(list(waiting.values())), strict=True):
            try:
                waiting[search] = search.send(records)
            except StopIteration as end:
                done[search] = end.value
                del waiting[search]
    return [done[search] for search in searches]


def narrowest(candidates: Sequence[Settings]) -> list[Settings]:
    """The candidates with the smallest hidden size."""
    width = min(settings.hidden for settings in candidates)
    return [settings for settings in candidates if settings.hidden == width]


def winner(rounds: Sequence[Trials], narrow: bool = False) -> Settings:
    """The last round's leader; if ``narrow``, with the width and rate of the best narrow one."""
    best, first = leader(rounds[-1]), rounds[0]
    small = leader({settings: first[settings] for settings in narrowest(list(first))})
    if narrow and best.hidden > small.hidden:
        return replace(best, hidden=small.hidden, rate=small.rate)
    return best
