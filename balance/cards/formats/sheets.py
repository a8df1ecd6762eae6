"""A game as tables with usual titles: a workbook, a folder of them, or DataFrames."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from balance.cards.formats.cells import any_present, take_row
from balance.cards.formats.contents import Contents, Shelf
from balance.cards.formats.layouts import (
    FIELD_TITLED,
    FIELDS,
    JSON_AND_YAML,
    bare_title,
    data_files,
    field_titled,
    kind_named,
    kind_of_header,
    table_names,
)
from balance.errors import DataError
from balance.files.opening import Opener
from balance.files.tables import (
    OTHER_SHEETS,
    WORKBOOKS,
    Sheet,
    SheetTable,
    frame_sheet,
    read_sheets,
    table_of,
)
from balance.files.tables.delimited import glimpse
from balance.files.tables.table import HEADER_ROWS, text
from balance.files.tables.workbook import UnreadableWorkbook
from balance.files.tree import Node, Tree, as_text, folded
from balance.formatting import listing

INDEX_HEADER = ("about the game", "value")
"""That of the sheet in which a saved workbook has the game's name and other facts."""

_NEEDED = {
    "card": ("id", "name"),
    "matter": ("id", "name", "formula"),
    "reaction": ("equation", "reactants", "products"),
}
_NOTE_SIGNS = (":", "：", "。", "，")
_FIRST_TITLES = {
    "card": "id,name,count",
    "matter": "id,formula,composition",
    "reaction": "id,reactants,products",
}


class _FoundTable(NamedTuple):
    """A table that is of a kind by its name or, failing that, by its header."""

    kind: str
    is_named: bool
    path: Path
    title: str
    open: Callable[[], Tree]


def read_tables(
    source: Path, contents: Contents, kinds: Sequence[str], encoding: str | None
) -> None:
    """Take the tables of these kinds from a file, or from the files directly in a folder."""
    tables: list[_FoundTable] = []
    unreadable: list[UnreadableWorkbook] = []
    for path in data_files(source):
        if path not in contents.files:
            try:
                tables += _tables_in(path, contents, encoding, is_source=path == source)
            except UnreadableWorkbook as error:
                unreadable.append(error)
    # What cannot be opened may hold the tables that are lacking.
    if unreadable and not {table.kind for table in tables} >= {*kinds}:
        raise unreadable[0]
    for file in (error.faults[0].file for error in unreadable):
        contents.note_passed_over(Path(file).name, file, "It is damaged, or has a password.")
    for kind in kinds:
        with contents.faults.caught():
            _read_kind(kind, [table for table in tables if table.kind == kind], contents)


def note_tables_beside(folder: Path, contents: Contents) -> None:
    """Say so if a game in the JSON format has tables beside it, which are not read."""
    for path in data_files(folder):
        if path not in contents.files and any(map(kind_named, table_names(path))):
            reason = "The folder holds a game in the JSON format, which was read instead."
            contents.note_passed_over(path.name, path, reason)


def read_frames(frames: Mapping[str, pd.DataFrame], contents: Contents) -> None:
    """As `pd.read_excel(path, sheet_name=None)` gives them, with other sheets among them."""
    has_names = any(map(kind_named, frames))
    for name, frame in frames.items():
        with contents.faults.caught():
            if kind_named(name) or not has_names:
                _read_frame(frame, name, contents)
            else:
                why, fix = "It is not named cards, matters or reactions.", "Rename it if need be."
                contents.note_passed_over(f"The table {name!r}", "", why, fix)


def _read_frame(frame: pd.DataFrame, name: str, contents: Contents) -> None:
    sheet = frame_sheet(frame, name)
    if not (kind := kind_named(name) or kind_of_header(sheet)):
        fix = 'Give it as {"cards": table}, {"matters": table} or {"reactions": table}.'
        raise DataError("its columns do not tell what it holds", file=name, fix=fix)
    _read_table(kind, _as_table(kind, sheet, header=0), contents)


def _read_kind(kind: str, tables: Sequence[_FoundTable], contents: Contents) -> None:
    chosen = [table for table in tables if table.is_named] or tables
    if len(files := dict.fromkeys(table.path.name for table in chosen)) > 1:
        fix = "Give the path of one file, or move the others."
        raise DataError(f"{listing(files)} each hold {kind}s", file=contents.source, fix=fix)
    for table in tables:
        if table in chosen:
            contents.files.add(table.path)
            tree = table.open()
            _read_table(kind, tree, contents, has_notes=isinstance(tree, SheetTable))
        else:
            reason = f"It looks like {kind}s, but those of {chosen[0].title} were read."
            contents.note_passed_over(table.title, table.path, reason)
    if not tables:
        contents.blanks[kind] = f"{kind}s.csv", f"\ufeff{_FIRST_TITLES[kind]}\n"


def _tables_in(
    path: Path, contents: Contents, encoding: str | None, *, is_source: bool
) -> Iterator[_FoundTable]:
    suffix, named = path.suffix.lower(), kind_named(path.stem)
    if suffix in OTHER_SHEETS:
        cause, fix = f"{suffix} files are not read", "Save it as xlsx or CSV."
        if named or is_source:
            raise DataError(cause, file=path, fix=fix)
        contents.note_passed_over(path.name, path, f"{cause}.", fix)
    elif suffix in WORKBOOKS:
        yield from _sheets_in(path, named, contents)
    elif suffix in JSON_AND_YAML:
        if named:
            yield _FoundTable(named, True, path, path.name, lambda: Opener().trees(path)[0])
    elif kind := named or kind_of_header(glimpse(path, encoding)):
        yield _FoundTable(
            kind, bool(named), path, path.name, partial(_open_text, kind, path, encoding)
        )


