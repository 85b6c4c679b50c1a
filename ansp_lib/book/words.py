"""The words that tables and plots use for the records' short names."""

from collections.abc import Sequence
from typing import Any

from ansp_lib.data import TITLES
from ansp_lib.models import title_of

PROTOCOLS = {
    "paper": "ours, paper's protocol",
    "clean": "ours, leaks closed",
    "official": "ours, official test set",
    "time": "ours, split by time",
    "wu-hooi": "ours, Wu and Hooi's split",
}
WORDS = PROTOCOLS | {
    "dataset": "data set",
    "table3": "paper's settings",
    "released": "released code",
    "f1": "F1",
    "macro_f1": "macro-F1",
    "valid_accuracy": "validation accuracy",
}


def word(name: str) -> str:
    """A data set, protocol, variant or metric in words; any other name as it is."""
    return WORDS.get(name) or TITLES.get(name, name)


def heading(words: Sequence[str]) -> str:
    """Several words as one heading. A protocol has a comma of its own, so a colon sets it off."""
    return (": " if {*words} & {*PROTOCOLS.values()} else ", ").join(filter(None, words))


def row_title(line: Any) -> str:
    """A line's model and variant, in words."""
    return heading([title_of(line["dataset"], line["model"]), word(line["variant"])])
