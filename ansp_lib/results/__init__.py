"""From records to figures: means, intervals and paired gains, beside the papers' own."""

import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from ansp_lib.core.errors import InputError
from ansp_lib.core.files import PACKAGE
from ansp_lib.metrics import bootstrap, interval
from ansp_lib.records import Record, Store
from ansp_lib.spec import Spec

NAMES = ["experiment", "dataset", "protocol", "model", "variant", "metric"]
COLUMNS = [*NAMES, "mean", "low", "high", "runs", "paper"]
PAPER_METRICS = ("accuracy", "precision", "recall", "f1")
OTHER_ROWS = ("against", "where_wrong")


@cache
def papers() -> dict[str, Any]:
    """The papers' own figures and claims, from ``paper.toml``."""
    return tomllib.loads((PACKAGE / "results" / "paper.toml").read_text(encoding="utf-8"))


def paper_figure(experiment: str, dataset: str, model: str, variant: str, metric: str) -> float:
    """The figure that a paper prints for a cell, or NaN."""
    table = papers()["figures"].get(experiment, {}).get(dataset, {})
    values = table.get(f"{model}/{variant}" if variant else model, [])
    return dict(zip(table.get("metrics", []), values, strict=False)).get(metric, np.nan)


def as_published(dataset: str, protocol: str = "clean", model: str = "ansp") -> Spec:
    """A model with the settings of the paper's Table 3, and all its 30 epochs.

    Every search starts from it.
    """
    return Spec(dataset, protocol, model).but(
        patience=None, **papers()["settings"].get(dataset, {})
    )


