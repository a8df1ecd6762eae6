"""What an audit or a simulation has to say about a game."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import pandas as pd

from balance.display import summary_html
from balance.formatting import counted, listing

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")

_REPEATS_SHOWN = 3


class Finding(NamedTuple):
    """One problem. `code` is stable, and `message` says what is wrong and how to mend it."""

    severity: Severity
    code: str
    subject: str
    message: str
    file: str = ""


class FindingsTable(pd.DataFrame):
    """An ordinary DataFrame of findings that shows grouped, with whole messages, in a notebook."""

    def _repr_html_(self) -> str:
        if not set(Finding._fields) <= set(self.columns):
            return super()._repr_html_()
        table = grouped(self)[["severity", "code", "message"]]
        return summary_html("Findings", tally(self), tables={"": table})


def findings_table(findings: Iterable[Finding]) -> pd.DataFrame:
    """The findings, gravest first and otherwise in the order given."""
    ordered = sorted(dict.fromkeys(findings), key=lambda found: SEVERITIES.index(found.severity))
    return FindingsTable(ordered, columns=list(Finding._fields))


def serious(findings: pd.DataFrame) -> pd.DataFrame:
    """The errors and warnings."""
    return findings[findings["severity"] != "info"]


def grouped(findings: pd.DataFrame) -> pd.DataFrame:
    """For readers: a code that repeats shows its first findings, then one row for the rest."""
    rows: list[Finding] = []
    for (severity, code), group in findings.groupby(["severity", "code"], sort=False):
        same = [Finding(*row) for row in group[list(Finding._fields)].itertuples(index=False)]
        if len(same) > _REPEATS_SHOWN + 1:
            subjects = [finding.subject for finding in same[_REPEATS_SHOWN:]]
            message = f"Likewise for {len(subjects):,} others: {listing(subjects, 10)}."
            same[_REPEATS_SHOWN:] = [Finding(severity, code, listing(subjects, 3), message)]
        rows += same
    return pd.DataFrame(rows, columns=list(Finding._fields))


def tally(findings: pd.DataFrame) -> str:
    """'1 error and 3 warnings', or 'no findings'."""
    counts = findings["severity"].value_counts()
    nouns = {"error": "error", "warning": "warning", "info": "note"}
    parts = [counted(counts[level], nouns[level]) for level in SEVERITIES if level in counts]
    return listing(parts) or "no findings"
