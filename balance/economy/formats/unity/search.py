"""Picks the facilities out of a project's assets, parsing only those that may hold one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from balance.economy.formats.json_records import AMOUNT_LISTS, RULE_FIELDS
from balance.economy.formats.unity.settings import UnitySettings
from balance.errors import DataError, Faults
from balance.files.reading import head, mentions, read_bytes
from balance.files.tree import Node, Unreadable
from balance.files.unity import Assets, UnityTree, plain_name
from balance.files.unity.assets import FORCE_TEXT, LFS_PULL, is_binary, is_lfs_pointer
from balance.files.unity.prefabs import Scripted
from balance.formatting import counted, listing

_FLOWS = ("dailyOutput", "dailyConsumption")


@dataclass(frozen=True)
class Facility:
    """A whole object, or one item of a list in an object."""

    tree: UnityTree
    record: Node

    @property
    def is_whole_asset(self) -> bool:
        return len(self.record.steps) == 1

    @property
    def scripted(self) -> Scripted:
        return self.tree.objects[int(self.record.steps[0])]


def asset_paths(files: Sequence[Path]) -> list[Path]:
    return sorted(path for path in files if path.name.lower().endswith(".asset"))


def find_facilities(
    assets: Assets, settings: UnitySettings, paths: Sequence[Path]
) -> list[Facility]:
    """The facilities in these assets. A damaged one is a fault, never just another asset."""
    names = {
        plain_name(settings.theirs(name)) for name in ("facilityId", *_telling_lists(settings))
    }
    marks = names | assets.project.scripts.former_names(names)
    marks |= {settings.theirs(name).encode("utf-16-le").hex() for name in _FLOWS}  # as Odin's bytes
    by_path: dict[Path, list[Facility]] = {}

    def look_for(words: set[str]) -> list[Facility]:
        for path in (path for path in paths if path not in by_path):
            with faults.caught():
                if words and mentions(path, words):
                    by_path[path] = []
                    by_path[path] += facilities_in(assets.tree(path), settings)
        return [each for path in paths for each in by_path.get(path, ())]

    with Faults() as faults:
        found = look_for(marks)
        # An old asset may have none of the fields, and still be of a facility's script.
        found = look_for(
            {f"guid: {each.scripted.script}," for each in found if each.is_whole_asset}
        )
        found = _without_lookalikes(found, settings)
        folders = {each.tree.path.parent for each in found}
        for path in paths:
            if path.parent in folders and is_lfs_pointer(head(path)):
                with faults.caught():
                    assets.tree(path)
        for path in _cut_short(found, paths):
            fix = "Restore it, or save it again from Unity, which ends a file with a line break."
            faults.add("is empty or cut short", file=path, fix=fix)
    return found


def facilities_in(tree: UnityTree, settings: UnitySettings) -> Iterator[Facility]:
    """Each object that is a facility, and the facilities that the others list."""
    waiting = [tree.top]
    while waiting:
        node = waiting.pop()
        if type(node.value) is dict and _is_facility(node, settings):
            yield Facility(tree, node)
        elif type(node.value) in (dict, list):
            waiting += reversed(list(node.children()))


def explain_no_facilities(source: Path, files: Sequence[Path]) -> None:
    """If there are assets, raise a `DataError` that says that none of them is a facility."""
    paths = asset_paths(files)
    if paths and not any(head(path).strip() for path in paths):
        raise DataError("is empty" if source.is_file() else "holds only empty assets", file=source)
    if paths:
        binary = listing((path.name for path in paths if is_binary(head(path))), 3)
        fixes = [
            "If your assets have other fields than dailyOutput, `balance init` drafts a mapping.",
            binary and f"Binary assets cannot be read: {binary}. {FORCE_TEXT}",
            lfs_fix(paths),
        ]
        cause = f"no facility was found in {counted(len(paths), 'Unity asset')}"
        raise DataError(cause, file=source, fix=" ".join(filter(None, fixes)))


def lfs_fix(paths: Sequence[Path]) -> str:
    """What to do about the Git LFS pointers among these assets; nothing if there are none."""
    names = [path.name for path in paths if is_lfs_pointer(head(path))]
    return f"Git LFS pointers cannot be read: {listing(names, 3)}. {LFS_PULL}" if names else ""


def _without_lookalikes(found: list[Facility], settings: UnitySettings) -> list[Facility]:
    """A resident eats daily too. Beside facilities with ids, flows alone do not make one."""

    def has(facility: Facility, *names: str) -> bool:
        return any(settings.has(facility.record, name) for name in names)

    if not any(has(each, "facilityId") for each in found):
        return found
    marks = {"facilityId", *RULE_FIELDS} - {*_FLOWS}
    scripts = {each.scripted.script for each in found if has(each, *marks)}
    return [each for each in found if each.scripted.script in scripts]


def _telling_lists(settings: UnitySettings) -> tuple[str, ...]:
    """Units and technologies have a cost too: it only tells if nothing else is mapped."""
    only_cost = settings.fields.keys() & AMOUNT_LISTS.keys() == {"buildCost"}
    return (*_FLOWS, "buildCost") if only_cost else _FLOWS


def _is_facility(node: Node, settings: UnitySettings) -> bool:
    flows = (settings.find(node, name) for name in _telling_lists(settings))
    own = (flow for flow in flows if flow.steps[:-1] == node.steps)
    if any(isinstance(flow.value, list | dict | Unreadable) for flow in own):
        return True
    # An id that is mapped to something as common as `id` says nothing by itself.
    if not any(plain_name(name) == "facilityid" for name in node.value):
        return False
    rules = RULE_FIELDS if len(node.steps) == 1 else AMOUNT_LISTS
    return any(settings.has(node, name) for name in rules)


def _cut_short(found: Sequence[Facility], paths: Sequence[Path]) -> Iterator[Path]:
    """YAML that stops early often still parses. But Unity ends every file with a line break."""
    assets = (each.scripted for each in found if each.is_whole_asset)
    by_size = sorted(assets, key=lambda asset: len(asset.fields))
    last_field = {asset.script: next(reversed(asset.fields)) for asset in by_size}
    last_in_file = {each.tree.path: each.scripted for each in found}
    folders = {folder for path in last_in_file for folder in path.parents}
    scripts = [script.encode() for script in last_field if script]
    for path in paths:
        if last := last_in_file.get(path):
            lacking = last.script in last_field and last_field[last.script] not in last.fields
            if lacking and not read_bytes(path).rstrip(b"\0").endswith((b"\n", b"\r")):
                yield path
        elif path.parent in folders and _is_a_stump(head(path), scripts):
            yield path


def _is_a_stump(content: bytes, scripts: Sequence[bytes]) -> bool:
    """It ends before it names its script, or has the script of a facility and not its fields."""
    if not content.startswith(b"%YAML"):
        return b"%YAML".startswith(content.strip())
    if b"m_Name" not in content:
        return content.count(b"\n") < 4 or b"MonoBehaviour:" in content
    lines = [line for line in content.splitlines() if b"m_Script:" in line]
    return any(script in line for line in lines for script in scripts)
