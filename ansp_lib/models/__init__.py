"""Every model by name. The code behind a name is imported only when it is to be trained."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Model:
    """A model's entry in the registry."""

    title: str
    #: ``module:function`` under ``ansp_lib``. It takes a run's jobs and returns a fit for each.
    function: str
    #: The changes to the default settings that a search tries on validation.
    grid: tuple[dict[str, Any], ...] = ({},)
    #: Part of each record's key. Raise it whenever the model's numerics change.
    version: int = 1
    #: If false, the model is given no test rows, and its record has none.
    tested: bool = True


LINEAR_GRID = tuple({"c": c} for c in (0.1, 1.0, 10.0))
NETWORK_GRID = (
    {"hidden": 32, "rate": 0.003},
    {"hidden": 32, "rate": 0.01},
    {"hidden": 100, "rate": 0.001},
)
LEAF_GRID = tuple({"leaf": leaf} for leaf in (1, 5, 20))
MARGIN_GRID = tuple({"c": c} for c in (0.01, 0.1, 1.0))
KERNEL_GRID = tuple({"c": c, "user_weight": w} for w in (0.0, 0.1) for c in (1.0, 10.0))

MODELS = {
    "majority": Model("Majority class", "models.classical:majority"),
    "history-rule": Model("Largest history count", "models.classical:history_rule"),
    "history": Model("History counts alone", "models.classical:history", LINEAR_GRID),
    "lr": Model("LR", "models.classical:logistic", LINEAR_GRID),
    "svm": Model("SVM", "models.classical:svm", tuple({"c": c} for c in (0.01, 0.1, 1.0))),
    "cnn": Model("CNN", "models.neural:network", NETWORK_GRID),
    "lstm": Model("LSTM", "models.neural:network", NETWORK_GRID),
    "bilstm": Model("BiLSTM", "models.neural:network", NETWORK_GRID),
    "hybrid-cnn": Model("Hybrid-CNN", "models.neural:network", NETWORK_GRID),
    "multi-attention": Model("Multi-Attention", "models.neural:network", NETWORK_GRID),
    "bilstm-meta": Model("BiLSTM on ANSP's inputs", "models.neural:network", NETWORK_GRID),
    "ansp": Model("ANSP", "models.neural:network", NETWORK_GRID),
    "best": Model("Our best", "models.best:best"),
    # Table 7's baselines, for Twitter16 alone
    "dtr": Model("DTR", "models.propagation:dtr", LEAF_GRID),
    "svm-ts": Model("SVM-TS", "models.propagation:svm_ts", MARGIN_GRID),
    "rfc": Model("RFC", "models.propagation:rfc", LEAF_GRID[:2]),
    "gru": Model("GRU", "models.propagation:gru"),
    "bow": Model("BOW", "models.propagation:bow", MARGIN_GRID),
    "ptk": Model("PTK", "models.propagation:tree_kernel", KERNEL_GRID),
    "cptk": Model("cPTK", "models.propagation:tree_kernel", KERNEL_GRID),
}

#: Attempts to improve on ``best``.
CHALLENGERS = {
    "ordinal": Model("Ordinal targets", "models.challengers:ordinal", tested=False),
    "characters": Model("Character n-grams", "models.challengers:characters", tested=False),
    "boosting": Model("Boosted trees", "models.challengers:boosting", tested=False),
    "kernel": Model("RBF kernel", "models.challengers:kernel", tested=False),
    "larger-encoder": Model("A larger encoder", "models.challengers:larger_encoder", tested=False),
    "fine-tuned": Model("A fine-tuned encoder", "models.fine_tuned:fine_tuned", tested=False),
}

PAN_TRAINING = {"dimensions": 100, "batch_size": 16, "epochs": 12}
PAN_RNN_GRID = (
    PAN_TRAINING | {"hidden": 16, "rate": 0.01, "keep": 0.8},
    PAN_TRAINING | {"hidden": 32, "rate": 0.003, "keep": 0.5},
    PAN_TRAINING | {"hidden": 16, "rate": 0.01, "keep": 0.5, "layers": 2, "weight_decay": 0.001},
)
PAN_CNN_GRID = (
    PAN_TRAINING | {"max_words": 50, "hidden": 32, "rate": 0.003, "keep": 0.8},
    PAN_TRAINING | {"max_words": 200, "hidden": 64, "rate": 0.003, "keep": 0.5},
    PAN_TRAINING | {"max_words": 100, "hidden": 32, "rate": 0.01, "weight_decay": 0.01},
)

#: PAN's models. They share some names with those above, and read authors instead of texts.
PAN_MODELS = {
    "majority": MODELS["majority"],
    "svm": Model("N-gram SVM", "pan.experiments:searched", LINEAR_GRID),
    "cnn": Model("CNN", "pan.experiments:searched", PAN_CNN_GRID),
    "rnn": Model("RNN", "pan.experiments:searched", PAN_RNN_GRID),
    "best": Model("Our best", "pan.experiments:fixed_average"),
}


def models_for(dataset: str) -> dict[str, Model]:
    """The models that can run on a data set."""
    return PAN_MODELS if dataset.startswith("pan-") else MODELS | CHALLENGERS


def title_of(dataset: str, model: str) -> str:
    """A model's name in tables and figures."""
    entry = models_for(dataset).get(model)
    return entry.title if entry else model
