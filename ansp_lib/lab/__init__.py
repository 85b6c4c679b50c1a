"""A page's way to its records: read them if they exist, and otherwise train."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import pandas as pd

from ansp_lib import data, models
from ansp_lib.core.errors import InputError
from ansp_lib.core.fingerprint import fingerprint
from ansp_lib.lab import analyses, identity
from ansp_lib.lab.custom import Custom
from ansp_lib.lab.profiles import PROFILES, store_of
from ansp_lib.lab.runs import sweep
from ansp_lib.lab.search import SWEEP_PATIENCE, Trials, narrowest, search, side_by_side, winner
from ansp_lib.records import Record, Store
from ansp_lib.results import PAPER_METRICS, Row, as_figures, claims, figures_of
from ansp_lib.results.published import keys_of
from ansp_lib.spec import Settings, Spec


class Lab:
    """One page's experiments under one profile. ``jobs=0`` fills the cores or the GPUs.

    ``settings`` replace those of every specification, once: to vary one of them, start from what
    :meth:`tune` or :meth:`published` returns. ``seeds`` is how many seeds each row gets.
    """

    def __init__(
        self,
        name: str,
        profile: str = "published",
        device: str = "auto",
        jobs: int = 0,
        settings: dict[str, Any] | None = None,
        seeds: int | None = None,
    ):
        self.name, self.profile, self.device, self.jobs = name, profile, device, jobs
        self.store, self.custom = store_of(profile), Custom.of(settings, seeds)
        if self.custom and profile == "published":
            raise InputError(
                f"The published profile trains nothing: to run with {self.custom}, set profile to "
                "sample, quick or full."
            )
        self.limits = PROFILES[profile]
        if "epochs" in self.custom.settings:
            self.limits = replace(self.limits, epochs=None)
        self.seeds, self.sweep_seeds = seeds or self.limits.seeds, seeds or self.limits.sweep_seeds
        self.sample = self.limits.sample
        self.rows: list[Row] = []
        self.measured: list[str] = []
        self.seconds: dict[str, float] = {}  #: of each record that the page has used
        self._published: dict[str, Record] = {}

    def adapt(self, spec: Spec) -> Spec:
        """The specification as this lab runs it."""
        return self._adapt([spec])[0]

    def run(self, specs: Iterable[Spec]) -> list[Record]:
        """The record of each specification, training side by side those that have none yet."""
        specs = self._adapt(specs)
        if missing := [s for s in dict.fromkeys(specs) if f"runs/{s.key}" not in self._store(s)]:
            for spec in missing:
                self._require_training(self._store(spec), spec.key)
            sweep(missing, self._store(missing[0]), self.device, self.jobs)
        records = [self._record(spec) for spec in specs]
        self._note({f"runs/{record.key}": record.seconds for record in records})
        return records

    def published(
        self, dataset: str, protocol: str = "clean", model: str = "ansp", variant: str = ""
    ) -> Spec:
        """One of the book's rows, with the settings that the book chose for it."""
        data.protocol_of(dataset, protocol)
        store = store_of("published")
        keys = keys_of(store, dataset, protocol, f"{model}/{variant}".rstrip("/"))
        return self.custom.apply(store.record(keys[0]).spec.but(variant=variant))

    def candidates(self, spec: Spec) -> list[Settings]:
        """The settings in the model's grid."""
        return self._vary(spec, models.find(spec.dataset, spec.model).grid)

    def rounds(self, specs: Sequence[Spec]) -> list[list[Trials]]:
        """For each specification, the rounds of its search: each candidate, and its one run."""
        searches = [
            search(self.custom.apply(spec), models.find(spec.dataset, spec.model), self._vary)
            for spec in specs
        ]
        return side_by_side(searches, self._grouped)

    def search(self, specs: Sequence[Spec]) -> list[list[Record]]:
        """For each specification, every run of its search."""
        return [[run for trials in own for run in trials.values()] for own in self.rounds(specs)]

    def tune(self, specs: Sequence[Spec], narrow: bool = False) -> list[Spec]:
        """Each specification with the settings that validation prefers.

        Where the seeds or folds differ in their validation rows, each chooses within the grid.
        ``narrow`` allows only the smallest hidden size, which keeps a long sweep affordable.
        """
        specs = [self.custom.apply(spec) for spec in specs]
        fixed = [s for s in specs if data.protocol_of(s.dataset, s.protocol).fixed_validation]
        searches = dict(zip(fixed, self.rounds(fixed), strict=True))

        def tuned(spec: Spec) -> Spec:
            if spec in searches:
                return spec.but(settings=winner(searches[spec], narrow))
            candidates = self.candidates(spec)
            allowed = narrowest(candidates) if narrow else candidates
            has_search = len(models.find(spec.dataset, spec.model).grid) > 1
            return spec.but(candidates=tuple(allowed)) if has_search else spec

        return [tuned(spec) for spec in specs]

    def stop_early(self, specs: Iterable[Spec]) -> list[Spec]:
        """Each specification with the patience that a sweep has on its data set and protocol."""

        def patience(spec: Spec) -> int | None:
            usual = SWEEP_PATIENCE.get((spec.dataset, spec.protocol), Settings.patience)
            return self.custom.settings.get("patience", usual)

        return [spec.but(patience=patience(spec)) for spec in specs]

    def repeat(self, specs: Sequence[Spec], seeds: int | None = None) -> list[list[Record]]:
        """For each specification, a record for each seed: by default, its protocol's number."""

        def count(spec: Spec) -> int:
            usual = min(self.seeds, data.protocol_of(spec.dataset, spec.protocol).seeds)
            return self.custom.seeds or seeds or usual

        return self._grouped([[spec.but(seed=s) for s in range(count(spec))] for spec in specs])

    def report(
        self,
        specs: Sequence[Spec],
        seeds: int | None = None,
        metrics: Sequence[str] = PAPER_METRICS,
    ) -> pd.DataFrame:
        """Run each specification over seeds, and give its figures as ``ansp results`` does."""
        metrics = list(dict.fromkeys([*metrics, "macro_f1", "valid_accuracy"]))
        runs = zip(specs, self.repeat(specs, seeds), strict=True)
        return self._publish([Row(spec.variant, records, metrics) for spec, records in runs])

    def gains(
        self, pairs: Sequence[tuple[Spec, Spec]], seeds: int | None = None, metric: str = "accuracy"
    ) -> pd.DataFrame:
        """The paired gain of the first of each pair over the second, as ``accuracy_over_NAME``."""
        rows = self._pairs(pairs, seeds, metric)
        return self._publish([replace(ours, against=theirs) for ours, theirs in rows])

    def where_wrong(
        self, pairs: Sequence[tuple[Spec, Spec]], seeds: int | None = None
    ) -> pd.DataFrame:
        """The accuracy of the first of each pair on the test items that the second gets wrong."""
        rows = self._pairs(pairs, seeds, "accuracy")
        return self._publish([replace(ours, where_wrong=theirs) for ours, theirs in rows])

    def analysis(
        self, name: str, compute: Callable[[], pd.DataFrame], version: int = 1
    ) -> pd.DataFrame:
        """A small table that needs data or weights.

        It is computed again when ``compute`` changes, or a function, value, file or data set that
        it reads. So it is when the library changes, except that a published table then stands
        until ``version`` is raised or its page is published again.
        """
        return self.store.analysis(self._analyse(name, compute, version))

    def measure(
        self, name: str, compute: Callable[[], pd.DataFrame], version: int = 1
    ) -> pd.DataFrame:
        """An analysis that ``ansp results`` lists. It has ``dataset``, ``metric`` and ``mean``."""
        self.measured.append(key := self._analyse(name, compute, version))
        self._note({})
        return as_figures(self.name, self.store.analysis(key))

    def verdicts(self) -> Any:
        """The paper's claims about this page, judged on the rows reported so far."""
        return claims.verdicts(self.name, self.rows, list(map(self.store.analysis, self.measured)))

    def cost(self) -> Any:
        """The seconds that each of the page's records took."""
        return pd.Series(self.seconds, dtype=float)

    def _vary(self, spec: Spec, changes: Iterable[dict[str, Any]]) -> list[Settings]:
        tried = (spec.but(**change | self.custom.settings).settings for change in changes)
        return list(dict.fromkeys(tried))[: self.limits.tried]

    def _adapt(self, specs: Iterable[Spec]) -> list[Spec]:
        actual_rows = cache(identity.actual_rows)

        def adapt(spec: Spec) -> Spec:
            drawn = self.profile == "published" and not identity.is_own(spec)
            spec = self.limits.limit(self.custom.apply(spec))
            return identity.identify(spec, identity.published_rows if drawn else actual_rows)

        return [adapt(spec) for spec in specs]

    def _store(self, spec: Spec) -> Store:
        """Beside the published rows, a reader's own model or data set trains as under ``full``."""
        own = self.profile == "published" and identity.is_own(spec)
        return store_of("full") if own else self.store

    def _record(self, spec: Spec) -> Record:
        record = self._published.get(spec.key) or self._store(spec).record(spec.key)
        if record.spec != spec:
            path = self._store(spec).path(f"runs/{spec.key}")
            raise InputError(f"{path} was made with other settings: remove it to train afresh.")
        if self.profile == "published":
            self._published[spec.key] = record
        return record

    def _grouped(self, groups: list[list[Spec]]) -> list[list[Record]]:
        records = iter(self.run(spec for group in groups for spec in group))
        return [[next(records) for _ in group] for group in groups]

    def _pairs(
        self, pairs: Sequence[tuple[Spec, Spec]], seeds: int | None, metric: str
    ) -> list[tuple[Row, Row]]:
        if any((a.dataset, a.protocol) != (b.dataset, b.protocol) for a, b in pairs):
            raise InputError("A pair needs the same data set and protocol on both sides.")
        runs = iter(self.repeat([spec for pair in pairs for spec in pair], seeds))
        return [
            (Row(a.variant, next(runs), [metric]), Row(b.variant, next(runs))) for a, b in pairs
        ]

    def _analyse(self, name: str, compute: Callable[[], pd.DataFrame], version: int) -> str:
        def substitute(value: Any) -> Any:
            if isinstance(value, Spec):
                return [self.adapt(value).key, value.variant]
            if isinstance(value, Lab):
                return str(value.custom)
            return value.key if isinstance(value, Record) else value

        key = f"{self.name}-{name}-{version}-{fingerprint(compute, substitute)}"
        drawn = self.profile == "published" and f"analyses/{key}" in self.store
        if not drawn and not analyses.is_current(self.store, key):
            self._require_training(self.store, key)
            analyses.make(self.store, key, compute)
        self._note({f"analyses/{key}": self.store.read(f"analyses/{key}")["seconds"]})
        return key

    def _require_training(self, store: Store, key: str) -> None:
        if store == store_of("published"):
            raise InputError(f"{key} is not published: set profile to quick or full to train it.")

    def _publish(self, rows: list[Row]) -> pd.DataFrame:
        self.rows += rows
        self._note({})
        return figures_of(self.name, rows)

    def _note(self, used: dict[str, float]) -> None:
        """Keep the page's own record up to date: its rows, and every record that it rests on."""
        self.seconds |= used
        if self.profile != "published":
            rows = [row.to_json() for row in self.rows]
            content = {"rows": rows, "measured": self.measured, "uses": self.seconds}
            # A reader's variation never takes the place of the page's own experiment.
            suffix = f"-custom-{fingerprint(str(self.custom))[:6]}" if self.custom else ""
            self.store.write(f"pages/{self.name}{suffix}", content)
