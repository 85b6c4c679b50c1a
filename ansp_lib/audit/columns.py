"""Every way to predict a label without the text, found from a table's cells and never its names."""

import re
import warnings
from collections.abc import Iterator

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ansp_lib.audit.predictors import Predictor, from_numbers, from_text, from_values
from ansp_lib.data.cells import as_numbers

#: Twitter's own layout, and years of two digits.
_UNGUESSED_DATES = ("%a %b %d %H:%M:%S %z %Y", "%m/%d/%y", "%d/%m/%y")


def shortcuts(cells: pd.DataFrame, text: str) -> Iterator[tuple[str, list[str], Predictor]]:
    """(kind, columns read, predictor) for each check. Cells are strings, with no label column."""
    numbers = {}
    for name, column in cells.drop(columns=text).items():
        kind, values = _interpret(column)
        if kind == "number":
            numbers[name] = values
        ordered = kind != "category"
        yield kind, [name], from_text(values) if kind == "text" else from_values(values, ordered)
    if len(numbers) > 1:
        yield "numbers together", list(numbers), from_numbers(pd.DataFrame(numbers))
    yield "row order", [], from_values(range(len(cells)), ordered=True)
    blank = cells == ""
    if gappy := list(blank.columns[blank.any()]):
        yield "empty cells", gappy, from_values(blank.groupby(gappy).ngroup())


def _interpret(column: pd.Series) -> tuple[str, pd.Series]:
    """A column is numbers or dates when most of its distinct values are."""
    written = column[column != ""]
    distinct = written.drop_duplicates()
    for kind, parse in (("number", _numbers), ("date", _dates)):
        if len(distinct) and parse(distinct[:1000]).notna().mean() > 0.5:
            return kind, column.map(parse(distinct).set_axis(distinct))
    if len(distinct) <= len(written) / 2:
        return "category", column
    return "text" if distinct.str.len().median() >= 30 else "identifier", column


def _numbers(column: pd.Series) -> pd.Series:
    """Only order matters here, so 1,250 needs no ruling on its comma, nor $5 on its unit."""
    numbers = pd.Series(as_numbers(column, strict=False), column.index)
    unread = column[numbers.isna()].str.replace("[,%$£€]", "", regex=True)
    unread = unread.str.replace(re.compile(r"^[−(](.*?)\)?$|^(.*\d)-$"), r"-\1\2", regex=True)
    return numbers.fillna(pd.Series(as_numbers(unread, strict=False), unread.index))


def _dates(column: pd.Series) -> pd.Series:
    """In whichever layout reads the most cells, of those that the first few suggest."""
    with warnings.catch_warnings(action="ignore"):
        layouts = dict.fromkeys(
            guess_datetime_format(cell, dayfirst=dayfirst)
            for dayfirst in (False, True)
            for cell in column.drop_duplicates()[:10].str[:60]
        )
    readings = [
        pd.to_datetime(column, format=layout, errors="coerce", utc=True)
        for layout in [*layouts, *_UNGUESSED_DATES]
        if layout
    ]
    return max(readings, key=pd.Series.count)
