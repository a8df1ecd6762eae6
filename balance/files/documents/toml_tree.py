"""A TOML file as a tree, and the edit of a settings file. Comments and layout stay."""

from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit

from balance.files.reading import read_toml
from balance.files.text_edit import decode, splice
from balance.files.tree import REMOVED, Document, Steps
from balance.formatting import whole_if_possible


class TomlTree(Document):
    format = "TOML"

    def __init__(self, path: Path) -> None:
        super().__init__(read_toml(path), str(path))

    def edit(self, original: bytes, edits: Mapping[Steps, Any]) -> bytes:
        text = decode(original)
        document = tomlkit.parse(text)
        removed = []
        for (*steps, last), value in edits.items():
            holder: Any = document
            for step in steps:
                holder = holder[step]
            if value is REMOVED:
                removed.append((holder, last))
                continue
            if isinstance(holder, list) and int(last) >= len(holder):
                holder.append(value)
                continue
            old = holder.get(last) if isinstance(holder, dict) else holder[last]
            # A game that reads TOML may tell 4 from 4.0.
            is_plain = isinstance(value, float) and not isinstance(old, float)
            holder[last] = whole_if_possible(value) if is_plain else value
        # From the end, since taking an item out moves those after it.
        for holder, last in sorted(removed, key=lambda each: f"{each[1]:>12}", reverse=True):
            del holder[last]
        return splice(original, {(0, len(text)): tomlkit.dumps(document)})


def edit_toml(text: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    """`text`, which means `before`, edited to mean `after`."""
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    _edit_table(document, before, after)
    return tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")


def _edit_table(
    table: MutableMapping[str, Any], before: Mapping[str, Any], after: Mapping[str, Any]
) -> None:
    spelling = {name: _spelling(table, name) for name in before}
    for name in before.keys() - after.keys():
        table.pop(spelling[name], None)
    for name, value in after.items():
        written = spelling.get(name, name)
        if not _edit_in_place(table.get(written), before.get(name), value):
            table[written] = _plain(value)


def _edit_in_place(node: Any, before: Any, after: Any) -> bool:
    """Whether `node` now means `after`; if not, it has to be replaced whole."""
    if before == after:
        return True
    if all(isinstance(each, Mapping) for each in (node, before, after)):
        changed = (name for name in before if before[name] != after.get(name))
        if any(_spelling(node, name) not in node for name in changed):
            return False
        _edit_table(node, before, after)
        return True
    if all(isinstance(each, list) for each in (node, before, after)) and len(before) <= len(after):
        for position, value in enumerate(after):
            if position >= len(before):
                node.append(_plain(value))
            elif not _edit_in_place(node[position], before[position], value):
                node[position] = _plain(value)
        return True
    return False


def _spelling(table: Mapping[str, Any], name: str) -> str:
    """Settings are read in any letter case."""
    if name in table:
        return name
    return next((key for key in table if key.casefold() == name.casefold()), name)


def _plain(value: Any) -> Any:
    """`whole_if_possible`, through tables and lists."""
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return whole_if_possible(value) if isinstance(value, float) else value
