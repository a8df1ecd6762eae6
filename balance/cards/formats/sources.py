"""Opens each kind of source, and has it read."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from balance.cards.formats.assembly import assemble
from balance.cards.formats.contents import Contents
from balance.cards.formats.folder import read_folder
from balance.cards.formats.layouts import (
    KINDS,
    PLURALS,
    game_files,
    kind_named,
    listed_root,
    with_mapping,
)
from balance.cards.formats.mapped import read_mapped
from balance.cards.formats.sheets import note_tables_beside, read_frames, read_tables
from balance.cards.spec import CardSet
from balance.errors import DataError, Source
from balance.files.documents import JsonTree
from balance.files.mapping import MAPPING_FILE, FileMapping
from balance.files.paths import is_url, shown_name, user_path
from balance.files.reading import Settings, parse_json
from balance.files.tables import OTHER_SHEETS, TABLE_SUFFIXES
from balance.files.tree import Tree
from balance.formatting import listing
from balance.montecarlo.progress import Progress
from balance.process import rare_garbage_collection

CardSource: TypeAlias = Source | Mapping[str, Any] | pd.DataFrame | Sequence[pd.DataFrame]

_EXPECTED = (
    'Expected card/list.json, cards/list.json, one JSON file with "cards" in it, tables named '
    f"cards, matters and reactions, or a {MAPPING_FILE}."
)


@rare_garbage_collection()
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
    if is_url(source):
        if mapping is not None:
            raise DataError("a mapping reads files, not a URL", fix="Download them first.")
        # httpx takes a while to import, and most games are on disk.
        from balance.cards.formats.server import read_server

        contents = read_server(str(source).strip(), progress, partial=base is not None)
    elif isinstance(source, str | os.PathLike) and "\0" not in str(source):
        contents = read_path(user_path(source), mapping, partial=base is not None)
    else:
        contents = _read_memory(source, mapping)
    cards = assemble(contents, base)
    return replace(cards, as_loaded=cards) if base is None and contents.files else cards


def read_path(path: Path, mapping: Settings | None = None, *, partial: bool = False) -> Contents:
    """What a folder or a file holds. Only a `partial` source is expected to lack a kind."""
    try:
        path, mapping = with_mapping(path, mapping)
        if mapping is None and (contents := _read_json_format(path, partial)):
            if path.is_dir():
                note_tables_beside(path, contents)
            return contents
        return _read_records(path, mapping, partial)
    except OSError as error:
        raise DataError(f"cannot be read ({error.strerror})", file=error.filename or path) from None


def _read_json_format(path: Path, partial: bool) -> Contents | None:
    if (root := listed_root(path)) and (path.is_dir() or not game_files(path)):
        return read_folder(root, partial=partial)
    games = game_files(path)
    if len(games) > 1:
        cause = f"holds several games: {listing(game.name for game in games)}"
        raise DataError(cause, file=path, fix="Give the path of one of them.")
    is_table = path.suffix.lower() in (*TABLE_SUFFIXES, *OTHER_SHEETS) or kind_named(path.stem)
    if not games and (path.is_dir() or is_table):
        return None
    file = games[0] if games else path
    contents = Contents(str(file.absolute()), shown_name(file.stem), files={file}, is_one_file=True)
    contents.take_game(JsonTree(file).top)
    return contents


def _read_records(path: Path, settings: Settings | None, partial: bool) -> Contents:
    """The kinds that a mapping has rules for, and the others from tables."""
    if not path.exists():
        raise DataError("there is no such file or folder", file=path)
    name = path.resolve().name if path.is_dir() else path.stem
    contents = Contents(str(path.absolute()), shown_name(name))
    kinds, encoding = list(KINDS), None
    if settings is not None:
        mapping = contents.mapping = FileMapping(settings, path, PLURALS)
        kinds, encoding = read_mapped(mapping, contents), mapping.opener.encoding
        contents.files |= mapping.needed
    if kinds:
        read_tables(path, contents, kinds, encoding)
    if len(contents.blanks) == len(KINDS):
        raise DataError("holds no card game", file=path, fix=_EXPECTED)
    for kind in contents.blanks if not partial else ():
        contents.note_none(kind, "table", f"Add one named {kind}s.")
    return contents


def _read_memory(source: object, mapping: Settings | None) -> Contents:
    contents = Contents("", "Card game")
    frames = source if isinstance(source, list | tuple) and source else [source]
    if mapping is not None:
        read_mapped(FileMapping(mapping, source, PLURALS), contents)
    elif isinstance(source, Mapping):
        tables = {key: each for key, each in source.items() if isinstance(each, pd.DataFrame)}
        rest = _copied({key: source[key] for key in source if key not in tables})
        contents.take_game(Tree(rest, "").top, may_be_empty=bool(tables))
        read_frames({str(key): frame for key, frame in tables.items()}, contents)
    elif all(isinstance(frame, pd.DataFrame) for frame in frames):
        read_frames({f"DataFrame {n}": frame for n, frame in enumerate(frames, 1)}, contents)
    else:
        kinds = "a folder, a file, a URL, a dict or DataFrames"
        raise DataError(f"a card source is {kinds}, not {source!r:.60}")
    return contents


def _copied(game: Mapping[str, Any]) -> Any:
    """As a file would hold it, and so that later changes to it change no model."""
    try:
        text = json.dumps(game, default=_as_json)
    except (TypeError, ValueError, RecursionError) as error:
        raise DataError(f"the game is not plain data ({error})") from None
    return parse_json(text.encode(), "")


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if value is pd.NA or value is pd.NaT:
        return math.nan
    if hasattr(value, "tolist"):  # numbers and arrays that came out of pandas
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")
