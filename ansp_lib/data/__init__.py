"""The data sets, each read into one frame. A real data set never falls back to a sample."""

import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import pandas as pd

from ansp_lib.data import celebrities, liar, pan, pheme, samples, sources, twitter16, weibo
from ansp_lib.errors import InputError
from ansp_lib.files import data_folder

__all__ = ["READERS", "load", "sources"]

#: Each data set's folder, inside the data folder, and its reader.
READERS: dict[str, tuple[str, Callable[[Path], pd.DataFrame]]] = {
    "liar": ("liar", liar.read),
    "weibo": ("weibo", weibo.read),
    "twitter16": ("twitter16", twitter16.read),
    "pan-en": ("pan20", partial(pan.read, language="en")),
    "pan-es": ("pan20", partial(pan.read, language="es")),
    "pheme": ("pheme", pheme.read),
    "celebrities": ("pantheon", celebrities.read),
}


def load(name: str, sample: bool = False) -> pd.DataFrame:
    """A data set, or a generated sample of it. The frame is shared, so do not change it."""
    if name not in READERS:
        raise InputError(f"There is no data set {name!r}. Choose from {', '.join(READERS)}.")
    return _read(name, None if sample else data_folder())


@cache
def _read(name: str, root: Path | None) -> pd.DataFrame:
    folder, reader = READERS[name]
    if root is None:
        with tempfile.TemporaryDirectory() as scratch:
            samples.write(Path(scratch), [folder])
            return reader(Path(scratch) / folder)
    return reader(root / folder)
