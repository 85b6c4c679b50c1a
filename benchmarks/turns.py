"""One case of ``make bench``, which trains for part of an epoch each time that it is asked.

It runs as a script, on whichever version of the project is on ``PYTHONPATH``. So it uses only what
all have: ``SPEC``, ``fresh`` and ``PlainBiLSTM`` in ``benchmarks.epochs``, and the trainer.
"""

import os
import resource
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from ansp_lib.train import Trainer
from benchmarks import epochs


def take_turns(trainer: Trainer, rows: np.ndarray, turns: int, pause: Callable[[], object]) -> None:
    """Train for ever, with a pause before each turn."""
    epoch, steps = trainer.epoch, -(-len(rows) // trainer.settings.batch_size)
    done = 0

    def paced(rows: np.ndarray, step: Any) -> dict[str, float]:
        def counted(*batch: Any) -> None:
            nonlocal done
            step(*batch)
            done += 1
            for _ in range(done * turns // steps - (done - 1) * turns // steps):
                pause()

        return epoch(rows, counted)

    trainer.epoch = paced  # type: ignore[method-assign]
    pause()  # ready
    for _ in trainer.epochs(rows):
        pass


def main(
    network: str, device: str, dataset: str, hidden: str, threads: str, runs: str, turns: str
) -> None:
    """``threads`` is 0 for all of them, ``runs`` share a GPU, and ``turns`` make an epoch."""
    if int(threads):
        torch.set_num_threads(int(threads))
    epochs.SPEC = epochs.SPEC.but(dataset=dataset, hidden=int(hidden), epochs=sys.maxsize)
    start = 0.0

    def answer() -> None:
        """Give the turn's seconds for each run, and the peak memory. A line starts the next."""
        nonlocal start
        if device != "cpu":
            torch.cuda.synchronize(device)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print((time.perf_counter() - start) / int(runs), peak, flush=True)
        if not sys.stdin.readline():
            os._exit(0)
        start = time.perf_counter()

    def train(pause: Callable[[], object]) -> None:
        trainer, model, arrays, rows = epochs.fresh(device)
        if network == "bilstm":
            plain = epochs.PlainBiLSTM(model.inputs, int(hidden))
            trainer = Trainer(plain, arrays, trainer.settings, device)
        take_turns(trainer, rows, int(turns), pause)

    if int(runs) == 1:
        return train(answer)
    from ansp_lib.train import streams

    everyone = threading.Barrier(int(runs), answer)

    def together() -> None:
        streams.give_way()
        everyone.wait()
        streams.take_turn()

    return streams.side_by_side([partial(train, together)] * int(runs), device, int(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
