"""PHEME (Zubiaga et al. 2016): source tweets from five news events, rumours or not."""

import re
from pathlib import Path
from xml.sax.saxutils import unescape

import pandas as pd

from ansp_lib.data.reading import members, table

TWEETS = r"\w[\w-]*/(non-)?rumours/\d+/source-tweets?/\d+\.json"
MASKED = re.compile(r"(?P<URL>https?://\S+)|(?<!\w)(?:(?P<USER>@\w+)|(?P<HASHTAG>#\w+))")


def mask(text: str) -> str:
    """Write links, users and hashtags as PAN does: ``#URL#``, ``#USER#`` and ``#HASHTAG#``."""
    return MASKED.sub(lambda match: f"#{match.lastgroup}#", text)


def read(path: Path) -> pd.DataFrame:
    """One row a source tweet, by event, label and tweet id. Reactions are not read."""
    rows = []
    for file in {tuple(file.parts[-5:]): file for file in members(path, TWEETS)}.values():
        event, labels = file.parts[-5:-3]
        with file.json() as tweet:
            text = mask(unescape(tweet["text"])).strip()
        rows.append({"text": text, "label": labels.removesuffix("s"), "event": event})
    return table(rows, path)
