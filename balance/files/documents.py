"""JSON and TOML files as trees."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from balance.files.json_edit import edit_json
from balance.files.reading import read_json, read_toml
from balance.files.text_edit import decode, splice
from balance.files.tree import REMOVED, Steps, Tree
from balance.formatting import whole_if_possible

NO_PLACE = "the file has no place for it"


class Document(Tree):
    """A tree in which any value can be replaced, and any object can take a new field."""

    def refusal(self, steps: Steps, value: Any) -> str:
        holder = self.top
        for step in steps[:-1]:
            holder = holder.child(step)
        is_field = isinstance(holder.value, dict) and isinstance(steps[-1], str)
        is_record = isinstance(holder.value, list) and isinstance(value, dict)
        has_place = not steps or is_field or is_record or holder.child(steps[-1]).present
        return "" if has_place else NO_PLACE


class JsonTree(Document):
    format = "JSON"

    def __init__(self, path: Path) -> None:
        super().__init__(read_json(path), str(path))

    def edit(self, original: bytes, edits: Mapping[Steps, Any]) -> bytes:
        return edit_json(original, edits)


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
