"""A run is one frozen specification: data, protocol, model, settings and seed."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from ansp_lib.core.errors import InputError, check_choice

#: The two protocols that every data set has, and that the pages set side by side.
PROTOCOLS = ("paper", "clean")
POLICIES = ("blind", "sighted", "none")


@dataclass(frozen=True)
class Settings:
    """Everything that a model may be told. Each model reads the fields that concern it."""

    # Inputs
    vectors: str = "spacy"  #: "spacy", "train", or the path of a word2vec, GloVe or fastText file
    dimensions: int = 200
    tune_vectors: bool = False  #: whether training moves the vectors of its commoner words
    max_words: int = 80
    without: tuple[str, ...] = ()  #: metadata columns to leave out; "history" is one of them
    train_share: float = 1.0
    # Training
    hidden: int = 100
    rate: float = 0.003
    keep: float = 0.6  #: dropout, as the probability of keeping a unit
    weight_decay: float = 0.0
    batch_size: int = 64
    epochs: int = 30
    patience: int | None = 6  #: epochs without a better validation accuracy; None runs them all
    # ANSP: the weights of eq. 22, where zero switches a part off
    alpha: float = 0.5
    beta: float = 0.3
    gamma: float = 0.2
    kl_scale: float = 5.0  #: the features are multiplied by this before the KL loss's softmax
    policy: str = "blind"  #: "blind" is eq. 4, "sighted" also reads the word, "none" keeps all
    pretrain: bool = True
    keep_target: float = 0.7
    guard: float = 0.1  #: weight of the penalty that holds the keep rate near its target
    cooperative: bool = False  #: our variant: Task 1 helps the classifier instead of opposing it
    design: str = "paper"  #: or "released": that of the authors' code, with no KL loss or policy
    # Linear models
    c: float = 1.0
    # Twitter16's baselines
    leaf: int = 1  #: the fewest rows in a leaf of a decision tree
    user_weight: float = 0.0  #: the tree kernels' weight on the user term, against the text
    # PAN: the CNN has ``hidden`` filters of each width, and ``max_words`` is its k
    layers: int = 1
    celebrity: bool = False
    ensemble: str = "none"  #: the reading of eq. 3: "prose" or "formula"
    thresholds: str = "deciles"  #: those that the ensemble chooses among: "deciles" or "all"

    def __post_init__(self) -> None:
        check_choice("ensemble", self.ensemble, ("none", "prose", "formula"))
        check_choice("thresholds", self.thresholds, ("deciles", "all"))
        check_choice("policy", self.policy, POLICIES)
        check_choice("design", self.design, ("paper", "released"))
        sizes = ("dimensions", "max_words", "hidden", "batch_size", "epochs")
        for name in (*sizes, "rate", "kl_scale", "c"):
            if not getattr(self, name) > 0:
                raise InputError(f"{name} must be above zero, not {getattr(self, name)}.")
        if self.leaf < 1 or not 0 <= self.user_weight <= 1:
            raise InputError("leaf must be at least 1, and user_weight from 0 to 1.")
        for name in ("keep", "train_share", "keep_target"):
            if not 0 < getattr(self, name) <= 1:
                raise InputError(f"{name} must be above 0 and at most 1: {getattr(self, name)}.")

    def changes(self) -> dict[str, Any]:
        """The fields that differ from :data:`UNSTATED`, so that a new field changes no key."""
        return {
            name: float(value) if isinstance(unstated, float) else value
            for name, unstated in UNSTATED.items()
            if (value := getattr(self, name)) != unstated
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Settings":
        """The settings of a record or a saved model, whichever release stored them."""
        lists = {name: tuple(value) for name, value in stored.items() if isinstance(value, list)}
        values: dict[str, Any] = UNSTATED | stored | lists
        return cls(**values)


#: What a key, a record or a saved model means by leaving a setting out. Unlike a default, this
#: never changes.
UNSTATED: dict[str, Any] = asdict(Settings(kl_scale=1.0, patience=3))


@dataclass(frozen=True)
class Spec:
    """One run: every fold of one split of the data, with one seed."""

    dataset: str
    protocol: str = "clean"
    model: str = "ansp"
    settings: Settings = Settings()
    seed: int = 0
    #: If given, each fold tries all of these and keeps the best on its own validation rows.
    candidates: tuple[Settings, ...] = ()
    sample: bool = False
    #: The row's name in a table. It is no part of the run, so tables can share runs.
    variant: str = field(default="", compare=False)
    #: The model's version, and a digest of each data set and file that the run reads. A lab fills
    #: these in, so that a record is reused only for the code and the inputs that made it.
    version: int | str = 1
    inputs: tuple[str, ...] = ()
    #: Whether the reader's own settings for the page are already among ``settings``.
    customised: bool = field(default=False, compare=False)

    def but(self, **changes: Any) -> "Spec":
        """A copy with other fields or settings: ``spec.but(gamma=0, variant="+adv+ind")``."""
        own = {f.name: changes.pop(f.name) for f in fields(self) if f.name in changes}
        spec = replace(self, **own)
        return replace(
            spec,
            settings=replace(spec.settings, **changes),
            candidates=tuple(replace(candidate, **changes) for candidate in spec.candidates),
        )

    def only(self, names: Collection[str]) -> "Spec":
        """A copy in which every other setting is unstated."""
        return self.but(**{name: value for name, value in UNSTATED.items() if name not in names})

    @property
    def key(self) -> str:
        """The record's name."""
        identity = [self.settings.changes(), [c.changes() for c in self.candidates], self.sample]
        text = json.dumps([*identity, self.version, self.inputs], sort_keys=True)
        digest = hashlib.sha256(text.encode()).hexdigest()[:10]
        return f"{self.dataset}-{self.protocol}-{self.model}-{digest}-{self.seed}"

    def to_json(self) -> dict[str, Any]:
        """The specification in full, as a record holds it."""
        values = asdict(self)
        return {f.name: values[f.name] for f in fields(self) if f.compare}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Spec":
        """The inverse of :meth:`to_json`."""
        parts: dict[str, Any] = {
            "settings": Settings.from_json(stored["settings"]),
            "candidates": tuple(map(Settings.from_json, stored["candidates"])),
            "inputs": tuple(stored.get("inputs", ())),
        }
        return cls(**stored | parts)
