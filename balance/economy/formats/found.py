"""What every reader hands back: buildings, and where each of their numbers is written."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from balance.economy.spec import Building
from balance.files.tree import Node
from balance.files.unity import Assets
from balance.files.write_back import Slot
from balance.findings import Finding
from balance.formatting import capitalised, listing


class Number(NamedTuple):
    """One number of a building: its own, that of a recipe, or that of the effect at a position."""

    field: str
    of: str | int = ""


@dataclass(frozen=True)
class Found:
    """A building in its file. A number has several slots where the data repeats it."""

    building: Building
    record: Node
    slots: Mapping[Number, tuple[Slot, ...]] = field(default_factory=dict)

    @property
    def place(self) -> str:
        return self.record.place

    @property
    def path(self) -> Path:
        return Path(self.building.file)


@dataclass
class Reading:
    """The buildings of a source, and the other files without which they would not load."""

    found: list[Found] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    needed: set[Path] = field(default_factory=set)
    unused: dict[str, str] = field(default_factory=dict)  # fields with numbers, and a file of each
    time_units: dict[float, str] = field(default_factory=dict)  # in seconds, and a file of each

    @property
    def ids(self) -> set[str]:
        return {each.building.id for each in self.found}

    @property
    def files(self) -> set[str]:
        return {each.building.file for each in self.found}

    def absorb(self, other: "Reading") -> None:
        self.found += other.found
        self.findings += other.findings
        self.needed |= other.needed
        self.time_units |= other.time_units
        self.unused = other.unused | self.unused


def passed_over(
    path: Path, reason: str, fix: str = "load it on its own", part: str = ""
) -> Finding:
    """The note that a file, a folder or a `part` of a file may hold buildings, but was left out."""
    subject = f"{path.name}, {part}" if part else path.name
    return Finding(
        "info",
        "passed-over",
        subject,
        f"{subject} was passed over.",
        str(path),
        reason=f"{capitalised(reason)}.",
        fix=f"If you meant it, {fix}.",
    )


def dropped_fields(assets: Assets | None) -> Iterator[Finding]:
    if dropped := assets and assets.dropped:
        yield Finding(
            "warning",
            "dropped-field",
            listing(dropped, 3),
            f"The numbers under {listing(map(repr, dropped), 12)} are ignored, as in Unity.",
            next(iter(dropped.values())),
            reason="They are in the assets, but the script no longer has these fields.",
            fix="If a field was renamed, give it [FormerlySerializedAs] in the C#.",
        )
