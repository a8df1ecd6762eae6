"""A whole game in one JSON file, or in a dict of the same shape."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from balance.cards.formats.contents import KINDS, Contents, Definition
from balance.cards.formats.records import spelling
from balance.cards.formats.tree import as_text
from balance.errors import DataError, suggest
from balance.files.reading import parse_json, read_bytes, read_json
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
    contents = Contents(str(path.absolute()), as_text(path.stem))
    return read_game(read_json(path), str(path), contents)


def read_dict(game: Mapping[str, Any]) -> Contents:
    """What a dict holds. It is copied, so that later changes to it change no model."""
    try:
        text = json.dumps(game, default=_as_json)
    except (TypeError, ValueError, RecursionError) as error:
        raise DataError(f"the game is not plain data ({error})") from None
    return read_game(parse_json(text.encode(), ""), "", Contents("", "Card game"))


def read_game(raw: Any, file: str, contents: Contents) -> Contents:
    """Fill `contents` from the JSON value of a one-file game."""
    keys = [key for key in raw if kind_of(key)] if isinstance(raw, dict) else []
    if not keys:
        raise DataError("holds no cards, matters or reactions", file=file, fix=_SHAPE)
    rest = {key: value for key, value in raw.items() if key not in keys}
    with contents.faults.caught():
        assets_key = spelling(rest, "assets")
        if isinstance(rest.get(assets_key), dict):
            contents.take_assets(rest.pop(assets_key), file, assets_key)
    with contents.faults.caught():
        contents.take_index(rest, file)
    for key in keys:
        with contents.faults.caught():
            contents.definitions[kind_of(key) or ""] += _definitions(key, raw[key], file)
    contents.findings += _misspelt_keys(rest, contents, file)
    return contents


def _definitions(key: str, value: Any, file: str) -> list[Definition]:
    if value is None:
        return []
    if isinstance(value, list):
        return [
            Definition(raw, file, _place(f"{key} {position + 1}", raw), steps=(key, position))
            for position, raw in enumerate(value)
        ]
    if not isinstance(value, dict):
        raise DataError("should be a list of definitions", file=file, place=key)
    if all(isinstance(raw, dict) for raw in value.values()):
        return [
            Definition(raw, file, f"{key}, {item_id}", item_id, (key, item_id))
            for item_id, raw in value.items()
        ]
    return [Definition(value, file, _place(key, value), steps=(key,))]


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
    if hasattr(value, "tolist"):  # numbers and arrays that came out of pandas
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")
