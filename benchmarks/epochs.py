"""Seconds for one epoch, side by side: ``make bench``. Run it on an idle machine."""

import sys
import time
from contextlib import ExitStack
from typing import Annotated

import numpy as np
import pandas as pd
import torch
import typer
from torch import Tensor, nn

from ansp_lib import data
from ansp_lib.core.errors import InputError, check_choice
from ansp_lib.core.files import PROJECT
from ansp_lib.data.job import jobs_of
from ansp_lib.lab import store_of
from ansp_lib.lab.runs import placement
from ansp_lib.models.ansp import ANSP
from ansp_lib.models.layers import Inputs
from ansp_lib.models.neural import prepare
from ansp_lib.results import as_published
from ansp_lib.train import Batch, Network, Trainer
from ansp_lib.train.devices import choose_device, seeded
from benchmarks.interleaved import Case, is_steady, rounds, version_of_project
from benchmarks.literal import literal_step
from benchmarks.machine import gigabytes, machine

#: The paper's settings with batch 64 and hidden 100.
SPEC = as_published("liar", "paper").but(pretrain=False)
PADDED = 80
LITERAL_SECONDS = 5


class PlainBiLSTM(Network):
    """The floor: ``nn.LSTM`` and a linear layer on ANSP's batches, in the same precision."""

    def __init__(self, inputs: Inputs, hidden: int):
        super().__init__()
        self.inputs, self.lstm = inputs, nn.LSTM(inputs.size, hidden, bidirectional=True)
        self.classify = nn.Linear(2 * hidden, len(inputs.task.labels))

    def forward(self, batch: Batch) -> Tensor:
        _, (final, _) = self.lstm(self.inputs(batch)[0])
        return self.classify(torch.cat(list(final), 1))


def fresh(device: str) -> tuple[Trainer, ANSP, dict[str, np.ndarray], np.ndarray]:
    """A new model in its trainer, the arrays, and the training rows."""
    job = jobs_of(SPEC, device)[0]
    with seeded(0):
        trainer, arrays = prepare(job)
    assert isinstance(trainer.model, ANSP)
    return trainer, trainer.model, arrays, job.fold.train


def literal(device: str) -> float:
    """The quickest step in a few seconds, scaled to an epoch: padded alike, all cost the same."""
    trainer, model, _, rows = fresh(device)
    size, ends = SPEC.settings.batch_size, [time.perf_counter()]
    for chosen in torch.tensor(rows, device=device).split(size)[:-1]:
        batch = trainer.batch(chosen, PADDED - len(model.inputs.task.metadata))
        batch["lengths"].clamp_(max=batch["tokens"].shape[1])
        literal_step(model, trainer.optimiser, batch, padded=PADDED).item()
        ends.append(time.perf_counter())
        if ends[-1] - ends[0] > LITERAL_SECONDS:
            break
    return float(np.diff(ends).min()) * len(rows) / size


def summary(epochs: pd.DataFrame, device: str) -> pd.DataFrame:
    """Each case's median over the rounds, and its ratio to the BiLSTM of the same round."""
    ratios = epochs.div(epochs["bilstm"], axis=0)
    columns = {"over_bilstm": ratios.median(), "lowest": ratios.min(), "highest": ratios.max()}
    table = pd.DataFrame({"device": device, "seconds_per_epoch": epochs.median().round(4)})
    return table.join(pd.DataFrame(columns).round(2)).rename_axis("case").reset_index()


def main(
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    against: Annotated[
        str, typer.Option(help="Time this git revision, or this copy of the project, as well.")
    ] = "",
    dataset: Annotated[str, typer.Option(help="liar, or weibo for longer texts.")] = "liar",
    hidden: Annotated[int, typer.Option(min=1)] = SPEC.settings.hidden,
    seconds: Annotated[float, typer.Option(help="Stop by then, even if not steady.")] = 180,
    record: Annotated[bool, typer.Option(help="Keep a record for `make publish`.")] = True,
) -> None:
    """Print CSV, and keep a record that ``make publish`` puts on the book's page on cost."""
    check_choice("data set", dataset, ("liar", "weibo"))
    device = choose_device(device)
    places, shape = placement(device), (dataset, hidden)
    with ExitStack() as stack:
        versions = {"": PROJECT}
        if against:
            versions["_before"] = stack.enter_context(version_of_project(against))
        data.load(dataset)  # fetch it once; the first case then encodes it for the others
        cases = {"bilstm": Case(PROJECT, [("bilstm", device, *shape, 0)], stack)}
        for suffix, project in versions.items():
            sweep = [("ansp", place, *shape, 1) for place in places]
            cases[f"ansp{suffix}"] = Case(project, [("ansp", device, *shape, 0)], stack)
            cases[f"ansp_sweep{suffix}"] = Case(project, sweep, stack)
        # A GPU's first epoch warms each shape up, and its second records the last of the graphs.
        epochs = rounds(cases, "bilstm", 1 if device == "cpu" else 2, seconds)
    standard = shape == (SPEC.dataset, SPEC.settings.hidden)
    table = summary(epochs, device)
    if standard and record:
        slow = round(literal(device), 1)
        table.loc[len(table)] = {"case": "literal", "device": device, "seconds_per_epoch": slow}
    print(table.to_csv(index=False), end="")
    if not is_steady(epochs, "bilstm"):
        print("The ratios are not steady: free the machine, or raise --seconds.", file=sys.stderr)
    if record:
        content = {
            "command": "make bench",
            "cases": [line.dropna().to_dict() for _, line in table.iterrows()],
            "dataset": dataset,
            "hidden": hidden,
            "against": against,
            "rounds": len(epochs),
            "steady": is_steady(epochs, "bilstm"),
            "peak_gigabytes": gigabytes(cases["ansp_sweep"].peak),
            "environment": machine(device) | {"runs_at_once": len(places)},
        }
        other = f"timings/epoch-{device.split(':')[0]}-{dataset}-{hidden}"
        store_of("full").write("benchmark" if standard and device == "cpu" else other, content)


if __name__ == "__main__":
    try:
        typer.run(main)
    except InputError as error:
        sys.exit(f"Error: {error}")
