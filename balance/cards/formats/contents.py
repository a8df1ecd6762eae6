"""What a source holds, as it was written: the form that every layout is read into."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from balance import limits
from balance.cards.formats.records import AssetList, Index, Text
from balance.errors import DataError, Faults, Source
from balance.files.json_edit import Steps
from balance.files.records import Name, validate
from balance.findings import Finding

MOST = {"card": limits.CARD_KINDS, "matter": limits.MATTERS, "reaction": limits.REACTIONS}
KINDS = tuple(MOST)
INDEX_NAMES = ("index.json", "description.json")
MISSING_DEFINITION = "missing-definition"
MISSING_LIST = "missing-list"

_ENVELOPE = frozenset({"message", "content", "code", "status"})


class Definition(NamedTuple):
    """One JSON object of a source, unchecked, and where it is."""

    raw: Any
    file: str
    place: str = ""
    listed_id: str = ""  # the key that a list has it under
    steps: Steps = ()  # from the top of its file down to it


@dataclass
class Contents:
    """Filled in by a reader."""

    source: str  # an absolute path or a URL; empty for a dict
    name: str  # until the index gives a better one
    definitions: dict[str, list[Definition]] = field(
        default_factory=lambda: {kind: [] for kind in KINDS}
    )
    file_names: dict[str, dict[str, str]] = field(default_factory=dict)  # by kind, then id
    index: Definition | None = None
    is_named: bool = False  # by its index
    assets: dict[str, Any] | None = None
    findings: list[Finding] = field(default_factory=list)
    faults: Faults = field(default_factory=Faults)  # raised with those of the definitions

    @property
    def info(self) -> dict[str, Any]:
        """The facts in the index."""
        return self.index.raw if self.index else {}

    def take_index(self, raw: Any, file: Source) -> None:
        """Take the name and other facts of the source."""
        index, steps = unwrap(raw)
        name = validate(Index, index, file).name
        self.name, self.is_named = name or self.name, bool(name)
        self.index = Definition(index, str(file), steps=steps)

    def take_assets(self, raw: Any, file: Source, place: str = "") -> None:
        """Take the list of pictures and sounds."""
        assets, _ = unwrap(raw)
        self.assets = validate(AssetList, assets, file, place).model_dump()

    def take_list(self, kind: str, raw: Any, file: Source) -> dict[str, str]:
        """Take a `list.json`, and return its file name for each id."""
        listed, _ = unwrap(raw)
        if not isinstance(listed, dict) and listed != []:
            fix = 'Write it as {"card-h": "H", ...}.'
            raise DataError("should give a file name for each id", file=file, fix=fix)
        limits.refuse_above(MOST[kind], len(listed), f"{kind}s", file=file)
        names = validate(dict[Name, Text | None], listed or {}, file)
        self.file_names[kind] = {key: name or key for key, name in names.items()}
        return self.file_names[kind]

    def take_definition(self, kind: str, listed_id: str, raw: Any, file: Source) -> None:
        """Take the content of a listed file, which may be the backend's word that it has none."""
        if is_refusal(raw):
            self.note_absent(kind, listed_id, file, f"holds only the message {_message(raw)}")
            return
        content, steps = unwrap(raw)
        self.definitions[kind].append(Definition(content, str(file), "", listed_id, steps))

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


def unwrap(raw: Any) -> tuple[Any, Steps]:
    """What is inside the backend's `{"message", "content"}`, and the steps down to it."""
    if _is_envelope(raw) and isinstance(raw.get("content"), dict | list):
        return raw["content"], ("content",)
    return raw, ()


def is_refusal(raw: Any) -> bool:
    """Whether this is how the backend says that it has no such thing: a message alone."""
    return _is_envelope(raw) and "message" in raw and raw.get("content") is None


def _is_envelope(raw: Any) -> bool:
    return isinstance(raw, dict) and raw.keys() <= _ENVELOPE


def _message(refusal: dict[str, Any]) -> str:
    return f"{refusal['message']!r:.100}"
