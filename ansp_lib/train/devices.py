"""Which device runs the networks, in which precision, and from which random numbers."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ansp_lib.core.errors import InputError


def _fault(index: int) -> str:
    """Why a GPU cannot run a kernel, or "". PyTorch also lists cards that it has no code for."""
    try:
        (torch.ones(1, device=f"cuda:{index}") + 1).item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        return f"PyTorch {torch.__version__} cannot run on GPU {index} ({cause})"
    return ""


def _index(device: str) -> int:
    index = torch.device(device).index
    if index is None and torch.cuda.is_initialized():
        return torch.cuda.current_device()
    return index or 0


def working_gpus() -> Iterator[str]:
    """Each GPU that runs a small kernel."""
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    return (f"cuda:{index}" for index in range(count) if not _fault(index))


def choose_device(device: str = "auto") -> str:
    """Check "cpu", "cuda" or "cuda:N"; "auto" is a GPU where there is one that works."""
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9]\d?))?", device):
        raise InputError(f"Unknown device {device!r}: choose auto, cpu, cuda or cuda:N.")
    if device == "cpu" or (device == "auto" and not torch.cuda.is_available()):
        return "cpu"
    if device == "auto":
        if not (fault := _fault(_index("cuda"))):
            return "cuda"
        other = next(working_gpus(), "cpu")
        warnings.warn(f"{fault}, so the device is {other}.", stacklevel=1)
        return other
    if not torch.cuda.is_available() or _index(device) >= torch.cuda.device_count():
        raise InputError(f"PyTorch finds no GPU {device!r} here: choose cpu or auto.")
    if fault := _fault(_index(device)):
        raise InputError(f"{fault}: choose cpu, or install a build for this card and its driver.")
    return device


def uses_bfloat16(device: str) -> bool:
    """Whether training multiplies in bfloat16: on a CPU with instructions for it.

    Weights, losses and all predictions stay in float32.
    """
    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def seeded(seed: int, device: str = "cpu") -> Iterator[None]:
    """Seed the CPU's generator and the device's, and put both back as they were afterwards.

    ``torch.manual_seed`` would reset the generator of every GPU, for good.
    """
    device = choose_device(device)
    gpus = [] if device == "cpu" else [_index(device)]
    with torch.random.fork_rng(gpus, device_type="cuda"):
        torch.default_generator.manual_seed(seed)
        for index in gpus:
            torch.cuda.default_generators[index].manual_seed(seed)
        yield
