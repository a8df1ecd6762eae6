"""Sorts a project's data files into groups that are laid out alike, and says how to name each."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from glob import escape
from pathlib import Path
from typing import Any

from balance.economy.formats.drafting import words
from balance.economy.formats.drafting.shapes import Sample, Shape, signature, step_to
from balance.errors import DataError
from balance.files.mapping import OUR_FILES, quoted
from balance.files.opening import DATA_SUFFIXES, Opener
from balance.files.paths import UNITY_SUFFIXES, files_under, natural_order, root_of
from balance.files.reading import head, read_bytes
from balance.files.tree import Tree
from balance.files.unity import UnityTree

_LARGEST_ASSET = 2**21  # beyond which are fonts, meshes and terrain
_SCRIPT_FIELD = re.compile(rb"^  (?!m_)([\w<>]+):", re.MULTILINE)


@dataclass(eq=False)
class FileGroup:
    """Files with one layout, or the Unity objects of one script."""

    name: str
    trees: list[Tree]
    values: list[Any]

    @cached_property
    def shape(self) -> Shape:
        return Shape(map(Sample, self.values), self.name)

    @property
    def paths(self) -> list[Path]:
        return list(dict.fromkeys(Path(tree.file) for tree in self.trees))

    @property
    def is_unity(self) -> bool:
        return isinstance(self.trees[0], UnityTree)


class DataSurvey:
    """All the data under a source. A file that cannot be read is only noted, in `faults`."""

    def __init__(self, source: Path) -> None:
        self.root = root_of(source)
        self.faults: dict[Path, DataError] = {}
        self._around = files_under(source) if source.is_dir() else [source]
        self._opener = Opener(source=source)
        paths = sorted(filter(_may_hold_data, self._around), key=natural_order)
        opened = [each for path in paths for each in self._open(path)]
        assets = [tree for tree in opened if isinstance(tree, UnityTree)]
        others = [tree for tree in opened if not isinstance(tree, UnityTree)]
        self.groups = [*_by_layout(others), *_by_script(assets)]
        for group in self.groups:
            if group.name == self.root.name and words.OTHER_RECORDS(group.name):
                group.name = ""  # a game may well be called "trade-quest"

    def where(
        self, group: FileGroup, records: Shape, telling: Sequence[str], only: str
    ) -> dict[str, Any]:
        """The `files`, `sheet` and `each` of a rule, for the records that pass the filter `only`.

        Their amounts are in the `telling` fields.
        """
        own = set(group.paths)
        globs = self._globs(group.paths, self._is_readable if group.is_unity else own.__contains__)
        where: dict[str, Any] = {"files": globs[0] if len(globs) == 1 else globs}
        each = records.path_from(None)
        if only and records.parent:
            each, only = f"{records.parent.path_from(None)}[?{only}]", ""
        if group.is_unity:
            tests = [self._filter(group, globs, telling), *([f"({only})"] if only else [])]
            each = f"$[?{' && '.join(tests)}]{each[1:]}"
        where |= {"sheet": sheet} if (sheet := group.trees[0].part) else {}
        return where | ({} if each in ("$", "$[*]") else {"each": each})

    def _open(self, path: Path) -> list[Tree]:
        try:
            return self._opener.trees(path)
        except DataError as error:
            self.faults[path] = error
            return []

    def _is_readable(self, path: Path) -> bool:
        if path.stat().st_size > _LARGEST_ASSET:
            return False
        return path not in self.faults and bool(self._open(path))

    def _globs(self, paths: Sequence[Path], may_match: Callable[[Path], bool]) -> list[str]:
        """As few as can be, so that a file which is added later is read too."""
        suffix, common = paths[0].suffix, Path(os.path.commonpath([p.parent for p in paths]))
        alike = [
            each for each in self._around if each.suffix == suffix and each.name not in OUR_FILES
        ]
        folders = list(dict.fromkeys(path.parent for path in paths))
        under = (each for each in alike if each.is_relative_to(common))
        is_uniform = all(path.suffix == suffix for path in paths)
        if len(folders) > 1 and is_uniform and all(map(may_match, under)):
            return [self._relative(common, f"**/*{suffix}")]
        globs = []
        for folder in folders:
            own = [path for path in paths if path.parent == folder]
            beside = (each for each in alike if each.parent == folder)
            if len(own) > 1 and is_uniform and all(map(may_match, beside)):
                globs.append(self._relative(folder, f"*{suffix}"))
            else:
                globs += [path.relative_to(self.root).as_posix() for path in own]
        return globs

    def _relative(self, folder: Path, pattern: str) -> str:
        return "/".join([*map(escape, folder.relative_to(self.root).parts), pattern])

    def _filter(self, group: FileGroup, globs: Sequence[str], telling: Sequence[str]) -> str:
        """A field that only these objects have reads better than their script's guid."""
        matched = {path for each in globs for path in (self.root / each, *self.root.glob(each))}
        own = set(map(id, group.values))
        trees = (tree for path in matched & set(self._around) for tree in self._open(path))
        others = [each for tree in trees for each in tree.root if id(each) not in own]
        for name in [*telling, *group.shape.fields]:
            is_theirs = any(name in each for each in others)
            if name != "m_Name" and not is_theirs and all(name in each for each in group.values):
                return f"@{step_to(name)}"
        return f"@.m_Script.guid == {quoted(group.values[0]['m_Script']['guid'])}"


