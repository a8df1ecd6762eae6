"""Chooses the readers for a file or a folder."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from balance.economy.formats.found import Reading, passed_over
from balance.economy.formats.json_files import json_buildings, read_json_files
from balance.economy.formats.tables import TABLE_SUFFIXES, read_table_file
from balance.economy.formats.tables.workbook import UnreadableWorkbook
from balance.economy.formats.unity import explain_no_facilities, read_assets
from balance.errors import DataError, Faults, suggest
from balance.files.folders import (
    UNITY_OUTPUT,
    files_under,
    head,
    natural_order,
    relative_name,
    root_of,
)
from balance.files.reading import read_json
from balance.files.text_edit import decode

FORMATS = (
    "Buildings are read from effect JSON (id, nom, effets), facility JSON or Unity assets "
    "(facilityId, dailyOutput…), and CSV or xlsx tables (building, operation, key, amount)."
)
CARD_GAME = "Load it with balance.load_cards."

_OTHER_SHEETS = (".xls", ".xlsb", ".ods", ".numbers")
_OTHER_FILES = {
    **dict.fromkeys(_OTHER_SHEETS, "Save it as xlsx or CSV."),
    **dict.fromkeys((".zip", ".unitypackage"), "Unpack it, and give the folder."),
    **dict.fromkeys((".toml", ".meta", ".cs"), "Give the file or folder of the buildings."),
}
_EXPLAINED = 20
_CARD_KEY = re.compile(r'"(cards|matters|reactions|reactants)"\s*:', re.IGNORECASE)


def read_source(source: Path) -> Reading:
    """The buildings in a file or under a folder, in the natural order of their paths."""
    if not source.exists():
        nearby = (path.name for path in source.parent.glob("*"))
        raise DataError("does not exist", file=source, fix=suggest(source.name, nearby))
    files = files_under(source) if source.is_dir() else [source]
    reading = _read_folder(source, files) if source.is_dir() else _read_file(source)
    if not reading.found:
        _explain_nothing(source, files)
    root = root_of(source)
    reading.found.sort(key=lambda found: natural_order(relative_name(found.path, root)))
    return reading


def _read_file(path: Path) -> Reading:
    suffix = path.suffix.lower()
    if suffix in _OTHER_FILES:
        raise DataError(
            f"buildings are not read from {suffix} files", file=path, fix=_OTHER_FILES[suffix]
        )
    if suffix == ".asset":
        return read_assets(path, [path])
    if suffix in TABLE_SUFFIXES:
        return Reading(read_table_file(path, expected=True))
    return Reading(json_buildings(read_json(path), str(path), expected=True))


def _read_folder(folder: Path, files: Sequence[Path]) -> Reading:
    copies = _copies(folder, files)
    reading = _read_files(folder, _outside(copies, files))
    reason = "it is a copy of this game, with the same ids"
    reading.findings += [passed_over(copy, reason) for copy in copies]
    return reading


def _copies(folder: Path, files: Sequence[Path]) -> list[Path]:
    """The tuned versions and caches that sit inside the game which they repeat."""
    suspects = {path.parent for path in files if path.name == "scenario.toml"} - {folder}
    suspects |= {path for path in folder.iterdir() if path.name.casefold() in UNITY_OUTPUT}
    own = _ids(folder, _outside(sorted(suspects), files)) if suspects else set()
    return [
        suspect
        for suspect in sorted(suspects)
        if own and own & _ids(suspect, [path for path in files if path.is_relative_to(suspect)])
    ]


def _outside(folders: Sequence[Path], files: Sequence[Path]) -> list[Path]:
    return [path for path in files if not any(map(path.is_relative_to, folders))]


def _ids(folder: Path, files: Sequence[Path]) -> set[tuple[str, str]]:
    """Each with its format, since a table of the same buildings is not what a folder copies."""
    try:
        found = _read_files(folder, files).found
    except DataError:
        return set()  # Then nothing is left out, and the full reading reports the fault.
    return {(each.building.format, each.building.id) for each in found}


def _having(files: Sequence[Path], *suffixes: str) -> list[Path]:
    return sorted(path for path in files if path.name.lower().endswith(suffixes))


def _read_files(folder: Path, files: Sequence[Path]) -> Reading:
    reading = Reading()
    with Faults() as faults:
        with faults.caught():
            reading.absorb(read_json_files(_having(files, ".json")))
        with faults.caught():
            reading.absorb(read_assets(folder, files))
        defined = reading.ids
        for path in _having(files, *TABLE_SUFFIXES):
            with faults.caught():
                reading.absorb(_read_table(path, defined))
    for path in _having(files, *_OTHER_SHEETS):
        reason = f"{path.suffix} files are not read"
        reading.findings.append(passed_over(path, reason, "save it as xlsx or CSV"))
    return reading


def _read_table(path: Path, defined: set[str]) -> Reading:
    """Beside JSON or assets, a table may be just an export of them, or someone's locked notes."""
    try:
        table = Reading(read_table_file(path))
    except UnreadableWorkbook:
        if not defined:
            raise
        return Reading(findings=[passed_over(path, "it is damaged, or has a password")])
    if table.found and table.ids <= defined:
        return Reading(findings=[passed_over(path, "other files define all of its buildings")])
    return table


def _explain_nothing(source: Path, files: Sequence[Path]) -> NoReturn:
    json_files = _having(files, ".json")
    if any(_is_of_a_card_game(path) for path in json_files):
        raise DataError("holds a card game, not buildings", file=source, fix=CARD_GAME)
    explain_no_facilities(source, files)
    with Faults() as faults:
        for path in json_files[:_EXPLAINED]:
            with faults.caught():
                read_json(path)
        for path in _having(files, ".csv", ".xlsx", *_OTHER_SHEETS)[:_EXPLAINED]:
            with faults.caught():
                _read_file(path)
        faults.add("holds no buildings", file=source, fix=FORMATS)
    raise AssertionError("a fault was added")


def _is_of_a_card_game(path: Path) -> bool:
    kinds = ("card", "matter", "reaction")
    in_layout = path.parent.name.casefold().removesuffix("s") in kinds
    named = path.stem.casefold().removesuffix("s") in kinds
    return in_layout or named or bool(_CARD_KEY.search(decode(head(path), "replace")))
