"""A model's scores beside its rivals', as a table for a terminal, for Markdown or for LaTeX."""

import re
from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from ansp_lib import data
from ansp_lib.records import Record
from ansp_lib.results import Row, figures_of, one

LATEX_MARKS = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
LATEX_MARKS |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
LATEX_MARKS |= {mark: f"\\{mark}" for mark in "&%$#_{}"} | {"[": "{[}", "*": "{*}"}


def estimate(line: pd.Series) -> str:
    """A figure and its interval. A gain has a sign."""
    form = "+.3f" if "_over_" in line["metric"] else ".3f"
    return f"{line['mean']:{form}} ({line['low']:{form}} to {line['high']:{form}})"


def side_by_side(
    figures: pd.DataFrame, records: Sequence[Record], rivals: Mapping[str, Sequence[Record]]
) -> tuple[pd.DataFrame, str]:
    """A line for the model and for each rival, and a caption. ``figures`` holds the gains."""
    spec, metrics = records[0].spec, ("accuracy", "macro_f1")

    def cells(own: pd.DataFrame, ending: str = "") -> list[str]:
        return [estimate(one(own, metric=metric + ending)) for metric in metrics]

    lines = [[spec.model, str(len(records)), *cells(figures), "", ""]]
    for name, runs in rivals.items():
        theirs, gains = figures_of("", [Row("", runs, metrics)]), cells(figures, f"_over_{name}")
        lines.append([name, str(len(runs)), *cells(theirs), *gains])
    columns = ["model", "seeds", "accuracy", "macro-F1", "accuracy gain", "macro-F1 gain"]
    caption = f"{data.find(spec.dataset).title}{', generated sample' * spec.sample}, protocol "
    caption += f"{spec.protocol}. Test scores with 95% bootstrap intervals."
    if rivals:
        caption += f" A gain is that of {spec.model} over the row, paired on the row's seeds."
    return pd.DataFrame(lines, columns=columns).iloc[:, : 6 if rivals else 4], caption


def _aligned(table: pd.DataFrame) -> list[list[str]]:
    lines = [list(table.columns), *table.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return [[cell.ljust(width) for cell, width in zip(line, widths, strict=True)] for line in lines]


def plain(table: pd.DataFrame, caption: str) -> str:
    """Aligned columns."""
    return "\n".join([*("  ".join(line).rstrip() for line in _aligned(table)), "", caption])


def markdown(table: pd.DataFrame, caption: str) -> str:
    """A pipe table, in which a name stays text."""

    def text(cell: str) -> str:
        return re.sub(r"[\\|*_`<>\[\]$&~]", r"\\\g<0>", cell)

    head, *body = _aligned(table.map(text))
    lines = [head, ["-" * len(cell) for cell in head], *body]
    return "\n".join([*(f"| {' | '.join(line)} |" for line in lines), "", text(caption)])


def latex(table: pd.DataFrame, caption: str) -> str:
    """A table that needs no package. Each interval goes beneath its figure, to fit a page."""

    def text(cell: str) -> str:
        return "".join(LATEX_MARKS.get(mark, mark) for mark in cell)

    def lines(name: str, *cells: str) -> str:
        parts = [re.sub(r"[-+]", r"$\g<0>$", cell).partition(" ") for cell in cells]
        means, spreads = [part[0] for part in parts], [part[2] for part in parts]
        small = (spread and rf"\scriptsize {spread.replace(' to', ',')}" for spread in spreads)
        return f"{' & '.join([text(name), *means])} \\\\[-2pt]\n{' & '.join(['', *small])} \\\\"

    head = " & ".join(map(text, table.columns)) + r" \\"
    body = (lines(*row) for row in table.values)
    begin = [r"\begin{table}", r"\centering\small\setlength{\tabcolsep}{3pt}"]
    begin.append(rf"\caption{{{text(caption)}}}")
    begin.append(rf"\begin{{tabular}}{{l{'c' * (table.shape[1] - 1)}}}")
    end = [r"\end{tabular}", r"\end{table}"]
    return "\n".join([*begin, r"\hline", head, r"\hline", *body, r"\hline", *end])


FORMATS: dict[str, Callable[[pd.DataFrame, str], str]] = {
    "table": plain,
    "markdown": markdown,
    "latex": latex,
}
