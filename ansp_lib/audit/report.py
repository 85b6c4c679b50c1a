"""What an audit measured, and the same in plain words, worst first."""

import json
import textwrap
from dataclasses import asdict, dataclass

from ansp_lib.audit.scores import Gap, Score

#: A gain or a drop smaller than this does not matter, however sure we are of it.
SMALLEST_GAIN = 0.02
_ADVICE = {
    "row order": "Shuffle before you split, and use no position or running number as a feature.",
    "empty cells": "The classes may have been collected in different ways.",
    "numbers together": "Check that none was computed from labels, or after the label was known.",
    "near-duplicates": "Keep near-duplicates on one side of every split.",
    "groups": "Report the score on folds of whole groups.",
}
_COLUMN_ADVICE = "Leave it out if it was computed from labels or records how rows were collected."


@dataclass(frozen=True)
class Check:
    """One way to predict the label without the text."""

    kind: str
    columns: list[str]
    score: Score
    predicts_label: bool

    @property
    def name(self) -> str:
        names = ", ".join(map(repr, self.columns[:10])) + ", ..." * (len(self.columns) > 10)
        return {
            "row order": "Row order",
            "empty cells": f"The pattern of empty cells (in {names})",
            "numbers together": f"The numeric columns together ({names})",
        }.get(self.kind, f"Column {names}")


@dataclass(frozen=True)
class Sharing:
    """The rows that are near-duplicates, or that share a group, and what parting them costs."""

    kind: str
    rows: int
    groups: int
    largest: int
    predicts_label: bool
    gap: Gap | None
    splits: dict[str, dict[str, int]]

    def __str__(self) -> str:
        link = "share a group" if self.kind == "groups" else "have a near-duplicate"
        if not self.rows:
            return f"No rows {link}."
        words = (
            f"{self.rows:,} rows {link} ({self.groups:,} sets; the largest has {self.largest:,})."
        )
        if gap := self.gap:
            words += (
                f" The text scores {gap.random:.1%} on random folds and {gap.grouped:.1%} with each"
                f" set on one side (95% interval of the drop: {100 * gap.low:.1f} to"
                f" {100 * gap.high:.1f} points)."
            )
        for name, count in list(self.splits.items())[:10]:
            words += (
                f" Of {count['rows']:,} rows in split {name!r}, {count['within']:,} {link} within"
                f" it and {count['across']:,} across splits."
            )
        return words


@dataclass(frozen=True)
class Finding:
    """``size``: balanced accuracy above chance for a shortcut, or accuracy lost for a split."""

    kind: str
    columns: list[str]
    serious: bool
    size: float
    message: str


@dataclass(frozen=True)
class Report:
    """Print it for the words; ``to_json`` has the same and every figure."""

    rows: int
    unlabelled_rows: int
    classes: dict[str, int]
    majority: Score
    text: Score
    checks: list[Check]
    sharing: list[Sharing]

    @property
    def findings(self) -> list[Finding]:
        """What passed the test against random labels: the serious first, then by size."""
        found = [self._shortcut(check) for check in self.checks if check.predicts_label]
        # The forest is no news when one of its columns does as well alone.
        alone = max((one.size for one in found if one.kind == "number"), default=0)
        found = [f for f in found if f.kind != "numbers together" or f.size > alone + SMALLEST_GAIN]
        for shared in self.sharing:
            if shared.predicts_label:
                gap = shared.gap
                drop = gap.random - gap.grouped if gap else 0.0
                serious = gap is not None and gap.low > 0 and drop >= SMALLEST_GAIN
                message = f"{shared} {_ADVICE[shared.kind]}"
                found.append(Finding(shared.kind, [], serious, drop, message))
        return sorted(found, key=lambda finding: (not finding.serious, -finding.size))

    def _shortcut(self, check: Check) -> Finding:
        chance = 1 / len(self.classes)
        gain = check.score.balanced_accuracy - chance
        serious = gain >= max(self.text.balanced_accuracy - chance, 0.1) or gain >= (1 - chance) / 2
        message = (
            f"{check.name} can predict the label: {check.score.accuracy:.1%} right"
            f" ({check.score.balanced_accuracy:.1%} balanced)."
        )
        if check.score.balanced_accuracy > self.text.balanced_accuracy + SMALLEST_GAIN:
            message += " That beats the text."
        if serious:
            message += " " + _ADVICE.get(check.kind, _COLUMN_ADVICE)
        return Finding(check.kind, check.columns, serious, gain, message)

    def to_json(self) -> str:
        return json.dumps({"findings": [*map(asdict, self.findings)], **asdict(self)}, indent=2)

    def __str__(self) -> str:
        opening = f"{self.rows:,} rows in {len(self.classes)} classes"
        if self.unlabelled_rows:
            opening += f", leaving out {self.unlabelled_rows:,} with no label"
        opening += (
            f". The majority class scores {self.majority.accuracy:.1%} and the text"
            f" {self.text.accuracy:.1%}. On balanced accuracy, which weighs the classes equally,"
            f" they score {self.majority.balanced_accuracy:.1%} and"
            f" {self.text.balanced_accuracy:.1%}."
        )
        findings = [
            f"{place}. {'Serious' if finding.serious else 'Minor'}: {finding.message}"
            for place, finding in enumerate(self.findings, 1)
        ] or ["No findings: no check predicts the label clearly better than chance."]
        notes = [f"Measured: {shared}" for shared in self.sharing if not shared.predicts_label]
        table = ["accuracy  balanced  predictor (* is better than chance)"]
        lines = [("the majority class", self.majority), ("the text", self.text)]
        for check in self.checks:
            name = check.kind if check.kind in _ADVICE else f"{check.columns[0]!r} ({check.kind})"
            lines.append((name + " *" * check.predicts_label, check.score))
        table += [f"{s.accuracy:8.1%}  {s.balanced_accuracy:8.1%}  {name}" for name, s in lines]
        wrap = textwrap.TextWrapper(100, break_on_hyphens=False).fill
        parts = [[wrap(opening)], map(wrap, findings), map(wrap, notes), table]
        return "\n\n".join(filter(None, map("\n".join, parts)))
