"""CUDA graphs: a step is recorded once for each shape of batch, and replayed without Python."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from ansp_lib.train.streams import give_way, take_turn

Step = Callable[[Tensor, int], None]


@contextmanager
def graphed(step: Step, device: str = "cuda") -> Iterator[Step]:
    """The same steps in the same order. A shape's first step runs eagerly, as its warm-up.

    The graphs share one pool of memory, so each replay overwrites what the others allocated.
    Whatever must outlast a step, such as the optimiser's state, is made by the warm-up.
    """
    warm: set[tuple[int, int]] = set()
    graphs: dict[tuple[int, int], tuple[torch.cuda.CUDAGraph, Tensor]] = {}
    main, pool = torch.cuda.current_stream(device), torch.cuda.graph_pool_handle()
    # The default stream cannot record.
    side = torch.cuda.Stream(device) if main == torch.cuda.default_stream(device) else main
    free, total = torch.cuda.mem_get_info(device)
    if free < total / 2:  # Only this frees the pools of earlier graphs, and it stalls every stream.
        torch.cuda.empty_cache()

    def warm_up(rows: Tensor, length: int) -> None:
        side.wait_stream(main)
        with torch.cuda.stream(side):
            step(rows, length)
        main.wait_stream(side)

    def record(rows: Tensor, length: int) -> tuple[torch.cuda.CUDAGraph, Tensor]:
        """``torch.cuda.graph`` would first wait for the other runs' streams."""
        graph, slot = torch.cuda.CUDAGraph(), rows.clone()
        side.wait_stream(main)
        with torch.cuda.stream(side):
            graph.capture_begin(pool, capture_error_mode="thread_local")
            try:
                step(slot, length)
            finally:
                graph.capture_end()
        main.wait_stream(side)
        return graph, slot

    def run(rows: Tensor, length: int) -> None:
        shape = (len(rows), length)
        if shape not in graphs:
            take_turn()
            if shape not in warm:
                warm.add(shape)
                warm_up(rows, length)
                return
            graphs[shape] = record(rows, length)
        give_way()
        graph, slot = graphs[shape]
        slot.copy_(rows)
        graph.replay()

    try:
        yield run
    finally:
        take_turn()
        graphs.clear()  # Left to the garbage collector, one could go while another is recorded.
