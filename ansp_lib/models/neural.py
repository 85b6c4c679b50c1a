"""A job, a network and the trainer put together."""

from collections.abc import Callable

import numpy as np

from ansp_lib.core.cache import Arrays
from ansp_lib.data.job import Job
from ansp_lib.features.encode import commoner_words, coverage, encode
from ansp_lib.models.ansp import ANSP
from ansp_lib.models.ansp.released import Released
from ansp_lib.models.base import Fit, per_fold
from ansp_lib.models.baselines import networks as baselines
from ansp_lib.models.layers import Inputs
from ansp_lib.spec import Settings
from ansp_lib.train import Network, Trainer
from ansp_lib.train.devices import seeded

Build = Callable[[Inputs, Settings], Network]
DESIGNS: dict[str, Build] = {"paper": ANSP, "released": Released}
NETWORKS: dict[str, Build] = {
    "cnn": baselines.TextCNN,
    "lstm": baselines.TextLSTM,
    "bilstm": baselines.SequenceBiLSTM,
    "hybrid-cnn": baselines.HybridCNN,
    "multi-attention": baselines.MultiAttention,
    "bilstm-meta": baselines.SequenceBiLSTM,
    "ansp": lambda inputs, settings: DESIGNS[settings.design](inputs, settings),
}
TEXT_ONLY = ("cnn", "lstm", "bilstm")


def prepare(job: Job) -> tuple[Trainer, Arrays]:
    """A new network for the job, in a trainer that holds every row, and those rows as arrays.

    Call it, and train, within :func:`~ansp_lib.train.devices.seeded`.
    """
    arrays, table, metadata = encode(job)
    task = job.task.without(job.task.metadata) if job.spec.model in TEXT_ONLY else job.task
    tuned = commoner_words(arrays["tokens"][job.fold.train]) if job.settings.tune_vectors else []
    inputs = Inputs(table, task, metadata.rows, job.settings, tuned)
    model = NETWORKS[job.spec.model](inputs, job.settings)
    return Trainer(model, arrays, job.settings, job.device, job.seed), arrays


@per_fold
def network(job: Job) -> Fit:
    """Train, return to the best validation epoch, and predict."""
    with seeded(job.seed, job.device):
        trainer, arrays = prepare(job)
        epochs = trainer.fit(job.fold.train, job.fold.valid)
        valid, test = trainer.predict(job.fold.valid), trainer.predict(job.fold.test)
    best = int(np.argmax([epoch["valid_accuracy"] for epoch in epochs])) + 1
    details = {"best_epoch": best, "coverage": round(coverage(arrays), 4)}
    return Fit(valid, test, epochs, details)