def _sheets_in(path: Path, named: str | None, contents: Contents) -> Iterator[_FoundTable]:
    sheets = [sheet for sheet in read_sheets(path) if not _is_empty(sheet)]
    first = next((sheet for sheet in sheets if not sheet.hidden), None)
    is_one_table = not any(kind_named(sheet.name) for sheet in sheets)
    for sheet in sheets:
        own = kind_named(sheet.name) or (named if is_one_table and sheet is first else None)
        if tuple(map(text, sheet.rows[0])) == INDEX_HEADER:
            _take_facts(sheet, contents)
        elif kind := own or (not sheet.hidden and kind_of_header(sheet)):
            title = f"sheet {sheet.name!r} of {path.name}"
            yield _FoundTable(kind, bool(own), path, title, partial(_as_table, kind, sheet))


def _take_facts(sheet: Sheet, contents: Contents) -> None:
    facts = {text(row[0]): row[1] for row in sheet.rows[1:] if len(row) > 1 and text(row[0])}
    for name, value in facts.items():
        facts[name] = text(value)
        if facts[name].startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                facts[name] = json.loads(value)
    contents.take_head(Tree(facts, sheet.file).top)


def _open_text(kind: str, path: Path, encoding: str | None) -> Tree:
    (sheet,) = read_sheets(path, encoding)
    if _is_empty(sheet):
        raise DataError("is empty", file=path, fix=f"A game with no {kind}s keeps the header.")
    return _as_table(kind, sheet)


def _is_empty(sheet: Sheet) -> bool:
    return not any(text(cell) for row in sheet.rows for cell in row)


def _as_table(kind: str, sheet: Sheet, header: int | None = None) -> Tree:
    """Its header is found by the cells at the top that could be titles."""
    cells = (" ".join(text(cell).split()) for row in sheet.rows[:HEADER_ROWS] for cell in row)
    titles = [cell for cell in dict.fromkeys(cells) if field_titled(kind, cell)]
    return table_of(sheet, titles[::-1], header=header)


def _read_table(kind: str, tree: Tree, contents: Contents, *, has_notes: bool = False) -> None:
    """Take the rows of a table, or the items of a list, by the usual titles of their fields.

    A sheet `has_notes` between its rows, as data that a program made has not.
    """
    records = tree.top.items()
    if not isinstance(tree.root, list) or not all(isinstance(row.value, dict) for row in records):
        raise tree.top.error(f"should be a list of {kind}s", "For another layout, write a mapping.")
    seen = dict.fromkeys(title for record in records for title in record.value)
    titles = tree.titles if isinstance(tree, SheetTable) else list(seen)
    found = _columns(kind, titles, tree.top)
    if titles and not found.keys() & _NEEDED[kind]:
        cause = f"has no column {' or '.join(map(repr, _NEEDED[kind]))}"
        raise tree.top.error(f"{cause} (found {listing(map(repr, titles), 12)})", "Add one.")
    may_be_heading = "count" in found and len(titles) > 2
    for record in records:
        with contents.faults.caught():
            row = {name: [*map(record.child, found.get(name, [name]))] for name in FIELDS[kind]}
            filled = {name for name, nodes in row.items() if any_present(nodes)}
            is_total = record is records[-1] and filled <= {"count", "priority"}
            is_alone = has_notes and len(titles) > 1 and list(record.value) == titles[:1]
            if is_alone and filled - {"equation"} and _is_note(record, may_be_heading, contents):
                continue
            if filled and not is_total:
                take_row(kind, record, row, contents, composed="composition" in found)
    layout = {name: (own[0],) for name, own in found.items()}
    unknown = {title: (title,) for title in titles if title not in FIELDS[kind]}
    contents.shelves[kind] = Shelf(tree.top, unknown | layout)


def _is_note(record: Node, may_be_heading: bool, contents: Contents) -> bool:
    """Whether the one cell of a row is a note, and not a definition with all its defaults."""
    (cell,) = map(as_text, record.value.values())
    if len(cell.split()) > 2 or not folded(cell) or any(sign in cell for sign in _NOTE_SIGNS):
        place = f"{Path(record.tree.file).name}, {record.place}"
        reason, fix = f"It reads as a note: {cell!r:.60}.", "Start a note with #, or fill the row."
        contents.note_passed_over(place, record.tree.file, reason, fix)
        return True
    if may_be_heading:
        cause = f"{cell!r} stands alone in its row, and could be a card or a heading"
        raise record.error(cause, "Give it a count, or start it with # if it is a heading.")
    return False


def _columns(kind: str, titles: Sequence[str], header: Node) -> dict[str, list[str]]:
    """The titles that hold each field. Another title counts only where our own is absent."""
    found: dict[str, list[str]] = {}
    for title in titles:
        if name := field_titled(kind, title):
            found.setdefault(name, []).append(title)
    for name, rivals in found.items():
        whole = [title for title in rivals if not bare_title(title)[-1].isdigit()]
        own = [title for title in whole if folded(title) == folded(name)]
        if len(own or whole) > 1:
            cause = f"the columns {listing(map(repr, own or whole))} could each be the {name}"
            raise header.error(cause, f"Call the one that you mean {name!r}.")
        found[name] = [title for title in rivals if title in (own or whole) or title not in whole]
    # Every field is optional, so a slip would load as a game that does less.
    known = FIELD_TITLED[kind]
    lacking = [title for title in known if known[title] not in found and len(title) > len("name")]
    for title in (title for title in titles if not field_titled(kind, title)):
        for nearest in get_close_matches(bare_title(title), lacking, n=1, cutoff=0.85):
            fix = f"Did you mean {known[nearest]!r}? If not, rename it."
            raise header.error(f"has a column {title!r}", fix)
    return found