def as_figures(experiment: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Give measured figures the columns of ``ansp results``, the paper's figure among them."""
    figures = frame.assign(experiment=experiment)
    figures = figures.reindex(columns=[*COLUMNS, *(name for name in frame if name not in COLUMNS)])
    figures[NAMES] = figures[NAMES].astype(object).fillna("").astype(str)
    figures["runs"] = figures["runs"].fillna(1).astype(int)
    cells = figures[NAMES].drop(columns="protocol").itertuples(index=False)
    return figures.assign(paper=[paper_figure(*cell) for cell in cells])


@dataclass(frozen=True)
class Row:
    """A row of a table: one specification's runs, a record for each seed."""

    variant: str
    records: Sequence[Record]
    metrics: Sequence[str] = PAPER_METRICS
    against: "Row | None" = None  #: if given, the figures are this row's gains over that one
    where_wrong: "Row | None" = None  #: if given, only the test items that it gets wrong count

    def __post_init__(self) -> None:
        for other in filter(None, (self.against, self.where_wrong)):
            check_pairing(self.records, other.records)

    @property
    def name(self) -> str:
        """What another row's metric calls this one."""
        return self.variant or self.records[0].spec.model

    @property
    def names(self) -> dict[str, str]:
        """The data set, protocol, model and variant."""
        spec = self.records[0].spec
        return {n: getattr(spec, n) for n in NAMES[1:4]} | {"variant": self.variant}

    @cached_property
    def draws(self) -> dict[str, np.ndarray]:
        """See :func:`ansp_lib.metrics.bootstrap`."""
        if not self.where_wrong:
            return bootstrap(self.records)
        missed = (r.test.gold != r.test.predicted for r in self.where_wrong.records)
        pairs = zip(self.records, missed, strict=True)
        return bootstrap([replace(record, test=record.test.where(mask)) for record, mask in pairs])

    def figures(self) -> Iterable[dict[str, Any]]:
        """One for each of the row's metrics that its runs have."""
        for metric in (name for name in self.metrics if name in self.draws):
            draws, extra = self.draws[metric], {"metric": metric, "runs": len(self.records)}
            if other := self.against:
                draws = draws - other.draws[metric]
                extra["metric"] = f"{metric}_over_{other.name}"
            if other := self.where_wrong:
                extra["metric"] = f"{extra['metric']}_where_{other.name}_errs"
            yield self.names | extra | interval(draws)

    def to_json(self) -> dict[str, Any]:
        """The row as a page's record lists it."""
        keys = [record.key for record in self.records]
        others = {name: (row := getattr(self, name)) and row.to_json() for name in OTHER_ROWS}
        return {"variant": self.variant, "runs": keys, "metrics": self.metrics} | others

    @classmethod
    def from_json(cls, stored: dict[str, Any], store: Store) -> "Row":
        """The inverse of :meth:`to_json`."""
        others = [(row := stored.get(name)) and cls.from_json(row, store) for name in OTHER_ROWS]
        records = [store.record(key) for key in stored["runs"]]
        return cls(stored["variant"], records, stored["metrics"], *others)


def check_pairing(ours: Sequence[Record], theirs: Sequence[Record]) -> None:
    """Refuse to pair two lists of runs unless, seed by seed, they scored the very same rows."""
    if len(ours) != len(theirs):
        raise InputError(f"{len(ours)} runs cannot be paired with {len(theirs)}.")
    for one_run, other in zip(ours, theirs, strict=True):
        # A challenger has no test rows, and a file of predictions no validation rows.
        parts = [(one_run.valid, other.valid), (one_run.test, other.test)]
        parts = [(a, b) for a, b in parts if len(a.rows) and len(b.rows)]
        same = one_run.spec.dataset == other.spec.dataset and all(
            np.array_equal(getattr(a, column), getattr(b, column))
            for a, b in parts
            for column in ("rows", "group", "gold")
        )
        if not same:
            raise InputError(
                f"{one_run.key} cannot be paired with {other.key}: they scored different rows. "
                "Both need the same copy of one data set, and the same protocol and seed."
            )


def figures_of(experiment: str, rows: Iterable[Row]) -> pd.DataFrame:
    """The rows' figures, one a line."""
    return as_figures(experiment, pd.DataFrame([f for row in rows for f in row.figures()]))


def select(figures: pd.DataFrame, **where: Any) -> pd.DataFrame:
    """The lines with the given values; a list or tuple allows any of its values."""
    for column, wanted in where.items():
        allowed = wanted if isinstance(wanted, list | tuple) else [wanted]
        figures = figures[figures[column].isin(allowed)]
    return figures


def one(figures: pd.DataFrame, **where: Any) -> pd.Series:
    """The single line with the given values."""
    if len(found := select(figures, **where)) != 1:
        raise LookupError(f"{len(found)} figures match {where}")
    return found.iloc[0]


def stored_rows(store: Store, page: str) -> list[Row]:
    """The rows that a page reported; none if it has not been run."""
    if f"pages/{page}" not in store:
        return []
    return [Row.from_json(row, store) for row in store.read(f"pages/{page}")["rows"]]


def stored_figures(store: Store, pages: Sequence[str] = ()) -> pd.DataFrame:
    """Every figure of these pages, or of all, computed from the records."""
    frames = []
    for page in (name for name in store.pages() if name in pages or not pages):
        frames.append(figures_of(page, stored_rows(store, page)))
        measured = store.read(f"pages/{page}")["measured"]
        frames += [as_figures(page, store.analysis(name)) for name in measured]
    filled = [frame[COLUMNS] for frame in frames if len(frame)]
    figures = pd.concat(filled or [pd.DataFrame(columns=COLUMNS)])
    figures = figures.astype(dict.fromkeys(["mean", "low", "high", "paper"], float))
    return figures.drop_duplicates(NAMES).reset_index(drop=True)


def fresh_against_published(fresh: Store, published: Store, pages: Sequence[str]) -> pd.DataFrame:
    """Each fresh accuracy, beside the published one and its interval."""
    new, old = (select(stored_figures(s, pages), metric="accuracy") for s in (fresh, published))
    new = new[[*NAMES, "mean"]].rename(columns={"mean": "fresh"})
    old = old[[*NAMES, "mean", "low", "high"]].rename(columns={"mean": "published"})
    return new.merge(old, on=NAMES, how="left").drop(columns="metric")
