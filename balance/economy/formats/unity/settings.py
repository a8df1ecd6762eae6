"""`unity.toml`: what a project calls the things that the facility format names."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from balance.economy.formats.json_records import FACILITY_FIELDS, RULE_FIELDS
from balance.errors import DataError, suggest
from balance.files.reading import read_toml
from balance.files.records import Name, Setting, Whole, validate
from balance.files.tree import Node
from balance.files.unity import BUILT_IN, plain_name
from balance.files.unity.project import Project

SETTINGS_FILE = "unity.toml"

_OURS = {name.casefold(): name for name in (*FACILITY_FIELDS, "type", "amount")}


def _numbered(names: Any) -> Any:
    if not isinstance(names, list):
        return names
    if len(set(map(str, names))) < len(names):
        raise ValueError("a name is listed twice")
    return {str(name): number for number, name in enumerate(names)}


Members = Annotated[dict[Name, Whole], BeforeValidator(_numbered)]
"""An enum: a list of names counted from 0, or a table of names and numbers."""


class UnitySettings(Setting):
    resources: Members | None = None
    categories: Members | None = None
    resource_enum: Name = "ResourceType"
    category_enum: Name = "FacilityCategory"
    fields: dict[str, Name] = Field(default_factory=dict)

    @field_validator("fields")
    @classmethod
    def _our_names(cls, fields: dict[str, str]) -> dict[str, str]:
        for name in fields:
            if name.casefold() in cls.model_fields:
                raise ValueError(f"{name} belongs above the [fields] line")
            if name.casefold() not in _OURS:
                fix = suggest(name, _OURS.values()) or 'Each line is: ourName = "theirName"'
                raise ValueError(f"{name!r} is not a field of a facility. {fix}")
        return {_OURS[name.casefold()]: theirs for name, theirs in fields.items()}

    def theirs(self, ours: str) -> str:
        """The project's name for one of our fields."""
        return self.fields.get(ours, ours)

    def find(self, holder: Node, ours: str) -> Node:
        """One of our fields, whether C# calls it `amount`, `Amount`, `_amount` or `m_Amount`.

        A field that holds a rule may also be in just one of the structs that are here.
        """
        absent = Node(holder.tree, (*holder.steps, f"absent {ours}"), None)
        return self._found(holder, ours) or absent

    def has(self, holder: Node, ours: str) -> bool:
        """Also if it is an empty reference."""
        return self._found(holder, ours) is not None

    def _found(self, holder: Node, ours: str) -> Node | None:
        found = self._spelt(holder, ours)[:1]
        if not found and ours in RULE_FIELDS:
            structs = (each for each in holder.children() if type(each.value) is dict)
            found = [field for struct in structs for field in self._spelt(struct, ours)[:1]]
        return found[0] if len(found) == 1 else None

    def _spelt(self, holder: Node, ours: str) -> list[Node]:
        theirs = self.theirs(ours)
        if not isinstance(holder.value, dict):
            return []
        is_taken = plain_name(ours) in map(plain_name, self.fields.values())
        if is_taken and ours not in _OURS.values():
            return []  # as when the consumption is called `upkeep`
        own = (name for name in holder.value if name not in BUILT_IN)
        alike = [name for name in own if plain_name(name) == plain_name(theirs)]
        return [holder.child(name) for name in ([theirs] if theirs in holder.value else alike)]


def find_settings(project: Project, files: Sequence[Path]) -> UnitySettings:
    """From `unity.toml` among the files, or else in a folder of the project above them."""
    paths = sorted(path for path in files if path.name.lower() == SETTINGS_FILE)
    if not paths:
        last = project.top.parent if project.top.name == "Assets" else project.top
        above = (
            each / SETTINGS_FILE for each in project.source.parents if each.is_relative_to(last)
        )
        paths = [path for path in above if path.is_file()][:1]
    read = [validate(UnitySettings, read_toml(path), path) for path in paths]
    if different := [path for path, each in zip(paths, read, strict=True) if each != read[0]]:
        cause = f"differs from {paths[0]}, and one source can only have one"
        raise DataError(cause, file=different[0], fix="Keep one, or load one folder at a time.")
    project.needed.update(paths[:1])
    return read[0] if read else UnitySettings()
