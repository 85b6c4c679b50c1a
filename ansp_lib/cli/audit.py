"""``ansp audit``: look for leaks in a labelled file."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def audit(
    file: Annotated[Path, typer.Argument(help="CSV, TSV, JSON Lines, Parquet or xlsx.")],
    text: Annotated[str, typer.Option(metavar="COL", help="The column of texts.")],
    label: Annotated[str, typer.Option(metavar="COL", help="The column of labels.")],
    group: Annotated[
        str | None, typer.Option(metavar="COL", help="What rows share, such as an event or author.")
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="COL", help="Each row's split, such as train or test.")
    ] = None,
    similarity: Annotated[
        float, typer.Option(min=0.3, max=1, help="The cosine over which texts are near-duplicates.")
    ] = 0.7,
    json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
) -> None:
    """Find what gives a label away: other columns, row order, gaps, near-duplicates, groups."""
    from ansp_lib.data.tables import read_table

    table = read_table(file, [name for name in (text, label, group, split) if name is not None])

    from ansp_lib.audit import audit

    report = audit(table, text, label, group, split, similarity)
    print(report.to_json() if json else report)
