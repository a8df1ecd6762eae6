"""Puts new values where the old ones stand, in any kind of file, and changes nothing else."""

import re
from collections import defaultdict
from collections.abc import Container, Hashable, Iterable
from pathlib import Path
from typing import Any

from balance.files.numbers import write_number
from balance.files.reading import Span, read_bytes, replaced
from balance.files.tree import Node, Steps, Tree
from balance.formatting import listing, rounded

_PERCENT = re.compile(r"\s*[%％]\s*$")


def refusal(node: Node, value: Any, read: Container[Hashable]) -> str:
    """Why `value` cannot go there, as the end of 'because…'. The game rests on what was `read`."""
    if reason := node.tree.refusal(node.steps, "" if node.within else value):
        return reason
    followers = node.tree.followers(node.steps)
    if computed := [place for address, place in followers.items() if address in read]:
        return f"the formula in {listing(computed, 3)} would change with it"
    return ""


def rewritten(values: Iterable[tuple[Node, Any]]) -> dict[Path, bytes]:
    """The new content of each file in which one of these nodes gets a new value.

    A node may be absent, or a number inside a text. Its tree must not refuse the value.
    """
    edits: dict[Tree, dict[Steps, Any]] = defaultdict(dict)
    parts: dict[tuple[Tree, Steps, str], dict[Span, str]] = defaultdict(dict)
    for node, value in values:
        if node.within:
            text, (start, end) = node.within
            number = _in_text(node, value, like=text[start:end])
            parts[node.tree, node.steps, text][start, end] = (
                number if end > start else f" x{number}"
            )
        elif isinstance(node.value, str) and _PERCENT.search(node.value) and type(value) is float:
            edits[node.tree][node.steps] = _in_text(node, value, like=node.value)
        else:
            edits[node.tree][node.steps] = value
    for (tree, steps, text), replacements in parts.items():
        edits[tree][steps] = replaced(text, replacements)
    contents: dict[Path, bytes] = {}
    for tree, changes in edits.items():  # the sheets of a workbook are trees of one file
        path = Path(tree.file)
        contents[path] = tree.edit(contents.get(path) or read_bytes(path), changes)
    return contents


def _in_text(node: Node, number: float, like: str) -> str:
    if percent := _PERCENT.search(like):
        number = rounded(number * 100, 15)
    # In a list, a point can never be taken for a separator.
    mark = "," if "," in like and node.tree.style.decimal_mark == "," else "."
    return write_number(number, mark) + (percent[0] if percent else "")
