"""What a GPU would notice, and what a CUDA graph would do, found out on a CPU."""

from contextlib import contextmanager, nullcontext
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only


def tensors_in(*values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def host_traffic(work):
    """The calls in ``work``, on ``meta`` tensors, that use the host or would wait for a GPU."""
    found = []

    class Methods(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            if function.__name__ in ("tensor", "as_tensor", "new_tensor"):
                found.append(function.__name__)
            return function(*args, **kwargs or {})

    class Operators(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            result = operator(*args, **kwargs or {})
            on_host = any(tensor.is_cpu for tensor in tensors_in(args, kwargs, result))
            is_put = str(operator).startswith("aten.index_put")
            if on_host or (is_put and any(i.dtype == torch.bool for i in tensors_in(args[1]))):
                found.append(str(operator))
            return result

    with Methods(), Operators():
        try:
            work()
        except RuntimeError as error:  # a meta tensor has no values to wait for
            found.append(str(error))
    return found


class Graph(TorchDispatchMode):
    """As in CUDA, recording changes nothing, and a replay runs no Python of the step's own.

    It repeats the same operators, with the same constants, on the same memory.
    """

    def __init__(self):
        super().__init__()
        self.calls, self.overwritten, self.replays = [], [], 0

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        kwargs, schema = kwargs or {}, operator._schema
        given = dict(zip((each.name for each in schema.arguments), args, strict=False)) | kwargs
        computes = not operator.is_view and torch.Tag.inplace_view not in operator.tags
        for each in schema.arguments:
            if computes and each.alias_info and each.alias_info.is_write:
                self.overwritten += [(t.data, t.clone()) for t in tensors_in(given.get(each.name))]
        result = operator(*args, **kwargs)
        if computes and operator.namespace == "aten":
            memory = tree_map_only(torch.Tensor, lambda t: t.data, (args, kwargs, result))
            self.calls.append((operator, *memory, torch.is_grad_enabled()))
        return result

    def undo(self):
        for tensor, earlier in reversed(self.overwritten):
            tensor.copy_(earlier)

    def replay(self):
        self.replays += 1
        for operator, args, kwargs, result, grad_enabled in self.calls:
            with torch.set_grad_enabled(grad_enabled):
                fresh = operator(*args, **kwargs)
            for place, value in zip(tensors_in(result), tensors_in(fresh), strict=True):
                if place.data_ptr() != value.data_ptr():
                    place.copy_(value)


@contextmanager
def cuda_graphs():
    """``torch.cuda``'s graphs and streams on a CPU. Yields each graph with its pool and stream."""
    recorded = []

    @contextmanager
    def record(graph, pool=None, stream=None):
        recorded.append((graph, pool, stream))
        with torch.random.fork_rng([]), graph:
            yield
        graph.undo()

    with mock.patch.multiple(
        torch.cuda,
        CUDAGraph=Graph,
        graph=record,
        graph_pool_handle=object,
        Stream=lambda device: mock.Mock(),
        current_stream=mock.Mock(),
        stream=nullcontext,
        device=nullcontext,
    ):
        yield recorded
