"""Where each data set and word-vector table comes from, and where it is kept."""

import importlib.util
from pathlib import Path

from ansp_lib.errors import InputError
from ansp_lib.files import data_folder

VECTOR_MODELS = {"en": "en_core_web_lg", "es": "es_core_news_md", "zh": "zh_core_web_md"}


def vector_folder(language: str) -> Path:
    """The spaCy model folder that holds ``vocab/``: in the data folder, or installed."""
    model = VECTOR_MODELS[language]
    package = importlib.util.find_spec(model)
    installed = package.submodule_search_locations or [] if package else []
    for parent in (data_folder() / "vectors", *installed):
        folder = Path(parent) / f"{model}-3.8.0"
        if (folder / "vocab" / "vectors").is_file():
            return folder
    raise InputError(f"{model} is not in {data_folder() / 'vectors'}: run `ansp data`.")
