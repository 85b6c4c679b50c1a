"""Several runs on one GPU at once, each with a thread and a CUDA stream of its own.

A step's kernels are tiny, and a card overlaps those of different streams but not of different
processes. The threads take turns: a run has the process and its random numbers to itself, except
while it replays graphs or waits for the card. So its result does not depend on its neighbours.
"""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import torch

from ansp_lib.core.threads import one_thread
from ansp_lib.train.devices import generator_of

_turn = threading.Lock()


class _Run(threading.local):
    """A thread's own state. One that :func:`side_by_side` did not start takes no turns."""

    generator: torch.Generator | None = None
    gpu_state: torch.Generator
    cpu_state: torch.Tensor
    has_turn = False


_run = _Run()


def give_way() -> None:
    """Let another run have its turn. Draw no random number until :func:`take_turn`."""
    if _run.has_turn:
        _run.cpu_state, _run.has_turn = torch.get_rng_state(), False
        _turn.release()


def take_turn() -> None:
    """Wait for this run's turn, and put its random numbers back."""
    if _run.generator and not _run.has_turn:
        _turn.acquire()
        _run.has_turn = True
        torch.set_rng_state(_run.cpu_state)
        _run.generator.graphsafe_set_state(_run.gpu_state)


def wait_for_gpu(device: str) -> None:
    """Sleep until this run's stream is done, while the others go on."""
    give_way()
    done = torch.cuda.Event(blocking=True)
    done.record(torch.cuda.current_stream(device))
    done.synchronize()
    take_turn()


@cache
def _threads(device: str, count: int) -> ThreadPoolExecutor:
    """They last, since cuBLAS keeps a workspace for every thread and stream that it has met."""
    generator = generator_of(device)

    def start() -> None:
        with _turn:
            torch.cuda.set_stream(torch.cuda.Stream(device))
            _run.generator, _run.gpu_state = generator, generator.clone_state()
            _run.cpu_state = torch.get_rng_state()

    return ThreadPoolExecutor(count, initializer=start)


def side_by_side(tasks: Iterable[Callable[[], object]], device: str, count: int) -> None:
    """Do the tasks, ``count`` at a time. The caller's random numbers stay as they were."""
    generator = generator_of(device)
    gpu_state = generator.graphsafe_get_state()

    def do(task: Callable[[], object]) -> None:
        take_turn()
        try:
            task()
        finally:
            give_way()

    with one_thread(), torch.random.fork_rng([]):
        try:
            list(_threads(device, count).map(do, tasks))
        finally:
            with _turn:
                generator.graphsafe_set_state(gpu_state)
