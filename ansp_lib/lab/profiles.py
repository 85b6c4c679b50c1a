"""How much a page trains, and where its records go."""

from dataclasses import dataclass, replace

from ansp_lib.core.errors import check_choice
from ansp_lib.core.files import PROJECT, runs_folder
from ansp_lib.records import Store
from ansp_lib.spec import Spec


@dataclass(frozen=True)
class Profile:
    """How much a profile trains."""

    seeds: int  #: for a table, unless the protocol has fewer
    sweep_seeds: int  #: for a sweep
    tried: int | None = None  #: how many candidates a search tries
    epochs: int | None = None
    notice: str = ""
    sample: bool = False  #: whether it reads generated data

    def limit(self, spec: Spec) -> Spec:
        """The specification, cut down to this profile."""
        spec = replace(spec, sample=self.sample, candidates=spec.candidates[: self.tried])
        if self.epochs:
            spec = spec.but(epochs=min(spec.settings.epochs, self.epochs))
            if (spec.settings.patience or 0) >= spec.settings.epochs:  # so it stops nothing
                spec = spec.but(patience=None)
        if self.sample and spec.settings.vectors == "spacy":
            spec = spec.but(vectors="train")
        return spec


PROFILES = {
    "published": Profile(5, 3),
    "sample": Profile(
        1, 1, 1, 2, "Generated sample data: these figures say nothing of the papers.", True
    ),
    "quick": Profile(1, 1, 1, 2, "A quick run: one seed, two epochs and no search."),
    "full": Profile(5, 3),
}


def store_of(profile: str) -> Store:
    """The published records, or the user's own for a profile."""
    check_choice("profile", profile, PROFILES)
    return Store(PROJECT / "results" if profile == "published" else runs_folder() / profile)
