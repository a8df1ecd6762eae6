"""Tables that need no mapping: with a row for each effect, or for each building or recipe."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from balance.economy.formats.assembly import Reading, Statement, assemble, passed_over
from balance.economy.formats.sheets import long, wide
from balance.errors import DataError, Faults
from balance.files.reading import head
from balance.files.tables import TABLE_SUFFIXES, WORKBOOKS, Sheet, frame_sheet, read_sheets
from balance.files.tables.delimited import glimpse
from balance.findings import Finding


def read_table_file(path: Path, encoding: str | None = None, *, expected: bool = False) -> Reading:
    """The buildings in a file. Unless they are `expected`, an unrelated table has none."""
    if (
        not expected
        and path.suffix.lower() not in WORKBOOKS
        and not holds_buildings(path, encoding)
    ):
        return Reading(findings=list(_left_out([glimpse(path, encoding)])))
    return _read(read_sheets(path, encoding), expected=expected)


def holds_buildings(path: Path, encoding: str | None = None) -> bool:
    """Whether a text table's titles are those of buildings, in any encoding that Excel saves."""
    if path.suffix.lower() not in {*TABLE_SUFFIXES} - {*WORKBOOKS}:
        return False
    encodings = [None] if head(path).isascii() else [encoding, "cp1252", "gb18030"]
    return any(_is_ours(glimpse(path, each), expected=False) for each in encodings)


def read_frame(frame: pd.DataFrame) -> Reading:
    """The buildings in a DataFrame, whose index may be one of the columns."""
    return _read([frame_sheet(frame)], expected=True)


def _read(sheets: Sequence[Sheet], *, expected: bool) -> Reading:
    ours = [sheet for sheet in sheets if _is_ours(sheet, expected=False)]
    if expected and not ours:
        ours = [sheet for sheet in sheets if _is_ours(sheet, expected=True)]
        if not ours:
            raise _no_header(min(sheets, key=lambda sheet: len(long.find_header(sheet).missing)))
    findings = list(_left_out([sheet for sheet in sheets if sheet not in ours]))
    statements: dict[Sheet, list[Statement]] = {}
    with Faults() as faults:
        for sheet in ours:
            with faults.caught():
                if long.is_long(sheet):
                    statements[sheet] = long.long_statements(sheet)
                else:
                    statements[sheet], notes = wide.wide_statements(sheet)
                    findings += notes
    _refuse_copies(statements)
    if not all(sheet.hidden for sheet in statements):
        findings += _without_hidden(statements)
    reading = assemble([statement for each in statements.values() for statement in each])
    reading.findings += findings
    return reading


def _is_ours(sheet: Sheet, *, expected: bool) -> bool:
    return long.is_long(sheet) or wide.is_wide(sheet, surely=not expected)


def _left_out(sheets: Sequence[Sheet]) -> Iterator[Finding]:
    """A note for each table that has prices or buildings, but not both."""
    for sheet in sheets:
        if wide.is_wide(sheet, surely=False):
            reason = "it has no column for a building, an input or an output"
            fix = "title its first column 'Building'"
        elif wide.names_buildings(sheet):
            reason = "none of its titles names an input, an output or a cost"
            fix = "use titles such as 'Cost (wood)', or draft a mapping with `balance init --draft`"
        else:
            continue
        yield passed_over(Path(sheet.file), reason, fix, sheet.name and f"sheet {sheet.name!r}")


def _no_header(sheet: Sheet) -> DataError:
    header = long.find_header(sheet)
    if len(header.missing) <= 2 and "operation" not in header.missing:
        return long.missing_columns(sheet, header)
    return wide.no_header(sheet)


def _refuse_copies(statements: dict[Sheet, list[Statement]]) -> None:
    """A table that was repeated to try other numbers would add to the original."""
    firsts: dict[tuple[str, ...], Statement] = {}
    with Faults() as faults:
        told: set[str] = set()
        for statement in (statement for each in statements.values() for statement in each):
            for part in statement.parts:
                for line in part.lines:
                    identity = statement.id, part.recipe or "", line.operation, line.key
                    first = firsts.setdefault(identity, statement)
                    if _block(first) != _block(statement) and statement.id not in told:
                        told.add(statement.id)
                        what = f"{statement.id} has {line.operation} {line.key}"
                        with faults.caught():
                            raise statement.record.error(
                                f"{what} in {first.record.place} too",
                                "If one table is a copy or a proposal, move it to another file.",
                            )


def _block(statement: Statement) -> object:
    """The sheet and the header that a record stands under."""
    table = statement.record.tree
    return table, table.header_of(statement.record.steps)  # type: ignore[attr-defined]


def _without_hidden(statements: dict[Sheet, list[Statement]]) -> list[Finding]:
    """Take out the hidden sheets, none of which may speak of a building that shows."""
    shown = {each.id for sheet in statements if not sheet.hidden for each in statements[sheet]}
    findings = []
    for sheet in [sheet for sheet in statements if sheet.hidden]:
        for statement in (
            statement for statement in statements.pop(sheet) if statement.id in shown
        ):
            cause = f"this sheet is hidden, and adds to {statement.id}, which is on a visible one"
            raise statement.record.error(cause, "Show the sheet, or move it to another workbook.")
        note = passed_over(Path(sheet.file), "it is hidden", "show it", f"sheet {sheet.name!r}")
        findings.append(replace(note, severity="warning"))
    return findings