def _may_hold_data(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix not in DATA_SUFFIXES or suffix == ".txt" or path.name.casefold() in OUR_FILES:
        return False
    if suffix not in UNITY_SUFFIXES:
        return path.is_file()
    if not path.is_file() or path.stat().st_size > _LARGEST_ASSET:
        return False
    if suffix == ".asset":
        return b"MonoBehaviour:" in head(path)
    fields = set(_SCRIPT_FIELD.findall(read_bytes(path)))
    return any(words.operation(name.decode()) for name in fields)


def _by_script(trees: Sequence[UnityTree]) -> Iterator[FileGroup]:
    groups: dict[tuple[str, str], FileGroup] = {}
    for tree in trees:
        for scripted, value in zip(tree.objects, tree.root, strict=True):
            key = scripted.script, tree.path.suffix
            if key not in groups:
                kind = tree.assets.project.type_of(scripted)
                groups[key] = FileGroup(kind.name if kind else tree.path.parent.name, [], [])
            groups[key].trees.append(tree)
            groups[key].values.append(value)
    yield from groups.values()


def _by_layout(opened: Sequence[Tree]) -> list[FileGroup]:
    """A file joins those of its folder, or of a folder above; or those of twin folders."""
    groups: dict[object, list[tuple[FileGroup, list[frozenset[str]]]]] = defaultdict(list)
    for tree in sorted(opened, key=lambda each: len(Path(each.file).parts)):
        path, records = Path(tree.file), Shape([Sample(tree.root)], "").repeated
        is_list = bool(records)
        fields = signature([each.value for each in records.samples] if records else tree.root)
        rivals = groups[path.suffix, tree.part, type(tree.root), is_list]
        for group, seen in rivals:
            first = Path(group.trees[0].file)
            is_near = path.is_relative_to(first.parent) or _are_twins(path, first)
            is_alike = any(_are_alike(fields, each, are_lists=is_list) for each in seen[:20])
            if is_near and is_alike and not _is_a_version(tree.root, group.values[0]):
                group.name = first.parent.name
                break
        else:
            group, seen = FileGroup(tree.part or path.stem, [], []), []
            rivals.append((group, seen))
        group.trees.append(tree)
        group.values.append(tree.root)
        seen.append(fields)
    return [group for rivals in groups.values() for group, _ in rivals]


def _are_twins(path: Path, other: Path) -> bool:
    """As `farm/data.json` and `mill/data.json` are, or `farm/farm.json` and `mill/mill.json`."""
    is_named_alike = path.name == other.name or path.stem == path.parent.name
    return path.parent.parent == other.parent.parent and is_named_alike


def _are_alike(fields: frozenset[str], others: frozenset[str], *, are_lists: bool) -> bool:
    """A list of items shares `id` and `name` with a list of recipes, but not their amounts."""
    if not are_lists:
        return len(fields & others) >= max(1, min(len(fields), len(others)) / 2.5)
    ours, theirs = ({*filter(words.operation, each)} for each in (fields, others))
    do_alike = bool(ours & theirs) or ours == theirs
    return do_alike and len(fields & others) >= len(fields | others) / 2


def _is_a_version(root: Any, other: Any) -> bool:
    """Two files that name mostly the same things are two versions of the game, not two parts."""
    ours, theirs = (set(re.findall(r"'([^']*)'", repr(each))) for each in (root, other))
    fewest = min(len(ours), len(theirs))
    return fewest > 150 and len(ours & theirs) > 0.6 * fewest
