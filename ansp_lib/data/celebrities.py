"""Pantheon 1.0 (Yu et al. 2016): famous people, standing in for the PAN paper's own list."""

import csv
import re
from pathlib import Path

import pandas as pd

from ansp_lib.data.reading import member, table

FIELDS = ("name", "birthyear", "occupation", "industry", "domain")


def read(path: Path) -> pd.DataFrame:
    """One row a person. Those whose year of birth is not a plain number are dropped."""
    file = member(path, r"pantheon\.tsv")
    line, header = next(file.lines(), (1, ""))
    columns = next(csv.reader([header], delimiter="\t"))
    if missing := [field for field in FIELDS if field not in columns]:
        raise file.damaged(f"the header lacks {', '.join(missing)}", line)
    people = [fields for _, fields in file.rows(len(columns))][1:]
    rows = []
    for fields in csv.reader(map("\t".join, people), delimiter="\t"):  # Quotes are escaped here.
        person = dict(zip(columns, fields, strict=False))
        if re.fullmatch(r"-?\d+", year := person.get("birthyear", "")):
            rows.append(
                {"name": person["name"], "birth_year": int(year)}
                | {field: person.get(field, "") for field in FIELDS[2:]}
            )
    return table(rows, path, no_year_of_birth=len(people) - len(rows))
