"""What a source holds, as it was written: the form that every layout is read into."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from balance import limits
from balance.cards.formats.fields import AssetRecord, IndexRecord, Text, field_of
from balance.cards.formats.layouts import KINDS, kind_of_key
from balance.errors import DataError, Faults, Source, suggest
from balance.files.mapping import FileMapping
from balance.files.records import Name, validate
from balance.files.tree import Node, Steps
from balance.findings import Finding, Severity

MOST = {"card": limits.CARD_KINDS, "matter": limits.MATTERS, "reaction": limits.REACTIONS}
MISSING_DEFINITION = "missing-definition"
MISSING_LIST = "missing-list"

_ENVELOPE = frozenset({"message", "content", "code", "status"})
_OUTWARD = re.compile(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)")
_SHAPE = 'Expected {"name": ..., "cards": [...], "matters": [...], "reactions": [...]}.'

Cells = Mapping[str, list[Node]]
"""Where each field of a record stands, or would stand. A list may take several columns."""


class Written(NamedTuple):
    """One definition in the form of the JSON format, unchecked, and where it is."""

    raw: Any
    node: Node
    place: str = ""
    listed_id: str = ""  # the key that a list has it under
    cells: Cells | None = None  # None if it is written in that format

    @property
    def file(self) -> str:
        return self.node.tree.file

    @property
    def id(self) -> str:
        """The game's client keeps a definition under its key in the list."""
        own_id = field_of(self.raw, "id")
        if found := self.listed_id.strip() or ("" if own_id is None else str(own_id).strip()):
            return found
        raise DataError("has no id", file=self.file, place=self.place, fix="Give it one.")


class Shelf(NamedTuple):
    """Where new definitions of a kind go."""

    holder: Node  # a list, a table, or an object by id
    # The way to each field inside a record; None for the JSON format, and for a field with no way.
    layout: Mapping[str, Steps | None] | None = None
    is_list_of_files: bool = False  # the holder is a list.json
    is_file: bool = False  # each record is a file, as the holder is


@dataclass
class Contents:
    """Filled in by a reader."""

    source: str  # an absolute path or a URL; empty for data in memory
    name: str  # until the index gives a better one
    written: dict[str, list[Written]] = field(default_factory=lambda: {kind: [] for kind in KINDS})
    file_names: dict[str, dict[str, str]] = field(default_factory=dict)  # by kind, then id
    info: dict[str, Any] = field(default_factory=dict)  # the facts in the index
    assets: dict[str, Any] | None = None
    findings: list[Finding] = field(default_factory=list)
    faults: Faults = field(default_factory=Faults)  # raised with those of the definitions

    # For writing back:
    files: set[Path] = field(default_factory=set)  # all that were read
    is_one_file: bool = False
    mapping: FileMapping | None = None
    asset_list: Node | None = None
    shelves: dict[str, Shelf] = field(default_factory=dict)
    blanks: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For a kind with no shelf, the name and the text of the file that would start one."""

    def take_game(self, game: Node, *, may_be_empty: bool = False) -> None:
        """Take a whole game in the JSON format, as one file or a dict holds it."""
        file, keys = game.tree.file, game.value if isinstance(game.value, dict) else ()
        kinds = {key: kind for key in keys if (kind := kind_of_key(key))}
        if not kinds and not may_be_empty:
            raise DataError("holds no cards, matters or reactions", file=file, fix=_SHAPE)
        self.take_head(game, without=kinds)
        self.shelves = {kind: Shelf(game.child(f"{kind}s")) for kind in KINDS}
        for key, kind in kinds.items():
            self.shelves[kind] = Shelf(holder := game.child(key))
            with self.faults.caught():
                self.written[kind] += _written_in(key, holder)
        lacking = [f"{kind}s" for kind in KINDS if not self.written[kind]]
        for key, value in self.info.items():
            holds_definitions = isinstance(value, list) and value and isinstance(value[0], dict)
            if holds_definitions and (nearest := suggest(key, lacking)):
                problem, reason = f"The list {key!r} was not read.", "It is not part of the format."
                self.note("unread-list", key, problem, file, reason, f"{nearest} Rename it if so.")

    def take_head(self, game: Node, without: Collection[str] = ()) -> None:
        """Take the facts and the asset list that stand at the top of a whole game."""
        facts = {key: value for key, value in game.value.items() if key not in without}
        with self.faults.caught():
            if isinstance((assets := game.field("assets")).value, dict):
                del facts[assets.steps[-1]]
                self.take_assets(assets, "assets")
        with self.faults.caught():
            self.take_index(Node(game.tree, (), facts))

    def take_index(self, index: Node) -> None:
        """Take the name and other facts of the source."""
        facts = unwrap(index).value
        self.name = validate(IndexRecord, facts, index.tree.file).name or self.name
        self.info = facts

    def take_assets(self, assets: Node, place: str = "") -> None:
        """Take the list of pictures and sounds."""
        listed = unwrap(assets)
        self.assets = validate(AssetRecord, listed.value, listed.tree.file, place).model_dump()
        self.asset_list = listed if listed.tree.format else None

    def take_list(self, kind: str, node: Node) -> dict[str, str]:
        """Take a `list.json`, and return its file name for each id."""
        holder = unwrap(node)
        listed, file = holder.value, node.tree.file
        self.shelves[kind] = Shelf(holder, is_list_of_files=True)
        if not isinstance(listed, dict) and listed != []:
            fix = 'Write it as {"card-h": "H", ...}.'
            raise DataError("should give a file name for each id", file=file, fix=fix)
        limits.refuse_above(MOST[kind], len(listed), f"{kind}s", file=file)
        names = validate(dict[Name, Text | None], listed or {}, file)
        self.file_names[kind] = {key: name or key for key, name in names.items()}
        return self.file_names[kind]

    def take_definition(self, kind: str, listed_id: str, node: Node) -> None:
        """Take the content of a listed file, which may be the backend's word that it has none."""
        if is_refusal(node.value):
            why = f"holds only the message {node.value['message']!r:.100}"
            self.note_absent(kind, listed_id, node.tree.file, why)
        else:
            self.written[kind].append(_written(unwrap(node), "", listed_id))

    def note(self, code: str, subject: str, problem: str, file: Source, why: str, fix: str) -> None:
        """Note what is amiss, but lets the game load."""
        severity: Severity = "error" if code == MISSING_DEFINITION else "warning"
        found = Finding(severity, code, subject, problem, str(file), reason=why, fix=fix)
        self.findings.append(found)

    def note_absent(self, kind: str, listed_id: str, file: Source, why: str = "is absent") -> None:
        """Note that a listed definition does not exist."""
        problem = f"The game loads without the {kind} {listed_id}."
        why, fix = (
            f"It is listed, but its file {why}.",
            "Add the definition, or take it off the list.",
        )
        self.note(MISSING_DEFINITION, listed_id, problem, file, why, fix)

    def note_none(self, kind: str, what: str, fix: str) -> None:
        """Note that the source has no list or table of a kind."""
        problem, why = f"The game has no {kind}s.", f"The source has no {what} of them."
        self.note(MISSING_LIST, f"{kind}s", problem, self.source, why, fix)

    def note_passed_over(self, what: str, file: Source, why: str, fix: str = "") -> None:
        """Note that something which might be of the game was left out."""
        fix = fix or "If you meant it, load it on its own."
        self.note("passed-over", what, f"{what} was passed over.", file, why, fix)


