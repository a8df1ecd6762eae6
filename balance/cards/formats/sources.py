"""Tells which kind of source it was given, and reads it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from balance.cards.formats.assembly import assemble
from balance.cards.formats.contents import KINDS, Contents
from balance.cards.formats.folder import layout_root, read_folder
from balance.cards.formats.mapped import read_rule, rules_of
from balance.cards.formats.sheets import (
    are_tables,
    note_tables_beside,
    read_frame,
    read_tables,
)
from balance.cards.formats.single import game_files, is_game_file, read_dict, read_game_file
from balance.cards.formats.titles import kind_named
from balance.cards.spec import CardSet
from balance.errors import DataError, Source
from balance.files.mapping import MAPPING_FILE, FileMapping
from balance.files.paths import file_beside, is_url, shown_name, user_path
from balance.files.reading import Settings, read_settings
from balance.files.tables import OTHER_SHEETS, TABLE_SUFFIXES
from balance.formatting import listing
from balance.montecarlo.progress import Progress

CardSource: TypeAlias = Source | Mapping[str, Any] | pd.DataFrame | Sequence[pd.DataFrame]

_RULES = tuple(f"{kind}s" for kind in KINDS)
_EXPECTED = (
    'Expected card/list.json, cards/list.json, one JSON file with "cards" in it, tables named '
    f"cards, matters and reactions, or a {MAPPING_FILE}."
)


def read_card_set(
    source: CardSource,
    base: CardSet | None = None,
    progress: Progress = True,
    mapping: Settings | None = None,
) -> CardSet:
    """The game in a folder, a file, a dict or DataFrames, or at a URL.

    With `base`, the source is an expansion: it may name the base's cards and matters, and the
    result holds both.
    """
    contents = _gather(source, mapping, progress, partial=base is not None)
    cards = assemble(contents, base)
    return replace(cards, as_loaded=cards) if base is None and contents.files else cards


def looks_like_cards(source: object, mapping: Settings | None = None) -> bool:
    """Whether a source on disk or in memory is of cards, sound or not, rather than an economy."""
    if isinstance(source, Path):
        source, mapping = _with_mapping(source, mapping)
    tables = set(_tables_of(mapping or {}))
    if tables & {"buildings", *_RULES}:
        return "buildings" not in tables
    if not isinstance(source, Path):
        return isinstance(source, Mapping) and any(kind_named(str(key)) for key in source)
    try:
        return bool(
            layout_root(source) or is_game_file(source) or game_files(source) or are_tables(source)
        )
    except (DataError, OSError):
        return False


def read_path(path: Path, mapping: Settings | None = None, *, partial: bool = False) -> Contents:
    """What a folder or a file holds. Only a `partial` source is expected to lack a kind."""
    try:
        path, mapping = _with_mapping(path, mapping)
        if mapping is None and (contents := _read_json_format(path, partial)):
            if path.is_dir():
                note_tables_beside(path, contents)
            return contents
        return _read_records(path, mapping, partial)
    except OSError as error:
        raise DataError(f"cannot be read ({error.strerror})", file=error.filename or path) from None


def _gather(
    source: CardSource, mapping: Settings | None, progress: Progress, *, partial: bool
) -> Contents:
    if is_url(source):
        if mapping is not None:
            raise DataError("a mapping reads files, not a URL", fix="Download them first.")
        # httpx takes a while to import, and most games are on disk.
        from balance.cards.formats.server import read_server

        return read_server(str(source).strip(), progress, partial=partial)
    if isinstance(source, str | os.PathLike) and "\0" not in str(source):
        return read_path(user_path(source), mapping, partial=partial)
    return _read_memory(source, mapping)


def _read_memory(source: object, mapping: Settings | None) -> Contents:
    contents = Contents("", "Card game")
    frames = source if isinstance(source, list | tuple) and source else [source]
    if mapping is not None:
        _read_mapped(FileMapping(mapping, source, _RULES), contents)
    elif isinstance(source, Mapping):
        tables = {key: each for key, each in source.items() if isinstance(each, pd.DataFrame)}
        read_dict({key: source[key] for key in source if key not in tables}, contents, bool(tables))
        _read_frames({str(key): frame for key, frame in tables.items()}, contents)
    elif all(isinstance(frame, pd.DataFrame) for frame in frames):
        for number, frame in enumerate(frames, 1):
            read_frame(frame, None, f"DataFrame {number}", contents)
    else:
        cause = (
            f"a card source is a folder, a file, a URL, a dict or DataFrames, not {source!r:.60}"
        )
        raise DataError(cause)
    return contents


def _read_frames(frames: Mapping[str, pd.DataFrame], contents: Contents) -> None:
    """As `pd.read_excel(path, sheet_name=None)` gives them, with other sheets among them."""
    has_names = any(map(kind_named, frames))
    for name, frame in frames.items():
        with contents.faults.caught():
            if kind_named(name) or not has_names:
                read_frame(frame, kind_named(name), name, contents)
            else:
                reason = "It is not named cards, matters or reactions."
                contents.note_passed_over(
                    f"The table {name!r}", "", reason, "Rename it if need be."
                )


def _with_mapping(path: Path, given: Settings | None) -> tuple[Path, Settings | None]:
    """A mapping stands for its folder. One that lies beside a file must be about that file."""
    if path.name.casefold() == MAPPING_FILE and path.is_file():
        return path.parent, given or path
    if given is not None or not path.exists() or not (beside := file_beside(path, MAPPING_FILE)):
        return path, given
    if path.is_dir():
        return path, beside
    is_apart = FileMapping(beside, path, ("buildings", *_RULES)).is_for_other_files
    return path, None if is_apart and (is_game_file(path) or are_tables(path)) else beside


def _tables_of(mapping: Settings) -> list[str]:
    return [str(name).casefold() for name in read_settings(mapping, "the mapping")[0]]


def _read_json_format(path: Path, partial: bool) -> Contents | None:
    if path.suffix.lower() in (*TABLE_SUFFIXES, *OTHER_SHEETS) and not is_game_file(path):
        return None
    if is_game_file(path):
        return read_game_file(path)
    if root := layout_root(path):
        return read_folder(root, partial=partial)
    if len(games := game_files(path)) > 1:
        cause = f"holds several games: {listing(game.name for game in games)}"
        raise DataError(cause, file=path, fix="Give the path of one of them.")
    if games or not (path.is_dir() or kind_named(path.stem)):
        return read_game_file(games[0] if games else path)
    return None


def _read_records(path: Path, settings: Settings | None, partial: bool) -> Contents:
    """The kinds that a mapping has rules for, and the others from tables."""
    if not path.exists():
        raise DataError("there is no such file or folder", file=path)
    name = path.resolve().name if path.is_dir() else path.stem
    contents = Contents(str(path.absolute()), shown_name(name))
    kinds, encoding = list(KINDS), None
    if settings is not None:
        mapping = contents.mapping = FileMapping(settings, path, _RULES)
        kinds, encoding = _read_mapped(mapping, contents), mapping.opener.encoding
        contents.files |= mapping.needed
    if kinds:
        read_tables(path, contents, kinds, encoding)
    if len(contents.blanks) == len(KINDS):
        raise DataError("holds no card game", file=path, fix=_EXPECTED)
    for kind in contents.blanks if not partial else ():
        contents.note_none(kind, "table", f"Add one named {kind}s.")
    return contents


def _read_mapped(mapping: FileMapping, contents: Contents) -> list[str]:
    """Returns the kinds for which the mapping has no rule."""
    rules = {kind: rules_of(kind, mapping) for kind in KINDS}
    for kind, own in rules.items():
        for rule in own:
            with contents.faults.caught():
                read_rule(kind, rule, contents)
    mapping.require_matches()
    return [kind for kind in KINDS if not rules[kind]]
