"""What every reader hands back: buildings, and where each of their numbers is written."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from balance.economy.spec import Building
from balance.findings import Finding

Editor = Callable[[bytes, Mapping[Any, float]], bytes]
"""From a file's content and a new number for some of its slots, the new content."""


@dataclass(frozen=True)
class Found:
    """A building in its file. A slot is the position of a number, in the editor's own terms."""

    building: Building
    place: str
    editor: Editor | None = None
    amount_slots: tuple[Hashable, ...] = ()  # one for each effect
    time_slots: tuple[Hashable, ...] = ()  # a table may repeat the build time
    holds_fractions: Callable[[str], bool] = lambda field: True  # of "amount" or "buildTime"

    @property
    def path(self) -> Path:
        return Path(self.building.file)


@dataclass
class Reading:
    """The buildings of a source, and the other files without which they would not load."""

    found: list[Found] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    needed: set[Path] = field(default_factory=set)

    @property
    def ids(self) -> set[str]:
        return {each.building.id for each in self.found}

    def absorb(self, other: "Reading") -> None:
        self.found += other.found
        self.findings += other.findings
        self.needed |= other.needed


def passed_over(path: Path, reason: str, fix: str = "load it on its own") -> Finding:
    """The note that a file or folder, which might have held buildings, was left out."""
    message = f"{path.name} was passed over: {reason}. If you meant it, {fix}."
    return Finding("info", "passed-over", path.name, message, str(path))