def _written_in(key: str, holder: Node) -> Iterator[Written]:
    """The definitions of a list, of an object by id, or the one that stands for a list."""

    def place(position: str, raw: Any) -> str:
        own_id = raw.get("id") if isinstance(raw, dict) else None
        return f"{position} ({own_id:.60})" if isinstance(own_id, str) and own_id else position

    value = holder.value
    if value is None or isinstance(value, list):
        for number, item in enumerate(holder.children(), 1):
            yield _written(item, place(f"{key} {number}", item.value))
    elif not isinstance(value, dict):
        raise DataError("should be a list of definitions", file=holder.tree.file, place=key)
    elif all(isinstance(each, dict) for each in value.values()):
        yield from (_written(holder.child(name), f"{key}, {name}", name) for name in value)
    else:
        yield _written(holder, place(key, value))


def _written(node: Node, place: str, listed_id: str = "") -> Written:
    """Without the fields and items that were empty cells of a DataFrame, and so are NaN."""
    raw = node.value
    if isinstance(raw, dict):
        raw = {
            name: [item for item in value if item == item] if isinstance(value, list) else value
            for name, value in raw.items()
            if value == value
        }
    return Written(raw, node, place, listed_id)


def unwrap(node: Node) -> Node:
    """What is inside the backend's `{"message", "content"}`."""
    content = node.child("content")
    return content if _is_envelope(node.value) and isinstance(content.value, dict | list) else node


def is_refusal(raw: Any) -> bool:
    """Whether this is how the backend says that it has no such thing: a message alone."""
    return _is_envelope(raw) and "message" in raw and raw.get("content") is None


def _is_envelope(raw: Any) -> bool:
    return isinstance(raw, dict) and raw.keys() <= _ENVELOPE


def leads_outside(name: str) -> bool:
    """Whether a name is absolute, has a drive letter or goes up a folder, on any system."""
    return bool(_OUTWARD.search(name))


def outside_error(name: str, list_file: Source, listed_id: str) -> DataError:
    """The refusal of a listed name that leads outside."""
    fix = "Name a file beside or below the list, without '..', a drive or a leading slash."
    cause = f"{name!r} names a file outside the source"
    return DataError(cause, file=list_file, place=listed_id, fix=fix)
