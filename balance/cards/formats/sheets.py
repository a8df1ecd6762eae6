"""A game as tables: a workbook, a folder of them, or DataFrames."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from balance.cards.formats.contents import KINDS, Contents
from balance.cards.formats.mapped import read_table
from balance.cards.formats.titles import kind_named, kind_of_header, known_titles
from balance.errors import DataError
from balance.files.opening import Opener
from balance.files.paths import YAML_SUFFIXES
from balance.files.tables import (
    OTHER_SHEETS,
    TABLE_SUFFIXES,
    WORKBOOKS,
    Sheet,
    SheetTable,
    frame_sheet,
    read_sheets,
    table_of,
)
from balance.files.tables.delimited import glimpse
from balance.files.tables.table import text
from balance.files.tables.workbook import UnreadableWorkbook, sheet_names
from balance.files.tree import Tree
from balance.formatting import listing

INDEX_HEADER = ("about the game", "value")
"""That of the sheet in which a saved workbook has the game's name and other facts."""

_LIST_SUFFIXES = (".json", *YAML_SUFFIXES)
_SUFFIXES = (*TABLE_SUFFIXES, *OTHER_SHEETS, *_LIST_SUFFIXES)
_FIRST_TITLES = {
    "card": "id,name,count",
    "matter": "id,formula,composition",
    "reaction": "id,reactants,products",
}


class _Table(NamedTuple):
    """A table that is of a kind by its name or, failing that, by its header."""

    kind: str
    is_named: bool
    path: Path
    title: str
    open: Callable[[], Tree]


def are_tables(source: Path) -> bool:
    """Whether a file or a folder holds a card game's tables, rather than an economy's."""
    paths = _data_files(source)
    names = [name for path in paths for name in _names(path)]
    kinds = set(filter(None, map(kind_named, names)))
    if len(kinds) != 1 or len(names) > 1:
        return len(kinds) > 1
    suffix = paths[0].suffix.lower()
    if suffix not in TABLE_SUFFIXES:
        return False
    sheet = read_sheets(paths[0])[0] if suffix in WORKBOOKS else glimpse(paths[0])
    return kind_of_header(sheet) in kinds


def read_tables(
    source: Path, contents: Contents, kinds: Sequence[str] = KINDS, encoding: str | None = None
) -> None:
    """Take the tables of these kinds from a file, or from the files directly in a folder."""
    tables: list[_Table] = []
    unreadable: list[UnreadableWorkbook] = []
    for path in _data_files(source):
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
    for path in _data_files(folder):
        if path not in contents.files and any(map(kind_named, _names(path))):
            reason = "The folder holds a game in the JSON format, which was read instead."
            contents.note_passed_over(path.name, path, reason)


def read_frame(frame: pd.DataFrame, kind: str | None, name: str, contents: Contents) -> None:
    """Take a DataFrame. If its `kind` is not given, its columns tell."""
    sheet = frame_sheet(frame, name)
    if not (kind := kind or kind_of_header(sheet)):
        fix = 'Give it as {"cards": table}, {"matters": table} or {"reactions": table}.'
        raise DataError("its columns do not tell what it holds", file=name, fix=fix)
    read_table(kind, table_of(sheet, known_titles(kind, sheet), header=0), contents)


def _read_kind(kind: str, tables: Sequence[_Table], contents: Contents) -> None:
    chosen = [table for table in tables if table.is_named] or tables
    if len(files := dict.fromkeys(table.path.name for table in chosen)) > 1:
        fix = "Give the path of one file, or move the others."
        raise DataError(f"{listing(files)} each hold {kind}s", file=contents.source, fix=fix)
    for table in tables:
        if table in chosen:
            contents.files.add(table.path)
            tree = table.open()
            read_table(kind, tree, contents, has_notes=isinstance(tree, SheetTable))
        else:
            reason = f"It looks like {kind}s, but those of {chosen[0].title} were read."
            contents.note_passed_over(table.title, table.path, reason)
    if not tables:
        contents.blanks[kind] = f"{kind}s.csv", f"\ufeff{_FIRST_TITLES[kind]}\n"


def _tables_in(
    path: Path, contents: Contents, encoding: str | None, *, is_source: bool
) -> Iterator[_Table]:
    suffix, named = path.suffix.lower(), kind_named(path.stem)
    if suffix in OTHER_SHEETS:
        cause, fix = f"{suffix} files are not read", "Save it as xlsx or CSV."
        if named or is_source:
            raise DataError(cause, file=path, fix=fix)
        contents.note_passed_over(path.name, path, f"{cause}.", fix)
    elif suffix in WORKBOOKS:
        yield from _sheets_in(path, named, contents)
    elif suffix in _LIST_SUFFIXES:
        if named:
            yield _Table(named, True, path, path.name, lambda: Opener().trees(path)[0])
    elif kind := named or kind_of_header(glimpse(path, encoding)):
        yield _Table(kind, bool(named), path, path.name, partial(_open_text, kind, path, encoding))


def _sheets_in(path: Path, named: str | None, contents: Contents) -> Iterator[_Table]:
    sheets = [sheet for sheet in read_sheets(path) if not _is_empty(sheet)]
    first = next((sheet for sheet in sheets if not sheet.hidden), None)
    is_one_table = not any(kind_named(sheet.name) for sheet in sheets)
    for sheet in sheets:
        own = kind_named(sheet.name) or (named if is_one_table and sheet is first else None)
        if tuple(map(text, sheet.rows[0])) == INDEX_HEADER:
            _take_facts(sheet, contents)
        elif kind := own or (not sheet.hidden and kind_of_header(sheet)):
            title = f"sheet {sheet.name!r} of {path.name}"
            yield _Table(kind, bool(own), path, title, partial(_table, kind, sheet))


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
    return _table(kind, sheet)


def _is_empty(sheet: Sheet) -> bool:
    return not any(text(cell) for row in sheet.rows for cell in row)


def _table(kind: str, sheet: Sheet) -> Tree:
    return table_of(sheet, known_titles(kind, sheet))


def _data_files(source: Path) -> list[Path]:
    return [
        path
        for path in (sorted(source.iterdir()) if source.is_dir() else [source])
        if path.suffix.lower() in _SUFFIXES and not path.name.startswith((".", "~$"))
        if path.is_file() and (path.suffix.lower() != ".txt" or kind_named(path.stem))
    ]


def _names(path: Path) -> list[str]:
    """Those of a file's tables."""
    names = sheet_names(path) if path.suffix.lower() in WORKBOOKS else []
    return names if any(map(kind_named, names)) else [path.stem]
