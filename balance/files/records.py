"""Checks what was read, forgiving the ways in which people type the same thing."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, ClassVar, TypeVar, cast

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from balance import limits
from balance.errors import Faults, Source, suggest

T = TypeVar("T")


def _as_list(value: Any) -> Any:
    if value is None:
        return ()
    return (value,) if isinstance(value, str | int | float | Mapping) else value


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return value


def _lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Many = Annotated[tuple[T, ...], BeforeValidator(_as_list)]
"""A list, for which one item may stand."""
Word = Annotated[T, BeforeValidator(_lower_case)]
"""A lower-case `Literal`, read in any letter case."""
Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_not_a_flag)]
Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Amount = Annotated[Number, Field(ge=0, le=limits.AMOUNT)]
Name = Annotated[str, Field(min_length=1)]


class Record(BaseModel):
    """A record of a game's data: field names in any letter case, null for a field left out.

    Unknown fields are kept in `model_extra`.
    """

    model_config = ConfigDict(frozen=True, extra="allow", coerce_numbers_to_str=True)
    meaningful_nulls: ClassVar[frozenset[str]] = frozenset()

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, raw: Any) -> Any:
        if not isinstance(raw, Mapping):
            return raw
        names = _spellings(cls)
        tidy: dict[Any, Any] = {}
        for key, value in raw.items():
            name = names.get(str(key).strip().casefold())
            if name in tidy:
                raise ValueError(f"the field {name!r} is given twice")
            if name is None or value is not None or name in cls.meaningful_nulls:
                tidy[name or key] = value
        return tidy


class Setting(Record):
    """A record of one of our own files, where an unknown key is a typing slip."""

    model_config = ConfigDict(extra="forbid")


def validate(shape: type[T], raw: Any, file: Source | None, place: str = "") -> T:
    """`raw` as a `shape`, or a `DataError` with every fault in it. `place` is where `raw` is."""
    with Faults(file) as faults:
        try:
            return _adapter(cast(Any, shape)).validate_python(raw)
        except ValidationError as error:
            for details in error.errors():
                cause, fix = _explain(details, shape)
                faults.add(cause, place=_place(place, details["loc"]), fix=fix)
    raise AssertionError("a failed validation always has a fault")


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


@cache
def _spellings(record: type[Record]) -> dict[str, str]:
    names = (field.alias or name for name, field in record.model_fields.items())
    return {name.casefold(): name for name in names}


def _place(outer: str, steps: tuple[int | str, ...]) -> str:
    """'build 2, count': items are counted from 1, as a reader of the file would."""
    place = outer
    for step in steps:
        place += f" {step + 1}" if isinstance(step, int) else f", {step}"
    return f"item{place}" if place.startswith(" ") else place.removeprefix(", ")


def _explain(details: ErrorDetails, shape: Any) -> tuple[str, str]:
    kind, found = details["type"], details["input"]
    if kind == "missing":
        return "is missing", ""
    if kind == "extra_forbidden":
        name = str(details["loc"][-1])
        return "is not a known setting here", suggest(name, _field_names(shape) - {name})
    cause = details["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if kind in ("model_type", "dict_type"):
        cause = "should be a table of names and values"
    if kind == "tuple_type":
        cause = "should be a list"
    if kind == "int_parsing_size":
        cause = "is too large"
    if isinstance(found, str | int | float):
        cause += f" (found {found!r:.60})"
    return cause, ""


def _field_names(shape: Any) -> set[str]:
    schema = _adapter(shape).json_schema()
    records = [schema, *schema.get("$defs", {}).values()]
    return {name for record in records for name in record.get("properties", ())}
