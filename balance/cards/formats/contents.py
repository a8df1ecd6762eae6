"""What a source holds, as it was written: the form that every layout is read into."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from balance import limits
from balance.cards.formats.records import AssetList, Index, Text
from balance.errors import DataError, Faults, Source
from balance.files.mapping import FileMapping
from balance.files.records import Name, validate
from balance.files.tree import Node, Steps
from balance.findings import Finding

MOST = {"card": limits.CARD_KINDS, "matter": limits.MATTERS, "reaction": limits.REACTIONS}
KINDS = tuple(MOST)
INDEX_NAMES = ("index.json", "description.json")
MISSING_DEFINITION = "missing-definition"
MISSING_LIST = "missing-list"

_ENVELOPE = frozenset({"message", "content", "code", "status"})


Cells = Mapping[str, list[Node]]
"""Where each field of a record stands, or would stand. A list may take several columns."""


class Definition(NamedTuple):
    """One record of a source in the form of the JSON format, unchecked, and where it is."""

    raw: Any
    node: Node
    place: str = ""
    listed_id: str = ""  # the key that a list has it under
    cells: Cells | None = None  # None if it is written in that format

    @property
    def file(self) -> str:
        return self.node.tree.file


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
    definitions: dict[str, list[Definition]] = field(
        default_factory=lambda: {kind: [] for kind in KINDS}
    )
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
        self.name = validate(Index, facts, index.tree.file).name or self.name
        self.info = facts

    def take_assets(self, assets: Node, place: str = "") -> None:
        """Take the list of pictures and sounds."""
        listed = unwrap(assets)
        self.assets = validate(AssetList, listed.value, listed.tree.file, place).model_dump()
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
            content = unwrap(node)
            self.definitions[kind].append(Definition(content.value, content, "", listed_id))

    def note_absent(self, kind: str, listed_id: str, file: Source, why: str = "is absent") -> None:
        """Note that a listed definition does not exist."""
        self.findings.append(
            Finding(
                "error",
                MISSING_DEFINITION,
                listed_id,
                f"The game loads without the {kind} {listed_id}.",
                str(file),
                reason=f"It is listed, but its file {why}.",
                fix="Add the definition, or take it off the list.",
            )
        )

    def note_none(self, kind: str, what: str, fix: str) -> None:
        """Note that the source has no list or table of a kind."""
        problem, reason = f"The game has no {kind}s.", f"The source has no {what} of them."
        self.findings.append(
            Finding(
                "warning", MISSING_LIST, f"{kind}s", problem, self.source, reason=reason, fix=fix
            )
        )

    def note_passed_over(
        self,
        what: str,
        file: Source,
        reason: str,
        fix: str = "If you meant it, load it on its own.",
    ) -> None:
        """Note that something which might be of the game was left out."""
        problem = f"{what} was passed over."
        self.findings.append(
            Finding("warning", "passed-over", what, problem, str(file), reason=reason, fix=fix)
        )


def unwrap(node: Node) -> Node:
    """What is inside the backend's `{"message", "content"}`."""
    content = node.child("content")
    return content if _is_envelope(node.value) and isinstance(content.value, dict | list) else node


def is_refusal(raw: Any) -> bool:
    """Whether this is how the backend says that it has no such thing: a message alone."""
    return _is_envelope(raw) and "message" in raw and raw.get("content") is None


def _is_envelope(raw: Any) -> bool:
    return isinstance(raw, dict) and raw.keys() <= _ENVELOPE
