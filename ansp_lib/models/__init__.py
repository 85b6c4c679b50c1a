"""Every model by name. The code behind a name is imported only when it is to be trained."""

import importlib
from collections.abc import Callable
from typing import Any

from ansp_lib import data
from ansp_lib.core.errors import check_choice
from ansp_lib.core.registry import LINEAR_GRID, Model
from ansp_lib.models.pan import PAN_MODELS

SHAPES = (
    {"hidden": 32, "rate": 0.003},
    {"hidden": 32, "rate": 0.01},
    {"hidden": 100, "rate": 0.001},
)
NETWORK_GRID = tuple(shape | {"tune_vectors": tune} for tune in (False, True) for shape in SHAPES)
# The second round has as many candidates for a baseline as for ANSP.
BASELINE_REFINEMENTS = (
    *({"keep": keep} for keep in (0.35, 0.8)),
    *({"rate": rate} for rate in (0.002, 0.005)),
    *({"batch_size": size} for size in (32, 128)),
    {"hidden": 64},
)
ANSP_REFINEMENTS = (
    {"keep": 0.8},
    *({"kl_scale": scale} for scale in (1.0, 20.0)),
    {"alpha": 0.05},
    {"beta": 10.0},  # our eq. 19 is normalised, so the paper's weight may count for more than ours
    {"gamma": 0.02},
    {"alpha": 0.05, "beta": 0.02, "gamma": 0.02},
)
LEAF_GRID = tuple({"leaf": leaf} for leaf in (1, 5, 20))
MARGIN_GRID = tuple({"c": c} for c in (0.01, 0.1, 1.0))
KERNEL_GRID = tuple({"c": c, "user_weight": w} for w in (0.0, 0.1) for c in (1.0, 10.0))

# What the models read, besides ``train_share``, which the split reads for all of them.
TRAINING = ("rate", "weight_decay", "batch_size", "epochs")
LAYERS = (*TRAINING, "patience", "hidden", "keep")
WORDS = (*LAYERS, "vectors", "dimensions", "tune_vectors", "max_words")
METADATA = (*WORDS, "without")
LOSSES = ("alpha", "beta", "gamma", "kl_scale")
PARTS = (*LOSSES, "policy", "pretrain", "keep_target", "guard", "cooperative", "design")


def _network(title: str, reads: tuple[str, ...], refinements: Any = BASELINE_REFINEMENTS) -> Model:
    return Model(title, "neural:network", NETWORK_GRID, reads=reads, refinements=refinements)


def _baseline(title: str, function: str, *reads: str, grid: Any = ({},)) -> Model:
    return Model(title, f"baselines.classical:{function}", grid, reads=reads)


def _on_trees(title: str, function: str, *reads: str, grid: Any = ({},)) -> Model:
    return Model(title, f"twitter.propagation:{function}", grid, reads=reads)


def _challenger(title: str, function: str, *reads: str, **more: Any) -> Model:
    return Model(title, f"leaderboard.{function}", tested=False, reads=("without", *reads), **more)


MODELS = {
    "majority": _baseline("Majority class", "majority"),
    "history-rule": _baseline("Largest history count", "history_rule", "without"),
    "history": _baseline("History counts alone", "history", "without", "c", grid=LINEAR_GRID),
    "lr": _baseline("LR", "logistic", "c", grid=LINEAR_GRID),
    "svm": _baseline("SVM", "svm", "c", grid=MARGIN_GRID),
    "date-rule": Model("The date alone", "baselines.date_rule:date_rule", reads=()),
    "cnn": _network("CNN", WORDS),
    "lstm": _network("LSTM", WORDS),
    "bilstm": _network("BiLSTM", WORDS),
    "hybrid-cnn": _network("Hybrid-CNN", METADATA),
    "multi-attention": _network("Multi-Attention", METADATA),
    "bilstm-meta": _network("BiLSTM on ANSP's inputs", METADATA),
    "ansp": _network("ANSP", (*METADATA, *PARTS), ANSP_REFINEMENTS),
    "best": Model("Our best", "leaderboard.best:best", reads=("without",)),
    # Table 7's baselines, for data sets with propagation trees
    "dtr": _on_trees("DTR", "dtr", "leaf", grid=LEAF_GRID),
    "svm-ts": _on_trees("SVM-TS", "svm_ts", "c", grid=MARGIN_GRID),
    "rfc": _on_trees("RFC", "rfc", "leaf", grid=LEAF_GRID[:2]),
    "gru": _on_trees("GRU", "gru", *LAYERS),
    "bow": _on_trees("BOW", "bow", "c", grid=MARGIN_GRID),
    "ptk": _on_trees("PTK", "tree_kernel", "c", "user_weight", grid=KERNEL_GRID),
    "cptk": _on_trees("cPTK", "tree_kernel", "c", "user_weight", grid=KERNEL_GRID),
}

#: Attempts to improve on ``best``.
CHALLENGERS = {
    "ordinal": _challenger("Ordinal targets", "challengers:ordinal"),
    "characters": _challenger("Character n-grams", "challengers:characters"),
    "boosting": _challenger("Boosted trees", "challengers:boosting"),
    "kernel": _challenger("RBF kernel", "challengers:kernel"),
    "larger-encoder": _challenger("A larger encoder", "challengers:larger_encoder"),
    "fine-tuned": _challenger("A fine-tuned encoder", "fine_tuned:fine_tuned", *TRAINING),
    "described": _challenger("Metadata as encoded text", "challengers:described"),
    "publisher": _challenger("The publisher's history", "challengers:publisher"),
    "pooled": _challenger(
        "Training across data sets",
        "pooled:pooled",
        needs=lambda spec: ("twitter15", "twitter16", "pheme"),
    ),
}

#: The reader's own, from :func:`ansp_lib.register_model`.
OWN: dict[str, Model] = {}


def models_for(dataset: str) -> dict[str, Model]:
    """The models that can run on a data set."""
    of_authors = "tweets" in data.find(dataset).content
    return (PAN_MODELS if of_authors else MODELS | CHALLENGERS) | OWN


def find(dataset: str, model: str) -> Model:
    """A model's entry in the registry."""
    check_choice("model", model, known := models_for(dataset))
    return known[model]


def function_of(model: Model) -> Callable[..., Any]:
    """The code behind an entry."""
    if callable(model.function):
        return model.function
    module, function = model.function.split(":")
    return getattr(importlib.import_module(f".{module}", __name__), function)


def title_of(dataset: str, model: str) -> str:
    """A model's name in tables and plots."""
    known = models_for(dataset) if dataset in data.DATASETS else MODELS
    return known[model].title if model in known else model
