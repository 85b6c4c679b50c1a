"""The PAN 2020 paper: is the author of a set of tweets a spreader of fake news?"""

from typing import Any

from ansp_lib.core.registry import LINEAR_GRID, Model

PAN_TRAINING = {"dimensions": 100, "batch_size": 16, "epochs": 20}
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

NETWORK_READS = (
    *("vectors", "dimensions", "max_words", "celebrity", "train_share"),
    *("ensemble", "thresholds"),
    *("hidden", "rate", "keep", "weight_decay", "batch_size", "epochs"),
)


def _side_data(spec: Any) -> list[str]:
    """The other data sets that a run's settings call for."""
    settings = spec.settings
    return ["celebrities"] * settings.celebrity + ["pheme"] * (settings.ensemble != "none")


#: PAN's models. They share some names with the book's others, and read authors instead of texts.
PAN_MODELS = {
    "majority": Model("Majority class", "baselines.classical:majority", reads=("train_share",)),
    "svm": Model(
        "N-gram SVM",
        "pan.experiments:searched",
        LINEAR_GRID,
        reads=("c", "train_share", "ensemble", "thresholds"),
        needs=_side_data,
    ),
    "cnn": Model(
        "CNN", "pan.experiments:searched", PAN_CNN_GRID, reads=NETWORK_READS, needs=_side_data
    ),
    "rnn": Model(
        "RNN",
        "pan.experiments:searched",
        PAN_RNN_GRID,
        reads=(*NETWORK_READS, "layers"),
        needs=_side_data,
    ),
    "best": Model(
        "Our best", "pan.experiments:fixed_average", reads=("vectors", "dimensions", "train_share")
    ),
}
