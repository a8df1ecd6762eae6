"""Changes values in a TOML file and leaves its comments and layout alone."""

from collections.abc import Mapping, MutableMapping
from typing import Any

import tomlkit

from balance.formatting import whole_if_possible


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
