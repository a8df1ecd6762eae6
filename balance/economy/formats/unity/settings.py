"""`unity.toml`: what a project calls the things that the facility format names."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from balance.economy.formats.records import FACILITY_FIELDS
from balance.errors import suggest
from balance.files.reading import read_toml
from balance.files.records import Name, Setting, Whole, validate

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


def read_unity_settings(path: Path) -> UnitySettings:
    return validate(UnitySettings, read_toml(path), path)
