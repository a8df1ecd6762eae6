"""When a project names things differently: what was seen, and the `unity.toml` that maps it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from balance.economy.formats.records import FACILITY_FIELDS
from balance.economy.formats.unity.assets import (
    FORCE_TEXT,
    LFS_PULL,
    Fields,
    is_binary,
    is_lfs_pointer,
    plain_name,
)
from balance.economy.formats.unity.project import Project
from balance.economy.formats.unity.search import asset_paths
from balance.economy.formats.unity.settings import SETTINGS_FILE, UnitySettings
from balance.errors import DataError
from balance.files.folders import head
from balance.formatting import counted, listing

_KINDS_SHOWN = 5
_EXAMINED_OF_A_KIND = 20
_EXAMINED_BYTES = 2**20
_SCRIPT = re.compile(rb"m_Script: \{[^}]*\}")
_LIST_WORDS = {
    "dailyConsumption": "consum|input|upkeep|ingredient|maint|need",
    "dailyOutput": "output|produc|yield|income|result|generat",
    "buildCost": "cost|price|requir",
}
_VALUE_WORDS = {
    "facilityId": "^(building|facility)_?id$",
    "displayName": "name$|^title$",
    "buildTime": "(build|construct).*(time|duration|days|turns)",
    "upgradeTarget": "^(upgrade|next)(s?to|level|tier|building|target)?$",
    "requiresOperator": "(need|require).*(worker|operator|staff)$",
}
_AMOUNT_WORDS = "amount|count|quantity|qty|value|num"


def explain_no_facilities(source: Path, files: Sequence[Path]) -> None:
    """If there are assets, raise a `DataError` that says why none of them is a facility."""
    paths = asset_paths(files)
    if not paths:
        return
    project = Project(source, files)
    kinds = sorted(_kinds(project, paths), key=lambda kind: -_likeness(kind[1]))
    cause = f"no facility was found in {counted(len(paths), 'Unity asset')}"
    binary = [path.name for path in paths if is_binary(head(path))]
    fix = f"Binary assets cannot be read: {listing(binary, 3)}. {FORCE_TEXT} " if binary else ""
    fix = (fix + lfs_fix(paths)).strip()
    if kinds:
        seen = (
            f"- {listing((path.name for path in group), 3)}: {listing(fields.own(), most=20)}"
            for group, fields in kinds[:_KINDS_SHOWN]
        )
        lines = [
            f"A facility has fields such as {listing(FACILITY_FIELDS[4:7])}. The fields seen are:",
            *seen,
            f"If the first are facilities, check this and save it beside them as {SETTINGS_FILE}:",
            _mapping(kinds[0][1]),
        ]
        fix = "\n".join([fix, *lines])
    elif not any(head(path).strip() for path in paths):
        cause = "is empty" if source.is_file() else "holds only empty assets"
    raise DataError(cause, file=source, fix=fix.strip())


def lfs_fix(paths: Sequence[Path]) -> str:
    """What to do about the Git LFS pointers among these assets; nothing if there are none."""
    names = [path.name for path in paths if is_lfs_pointer(head(path))]
    return f"Git LFS pointers cannot be read: {listing(names, 3)}. {LFS_PULL}" if names else ""


def member_fix(item: Any, settings: UnitySettings) -> tuple[str, str]:
    """The cause and the fix for an amount that lacks its resource or its number."""
    wanted = f"{settings.theirs('type')} and {settings.theirs('amount')}"
    if not isinstance(item, Fields):
        return f"should list amounts, each with {wanted}", ""
    cause = f"an amount should have {wanted}, but has {listing(item) or 'nothing'}"
    lines = _lines(_members(item)) if len(item) > 1 else []
    return cause, "\n".join([f"Write in {SETTINGS_FILE}:", "[fields]", *lines]) if lines else ""


def amount_lists(fields: Fields) -> dict[str, Fields]:
    """The fields that look like lists of amounts, each with its first item."""
    values = ((name, fields[name]) for name in fields.own())
    firsts = (
        (name, value[0] if value and isinstance(value, list) else value) for name, value in values
    )
    return {name: item for name, item in firsts if isinstance(item, Fields) and _members(item)}


def _kinds(project: Project, paths: Sequence[Path]) -> Iterator[tuple[list[Path], Fields]]:
    """For each script, its assets and their fields, each with a value where one is set."""
    by_script: dict[bytes, list[Path]] = {}
    for path in paths:
        if (script := _SCRIPT.search(head(path))) and path.stat().st_size < _EXAMINED_BYTES:
            by_script.setdefault(script[0], []).append(path)
    for group in by_script.values():
        merged = Fields()
        for path in group[:_EXAMINED_OF_A_KIND]:
            with suppress(DataError):
                for asset in project.assets(path):
                    merged |= {
                        key: value for key, value in asset.fields.items() if not merged.get(key)
                    }
        if merged.own():
            yield group, merged


def _likeness(fields: Fields) -> int:
    return 10 * len(amount_lists(fields)) + len(_guesses(fields))


def _mapping(fields: Fields) -> str:
    guesses = _guesses(fields)
    lines = _lines(guesses)
    if not guesses.keys() & _LIST_WORDS.keys():
        lines += [f'# {ours} = "their list of amounts"' for ours in _LIST_WORDS]
    return "\n".join(["[fields]", *lines])


def _guesses(fields: Fields) -> dict[str, str]:
    """Their name for each of ours, as far as the words in it tell."""
    lists, guesses = amount_lists(fields), dict[str, str]()
    for ours, words in _LIST_WORDS.items():
        if theirs := _first_with(words, (name for name in lists if name not in guesses.values())):
            guesses[ours] = theirs
    if guesses:
        guesses |= _members(lists[next(iter(guesses.values()))])
    matches = ((ours, _first_with(words, fields.own())) for ours, words in _VALUE_WORDS.items())
    return guesses | {ours: theirs for ours, theirs in matches if theirs}


def _members(item: Fields) -> dict[str, str]:
    amount = _first_with(_AMOUNT_WORDS, item)
    others = [name for name in item if name != amount]
    return {"type": others[0], "amount": amount} if amount and others else {}


def _first_with(words: str, names: Iterable[str]) -> str | None:
    return next((name for name in names if re.search(words, plain_name(name))), None)


def _lines(guesses: dict[str, str]) -> list[str]:
    return [f'{ours} = "{theirs}"' for ours, theirs in guesses.items() if ours != theirs]
