"""A whole game in one JSON file, or in a dict of the same shape."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from balance.cards.formats.contents import KINDS, Contents, Definition, Shelf
from balance.errors import DataError, suggest
from balance.files.documents import JsonTree
from balance.files.paths import shown_name
from balance.files.reading import parse_json, read_bytes
from balance.files.tree import Node, Tree
from balance.findings import Finding

_KIND_OF_KEY = {key: kind for kind in KINDS for key in (kind, f"{kind}s")}
_OPENS_A_LIST = re.compile(rb'"(card|matter|reaction)s?"\s*:\s*[\[{]', re.IGNORECASE)
_SHAPE = 'Expected {"name": ..., "cards": [...], "matters": [...], "reactions": [...]}.'


def is_game(raw: Any) -> bool:
    """Whether a JSON value has the shape of a one-file game."""
    return isinstance(raw, dict) and any(
        kind_of(key) and isinstance(value, list | dict) for key, value in raw.items()
    )


def kind_of(key: str) -> str | None:
    """The kind of definition that a top-level key holds, if any."""
    return _KIND_OF_KEY.get(key.strip().casefold())


def is_game_file(path: Path) -> bool:
    """Whether a file holds a one-file game, or the broken remains of one."""
    if not path.is_file():
        return False
    content = b""
    try:
        content = read_bytes(path)
        # Dropping the zeros lets the pattern see into UTF-16 too.
        content_in_ascii = content.replace(b"\0", b"")
        return bool(_OPENS_A_LIST.search(content_in_ascii)) and is_game(parse_json(content, path))
    except DataError:
        return bool(content)


def game_files(folder: Path) -> list[Path]:
    """The one-file games that lie directly in a folder."""
    return [
        path
        for path in (sorted(folder.iterdir()) if folder.is_dir() else ())
        if path.suffix.lower() == ".json" and not path.name.startswith(".") and is_game_file(path)
    ]


def read_game_file(path: Path) -> Contents:
    """What a one-file game holds."""
    contents = Contents(str(path.absolute()), shown_name(path.stem), files={path}, is_one_file=True)
    read_game(JsonTree(path).top, contents)
    return contents


def read_dict(game: Mapping[str, Any], contents: Contents, has_tables: bool) -> None:
    """Take what a dict holds. It is copied, so that later changes to it change no model."""
    try:
        text = json.dumps(game, default=_as_json)
    except (TypeError, ValueError, RecursionError) as error:
        raise DataError(f"the game is not plain data ({error})") from None
    read_game(Tree(parse_json(text.encode(), ""), "").top, contents, may_be_empty=has_tables)


def read_game(game: Node, contents: Contents, *, may_be_empty: bool = False) -> None:
    """Fill `contents` from the JSON value of a one-file game."""
    file = game.tree.file
    keys = [key for key in game.value if kind_of(key)] if isinstance(game.value, dict) else []
    if not keys and not may_be_empty:
        raise DataError("holds no cards, matters or reactions", file=file, fix=_SHAPE)
    contents.take_head(game, without=keys)
    contents.shelves = {kind: Shelf(game.child(f"{kind}s")) for kind in KINDS}
    for key in keys:
        kind, holder = kind_of(key) or "", game.child(key)
        contents.shelves[kind] = Shelf(holder)
        with contents.faults.caught():
            contents.definitions[kind] += _definitions(key, holder)
    contents.findings += _misspelt_keys(contents.info, contents, file)


def _definitions(key: str, holder: Node) -> list[Definition]:
    value, items = holder.value, list(holder.children())
    if value is None or isinstance(value, list):
        places = (_place(f"{key} {number}", item.value) for number, item in enumerate(items, 1))
        return [Definition(item.value, item, next(places)) for item in items]
    if not isinstance(value, dict):
        raise DataError("should be a list of definitions", file=holder.tree.file, place=key)
    if all(isinstance(item.value, dict) for item in items):
        return [
            Definition(value[name], holder.child(name), f"{key}, {name}", name) for name in value
        ]
    return [Definition(value, holder, _place(key, value))]


def _place(position: str, raw: Any) -> str:
    own_id = raw.get("id") if isinstance(raw, dict) else None
    return f"{position} ({own_id:.60})" if isinstance(own_id, str) and own_id else position


def _misspelt_keys(rest: Mapping[str, Any], contents: Contents, file: str) -> Iterator[Finding]:
    lacking = [f"{kind}s" for kind in KINDS if not contents.definitions[kind]]
    for key, value in rest.items():
        holds_definitions = isinstance(value, list) and value and isinstance(value[0], dict)
        if holds_definitions and (nearest := suggest(key, lacking)):
            problem, reason = f"The list {key!r} was not read.", "It is not part of the format."
            fix = f"{nearest} Rename it if so."
            yield Finding("warning", "unread-list", key, problem, file, reason=reason, fix=fix)


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if value is pd.NA or value is pd.NaT:
        return math.nan
    if hasattr(value, "tolist"):  # numbers and arrays that came out of pandas
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")
