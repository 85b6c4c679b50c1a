"""CUDA graphs: a step is recorded once for each shape of batch, and replayed without Python."""

from collections.abc import Callable

import torch
from torch import Tensor

Step = Callable[[Tensor, int], None]


def graphed(step: Step, device: str = "cuda") -> Step:
    """The same steps in the same order. A shape's first step runs eagerly, as its warm-up.

    The graphs share one pool of memory, so each replay overwrites what the others allocated.
    Whatever must outlast a step, such as the optimiser's state, is made by the warm-up.
    """
    warm: set[tuple[int, int]] = set()
    graphs: dict[tuple[int, int], tuple[torch.cuda.CUDAGraph, Tensor]] = {}
    side, pool = torch.cuda.Stream(device), torch.cuda.graph_pool_handle()

    def warm_up(rows: Tensor, length: int) -> None:
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            step(rows, length)
        torch.cuda.current_stream().wait_stream(side)

    def record(rows: Tensor, length: int) -> tuple[torch.cuda.CUDAGraph, Tensor]:
        graph, slot = torch.cuda.CUDAGraph(), rows.clone()
        with torch.cuda.graph(graph, pool, side):
            step(slot, length)
        return graph, slot

    def run(rows: Tensor, length: int) -> None:
        shape = (len(rows), length)
        with torch.cuda.device(device):
            if shape not in warm:
                warm.add(shape)
                warm_up(rows, length)
                return
            if shape not in graphs:
                graphs[shape] = record(rows, length)
            graph, slot = graphs[shape]
            slot.copy_(rows)
            graph.replay()

    return run
