"""Chooses the readers for a file or a folder."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from balance.economy.formats.assembly import Reading, passed_over
from balance.economy.formats.json_files import (
    holds_json_buildings,
    json_buildings,
    names_flows,
    read_json_files,
)
from balance.economy.formats.mapped import KINDS, read_mapped
from balance.economy.formats.sheets import holds_buildings, read_table_file
from balance.errors import DataError, Faults, suggest
from balance.files.mapping import MAPPING_FILE, FileMapping
from balance.files.opening import DOCUMENT_SUFFIXES, Opener
from balance.files.paths import (
    UNITY_OUTPUT,
    YAML_SUFFIXES,
    ending_in,
    file_beside,
    files_under,
    natural_order,
    relative_name,
    root_of,
)
from balance.files.reading import Settings, decode, head, read_json
from balance.files.tables import OTHER_SHEETS, TABLE_SUFFIXES
from balance.files.tables.workbook import UnreadableWorkbook
from balance.findings import Finding

FORMATS = (
    "Buildings are read from effect JSON (id, nom, effets), facility JSON or Unity assets "
    "(facilityId, dailyOutput…), and CSV or xlsx tables (Building, Input, Output…). For any "
    "other layout, `balance init` drafts a mapping."
)
CARD_GAME = "Load it with balance.load_cards."

_OTHER_FILES = {
    **dict.fromkeys(OTHER_SHEETS, "Save it as xlsx or CSV."),
    **dict.fromkeys((".zip", ".unitypackage"), "Unpack it, and give the folder."),
    **dict.fromkeys((".meta", ".cs"), "Give the file or folder of the buildings."),
    ".toml": "Give the file or folder of the buildings, or a mapping for this file.",
}
_EXPLAINED = 20
_CARD_KEY = re.compile(r'"(cards|matters|reactions|reactants)"\s*:', re.IGNORECASE)


def read_source(
    source: Path, settings: Settings | None = None, *, strict: bool = True
) -> tuple[Reading, FileMapping | None]:
    """The buildings in a file or under a folder, and the mapping that was given or lies beside it.

    Files come in the natural order of their paths, or in that of the mapping's rules.
    """
    if not source.exists():
        nearby = (path.name for path in source.parent.glob("*"))
        raise DataError("does not exist", file=source, fix=suggest(source.name, nearby))
    mapping = _mapping(source, settings)
    if mapping and "buildings" in mapping.top.written:
        return _read_with(mapping, source, strict=strict), mapping
    encoding = mapping.opener.encoding if mapping else None
    files = files_under(source) if source.is_dir() else [source]
    reading = (
        _read_folder(source, files, encoding) if source.is_dir() else _read_file(source, encoding)
    )
    if not reading.found:
        _explain_nothing(source, files, encoding)
    if len(reading.time_units) > 1:
        first, other, *_ = reading.time_units.values()
        cause = f"counts time in another unit than {first}"
        raise DataError(cause, file=other, fix="Use one unit, or put both tables in one workbook.")
    reading.findings += _in_another_layout(files, reading)
    root = root_of(source)
    order = {file: natural_order(relative_name(Path(file), root)) for file in reading.files}
    reading.found.sort(key=lambda found: order[found.building.file])
    return reading, mapping


def _in_another_layout(files: Sequence[Path], reading: Reading) -> Iterator[Finding]:
    """Beside the files that were read, those that seem to hold buildings too."""
    read = set(map(Path, reading.files))
    homes, told = {path.parent for path in read}, {each.file for each in reading.findings}
    for path in ending_in(files, *DOCUMENT_SUFFIXES):
        is_beside = path not in read and path.parent in homes
        if is_beside and str(path) not in told and names_flows(path):
            reason = "it seems to hold buildings or recipes, but in a layout of its own"
            note = passed_over(path, reason, "draft a mapping with `balance init --draft`")
            yield replace(note, severity="warning")


def _mapping(source: Path, settings: Settings | None) -> FileMapping | None:
    """One that merely lies beside a file, and names other files, is not meant for it."""
    beside = file_beside(source, MAPPING_FILE) if settings is None else None
    if (settings is None and beside is None) or source.name.casefold() == MAPPING_FILE:
        return None
    mapping = FileMapping(beside or settings or {}, source, KINDS)
    return None if beside and mapping.is_for_other_files else mapping


def _read_with(mapping: FileMapping, source: Path, *, strict: bool) -> Reading:
    reading, usual = read_mapped(mapping, strict=strict)
    reading.absorb(*(_read_file(path, mapping.opener.encoding) for path in usual))
    read = {*usual, *reading.needed}
    if not reading.found:
        raise mapping.top.error(f"finds no buildings in {source}", fix="Check `files` and `each`.")
    if source.is_dir():
        reading.findings += _not_mapped(source, read)
    elif source not in read:
        raise mapping.top.error(f"names other files, but not {source}", fix="Give their folder.")
    return reading


def _not_mapped(folder: Path, read: set[Path]) -> Iterator[Finding]:
    """Beside the mapped files, those that would load with no mapping."""
    homes = {path.parent for path in read}
    for path in sorted(files_under(folder)):
        is_beside = path.parent in homes and path not in read
        if is_beside and (holds_buildings(path) or holds_json_buildings(path) or names_flows(path)):
            fix = f'add [[buildings]] with files = "{path.relative_to(folder).as_posix()}"'
            yield passed_over(path, "the mapping does not name it", fix)


def _read_file(path: Path, encoding: str | None) -> Reading:
    suffix = path.suffix.lower()
    if suffix in _OTHER_FILES:
        raise DataError(
            f"buildings are not read from {suffix} files", file=path, fix=_OTHER_FILES[suffix]
        )
    if suffix == ".asset":
        return _read_assets(path, [path])
    if suffix in TABLE_SUFFIXES:
        return read_table_file(path, encoding, expected=True)
    return json_buildings(Opener().trees(path)[0], expected=True)


def _read_folder(folder: Path, files: Sequence[Path], encoding: str | None) -> Reading:
    copies = _copies(folder, files, encoding)
    reading = _read_files(folder, _outside(copies, files), encoding)
    reason = "it is a copy of this game, with the same ids"
    reading.findings += [passed_over(copy, reason) for copy in copies]
    return reading


def _copies(folder: Path, files: Sequence[Path], encoding: str | None) -> list[Path]:
    """The tuned versions and caches that sit inside the game which they repeat."""
    suspects = {path.parent for path in files if path.name == "scenario.toml"} - {folder}
    suspects |= {path for path in folder.iterdir() if path.name.casefold() in UNITY_OUTPUT}
    own = _ids(folder, _outside(sorted(suspects), files), encoding) if suspects else set()
    inside = {each: [path for path in files if path.is_relative_to(each)] for each in suspects}
    return [each for each in sorted(suspects) if own and own & _ids(each, inside[each], encoding)]


def _outside(folders: Sequence[Path], files: Sequence[Path]) -> list[Path]:
    return [path for path in files if not any(map(path.is_relative_to, folders))]


def _ids(folder: Path, files: Sequence[Path], encoding: str | None) -> set[tuple[str, str]]:
    """Each with its format, since a table of the same buildings is not what a folder copies."""
    try:
        found = _read_files(folder, files, encoding).found
    except DataError:
        return set()  # Then nothing is left out, and the full reading reports the fault.
    return {(each.building.format, each.building.id) for each in found}


def _read_files(folder: Path, files: Sequence[Path], encoding: str | None) -> Reading:
    reading, in_yaml = Reading(), filter(holds_json_buildings, ending_in(files, *YAML_SUFFIXES))
    with Faults() as faults:
        with faults.caught():
            reading.absorb(read_json_files(ending_in(files, ".json")))
        with faults.caught():
            reading.absorb(_read_assets(folder, files))
        reading.absorb(*faults.map(lambda path: _read_file(path, encoding), in_yaml))
        defined, tables = reading.ids, ending_in(files, *TABLE_SUFFIXES)
        reading.absorb(*faults.map(lambda path: _read_table(path, defined, encoding), tables))
    for path in ending_in(files, *OTHER_SHEETS):
        reason = f"{path.suffix} files are not read"
        reading.findings.append(passed_over(path, reason, "save it as xlsx or CSV"))
    return reading


def _read_assets(source: Path, files: Sequence[Path]) -> Reading:
    if not ending_in(files, ".asset"):
        return Reading()
    from balance.economy.formats import unity  # with the parsers of YAML and C#

    return unity.read_assets(source, files)


def _read_table(path: Path, defined: set[str], encoding: str | None) -> Reading:
    """Beside JSON or assets, a table may be just an export of them, or someone's locked notes."""
    try:
        table = read_table_file(path, encoding)
    except UnreadableWorkbook:
        if not defined:
            raise
        return Reading(findings=[passed_over(path, "it is damaged, or has a password")])
    if table.found and table.ids <= defined:
        return Reading(findings=[passed_over(path, "other files define all of its buildings")])
    return table


def _explain_nothing(source: Path, files: Sequence[Path], encoding: str | None) -> NoReturn:
    json_files = ending_in(files, ".json")
    if any(_is_of_a_card_game(path) for path in json_files):
        raise DataError("holds a card game, not buildings", file=source, fix=CARD_GAME)
    if ending_in(files, ".asset"):
        from balance.economy.formats import unity

        raise unity.no_facilities(source, files)
    with Faults() as faults:
        faults.map(read_json, json_files[:_EXPLAINED])
        tables = ending_in(files, ".csv", ".xlsx", *OTHER_SHEETS)[:_EXPLAINED]
        faults.map(lambda path: _read_file(path, encoding), tables)
        faults.add("holds no buildings", file=source, fix=FORMATS)
    raise AssertionError("a fault was added")


def _is_of_a_card_game(path: Path) -> bool:
    kinds = ("card", "matter", "reaction")
    in_layout = path.parent.name.casefold().removesuffix("s") in kinds
    named = path.stem.casefold().removesuffix("s") in kinds
    return in_layout or named or bool(_CARD_KEY.search(decode(head(path), "replace")))
