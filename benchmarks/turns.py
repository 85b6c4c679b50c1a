"""One case of ``make bench``, which trains for part of an epoch each time that it is asked.

It runs as a script, on whichever version of the project is on ``PYTHONPATH``. So it uses only what
all have: ``SPEC``, ``fresh`` and ``PlainBiLSTM`` in ``benchmarks.epochs``, and the trainer.
"""

import resource
import sys
import time
from typing import Any

import numpy as np
import torch

from ansp_lib.train import Trainer
from benchmarks import epochs


def take_turns(trainer: Trainer, rows: np.ndarray, turns: int) -> None:
    """Train for ever. Wait for a line before each turn, and answer with seconds and peak memory."""
    epoch, steps = trainer.epoch, -(-len(rows) // trainer.settings.batch_size)
    done, start = 0, 0.0

    def answer() -> None:
        nonlocal start
        if trainer.device != "cpu":
            torch.cuda.synchronize(trainer.device)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(time.perf_counter() - start, peak, flush=True)
        if not sys.stdin.readline():
            sys.exit()
        start = time.perf_counter()

    def paced(rows: np.ndarray, step: Any) -> dict[str, float]:
        def counted(*batch: Any) -> None:
            nonlocal done
            step(*batch)
            done += 1
            for _ in range(done * turns // steps - (done - 1) * turns // steps):
                answer()

        return epoch(rows, counted)

    trainer.epoch = paced  # type: ignore[method-assign]
    answer()  # ready
    for _ in trainer.epochs(rows):
        pass


def main(network: str, device: str, dataset: str, hidden: str, threads: str, turns: str) -> None:
    """``threads`` is 0 for all of them, and ``turns`` make an epoch."""
    if int(threads):
        torch.set_num_threads(int(threads))
    epochs.SPEC = epochs.SPEC.but(dataset=dataset, hidden=int(hidden), epochs=sys.maxsize)
    trainer, model, arrays, rows = epochs.fresh(device)
    if network == "bilstm":
        plain = epochs.PlainBiLSTM(model.inputs, int(hidden))
        trainer = Trainer(plain, arrays, trainer.settings, device)
    take_turns(trainer, rows, int(turns))


if __name__ == "__main__":
    main(*sys.argv[1:])
