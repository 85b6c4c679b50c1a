"""From a specification to its record, and many of those side by side."""

import platform
import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ansp_lib import __version__, data, models
from ansp_lib.core.registry import Model
from ansp_lib.core.stopwatch import stopwatch
from ansp_lib.core.threads import one_thread
from ansp_lib.data.dataset import Dataset
from ansp_lib.data.job import Job, jobs_of
from ansp_lib.models.base import Fit
from ansp_lib.records import Predictions, Record, Store
from ansp_lib.spec import Spec

#: A run leaves most of a GPU idle, so several share one.
RUNS_PER_GPU = 4


def environment(device: str) -> dict[str, str]:
    """The hardware and versions that a record was made with."""
    from importlib.metadata import version

    import torch

    from ansp_lib.train.devices import uses_bfloat16

    processor = f"{platform.machine()} {torch.backends.cpu.get_cpu_capability()}"
    return {
        "device": device.split(":")[0],
        "hardware": processor if device == "cpu" else torch.cuda.get_device_name(device),
        "precision": "bfloat16"
        if uses_bfloat16(device)
        else "float32"
        if device == "cpu"
        else "tf32",
        "python": platform.python_version(),
        "ansp_lib": __version__,
    } | {name: version(name) for name in ("torch", "numpy", "scikit-learn")}


def _pool(jobs: list[Job], fits: list[Fit], part: str) -> Predictions:
    rows = [getattr(job.fold, part) for job in jobs]
    fold = np.repeat([job.fold.number for job in jobs], list(map(len, rows)))
    pooled, first = np.concatenate(rows), jobs[0]
    probabilities = np.concatenate([getattr(fit, part) for fit in fits]).astype(float)
    if len(probabilities) != len(pooled) or not np.isfinite(probabilities).all():
        raise ArithmeticError(f"{first.spec.key} did not give a probability for each {part} row")
    group, gold = first.fold.groups[pooled], first.labels[pooled]
    return Predictions(pooled, fold, group, gold, probabilities.argmax(1), probabilities.round(3))


def fit_run(spec: Spec, model: Model, device: str = "cpu") -> Record:
    """Train a model on every fold of a run, and predict."""
    clock, jobs = stopwatch(), jobs_of(spec, device)
    if not model.tested:
        jobs = [replace(job, fold=replace(job.fold, test=job.fold.test[:0])) for job in jobs]
    fits = models.function_of(model)(jobs)
    return Record(
        spec.key,
        spec,
        list(jobs[0].task.labels),
        _pool(jobs, fits, "valid"),
        _pool(jobs, fits, "test"),
        pd.DataFrame([e | {"fold": k} for k, fit in enumerate(fits) for e in fit.epochs]),
        [fit.details for fit in fits],
        clock(),
        {},
    )


def execute(spec: Spec, device: str = "cpu") -> Record:
    """One run as the book makes it: on one thread, so that the number of cores changes nothing."""
    model, made_with = models.find(spec.dataset, spec.model), environment(device)
    models.function_of(model)  # only libraries that are loaded can be held to one thread
    with one_thread():
        return replace(fit_run(spec, model, device), environment=made_with)


def _complete(spec: Spec, dataset: Dataset, own: Model | None, store: Store, device: str) -> None:
    """A worker's task. What the reader has registered comes with it."""
    data.DATASETS[spec.dataset] = dataset
    if own:
        models.OWN[spec.model] = own
    if f"runs/{spec.key}" not in store:  # another sweep may have got there first
        store.write(f"runs/{spec.key}", execute(spec, device).to_json())


def placement(device: str = "auto", jobs: int = 0) -> list[str]:
    """The device of each run that goes at one time; ``jobs=0`` fills the cores or the GPUs."""
    import joblib

    from ansp_lib.train.devices import choose_device, working_gpus

    devices = [device := choose_device(device)]
    if device == "cuda":
        devices = list(working_gpus())
    cores = joblib.cpu_count()
    jobs = jobs or (cores if device == "cpu" else min(cores, RUNS_PER_GPU * len(devices)))
    return [devices[index % len(devices)] for index in range(jobs)]


def sweep(specs: Sequence[Spec], store: Store, device: str = "auto", jobs: int = 0) -> None:
    """Make the records that the store lacks, storing each at once so that a sweep can resume."""
    import joblib
    from tqdm import tqdm

    devices = placement(device, jobs)[: len(specs)]
    # A worker that has read a table of word vectors is replaced, to free it; nothing is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    done = joblib.Parallel(len(devices) or 1, return_as="generator_unordered", batch_size=1)(
        joblib.delayed(_complete)(
            spec,
            data.find(spec.dataset),
            models.OWN.get(spec.model),
            store,
            devices[index % len(devices)],
        )
        for index, spec in enumerate(specs)
    )
    # The kernel's own stream reaches the terminal under papermill, and stays out of the page.
    for _ in tqdm(done, "Training", len(specs), unit="run", file=sys.__stderr__, leave=False):
        pass
    if any(spec.model in models.OWN for spec in specs) and len(devices) > 1:
        # A worker would keep the reader's module as it is now, even after it is edited.
        joblib.externals.loky.get_reusable_executor(reuse=True).shutdown()
