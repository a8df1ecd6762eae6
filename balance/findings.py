"""What an audit or a simulation has to say about a game."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

import pandas as pd

from balance.display import severity_text, summary_html
from balance.formatting import counted, listing

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")
COLUMNS = ["severity", "code", "subject", "message", "file", "problem", "reason", "fix", "changes"]

_REPEATS_SHOWN = 3
_SHORT_SUBJECT = 40


@dataclass(frozen=True)
class Finding:
    """One thing wrong. `code` is stable, and each of the three texts is in whole sentences."""

    severity: Severity
    code: str
    subject: str
    problem: str  # what is wrong, short enough for a headline
    file: str = ""
    _: KW_ONLY
    reason: str = ""
    fix: str = ""
    changes: Mapping[str, float] | None = field(default=None, hash=False)  # the fix, for `replace`

    @property
    def message(self) -> str:
        return " ".join(text for text in (self.problem, self.reason, self.fix) if text)


def unused_numbers_finding(unused: Mapping[str, str], *, is_mapped: bool) -> list[Finding]:
    """One finding for all the fields that hold numbers and were not read, each with its file.

    It is only a note where a mapping chose the fields.
    """
    if not unused:
        return []
    names = listing(map(repr, unused), 40)
    way = "Add it to the mapping" if is_mapped else "Give it a usual name, or write a mapping"
    finding = Finding(
        "info" if is_mapped else "warning",
        "unused-numbers",
        listing(unused, 3),
        f"The numbers under {names} are not used.",
        next(iter(unused.values())),
        reason="The game is played without them, so a time or an amount among them has no effect.",
        fix=f"Does one of them change what is made, used or paid? {way}.",
    )
    return [finding]


class FindingsTable(pd.DataFrame):
    """An ordinary DataFrame of findings that a notebook lays out as problems and fixes."""

    def _repr_html_(self) -> str:
        if not set(COLUMNS) <= set(self.columns):
            return super()._repr_html_()
        return summary_html("Findings", tally(self), problems=varied_first(self))


def findings_table(findings: Iterable[Finding]) -> pd.DataFrame:
    """The findings, worst first and otherwise in the order given."""
    ordered = sorted(dict.fromkeys(findings), key=lambda found: SEVERITIES.index(found.severity))
    return FindingsTable([_row(finding) for finding in ordered], columns=COLUMNS)


def _row(finding: Finding) -> tuple[object, ...]:
    return tuple(getattr(finding, column) for column in COLUMNS)


def serious(findings: pd.DataFrame) -> pd.DataFrame:
    """The errors and warnings."""
    return findings[findings["severity"] != "info"]


def grouped(findings: pd.DataFrame) -> pd.DataFrame:
    """For readers: a code that repeats shows its first findings, then one row for the rest."""
    rows: list[tuple[object, ...]] = []
    for (severity, code), group in findings.groupby(["severity", "code"], sort=False):
        same = list(group[COLUMNS].itertuples(index=False, name=None))
        if len(same) > _REPEATS_SHOWN + 1:
            others = group["subject"][_REPEATS_SHOWN:]
            subjects = others.unique()
            within = ":" if len(others) == len(subjects) else ", in"
            most = 10 if max(map(len, subjects)) <= _SHORT_SUBJECT else 2
            problem = f"The same for {len(others):,} others{within} {listing(subjects, most)}."
            same[_REPEATS_SHOWN:] = [_row(Finding(severity, code, listing(subjects, 3), problem))]
        rows += same
    return pd.DataFrame(rows, columns=COLUMNS)


def varied_first(findings: pd.DataFrame) -> pd.DataFrame:
    """All the findings, with the later repeats of a code after those of the other codes."""
    repeats = findings.groupby(["severity", "code"]).cumcount() >= _REPEATS_SHOWN
    return findings.iloc[repeats.to_numpy().argsort(kind="stable")]


def tally(findings: pd.DataFrame) -> str:
    """'1 error and 3 warnings', or 'no findings'."""
    counts = findings["severity"].value_counts()
    parts = [counted(counts[each], severity_text(each)) for each in SEVERITIES if each in counts]
    return listing(parts) or "no findings"
