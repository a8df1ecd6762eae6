"""An asset file as a list of its objects, in which a reference reads as what it refers to."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from balance.errors import DataError
from balance.files.paths import UNITY_SUFFIXES
from balance.files.tree import Reference, Steps, Tree, Unreadable
from balance.files.unity.assets import edit_asset, text_at
from balance.files.unity.project import Project
from balance.files.unity.values import Notes, ObjectReader
from balance.files.yaml_tree import Members


class Assets:
    """Opens the assets of one source, each of them once."""

    def __init__(self, source: Path) -> None:
        self.project = Project(source)
        self._trees: dict[Path, UnityTree] = {}
        self._by_name: dict[tuple[str, str], Path] = {}

    def tree(self, path: Path) -> "UnityTree":
        if path not in self._trees:
            self._trees[path] = UnityTree(path, self)
        return self._trees[path]

    @property
    def dropped(self) -> dict[str, str]:
        """In the assets that were used, the fields with numbers that the C# no longer has."""
        used = (self._trees[path] for path in sorted(self._trees) if self._trees[path].used)
        return {str(steps[-1]): tree.file for tree in used for steps in tree.notes.stale}

    def require_own_name(self, name: str, script: str, path: Path) -> None:
        """A recipe may be called as its product is, but not two assets of one kind."""
        if (first := self._by_name.setdefault((name, script), path)) != path:
            cause = f"has the same name, {name!r}, as {first}"
            raise DataError(cause, file=path, fix="Rename one, or they would count as one.")


class UnityTree(Tree):
    format = "Unity"
    is_list_of_records = True

    def __init__(self, path: Path, assets: Assets) -> None:
        super().__init__([], str(path))
        self.path, self.assets, self.notes = path, assets, Notes()
        self.needed = assets.project.needed  # which grows as references are followed
        self.objects = assets.project.objects(path)
        for position, scripted in enumerate(self.objects):
            reader = ObjectReader(assets.project, scripted, self.notes, self._reference)
            self.root.append(reader.read((position,)))

    def place(self, steps: Steps) -> str:
        """Such as `Farm.dailyOutput[0].amount, line 21`."""
        if not steps:
            return ""
        path = super().place(steps[1:]).replace("$", self.objects[int(steps[0])].name, 1)
        around = (steps[:end] for end in range(len(steps), 0, -1))
        line = next(filter(None, map(self.notes.lines.get, around)), None)
        return f"{path}, line {line}" if line else path

    def address(self, steps: Steps) -> Hashable:
        return self.notes.spots.get(steps) or super().address(steps)

    def refusal(self, steps: Steps, value: Any) -> str:
        spot = self.notes.spots.get(steps)
        if not spot or isinstance(value, str):
            return "neither the asset nor its script has such a number"
        if spot.passage.path != self.path:
            return f"this variant takes it from {spot.passage.path.name}"
        return spot.refusal(float(value))

    def edit(self, original: bytes, edits: Mapping[Steps, Any]) -> bytes:
        spots = self.notes.spots
        return edit_asset(original, {spots[steps]: float(edits[steps]) for steps in edits})

    def assume_float(self, steps: Steps) -> None:
        """Let a number hold fractions, unless its script says otherwise."""
        if (spot := self.notes.spots.get(steps)) and not spot.kind:
            self.notes.spots[steps] = spot._replace(kind="float")

    def _reference(self, written: Members, steps: Steps) -> Reference:
        return AssetReference(written, self, steps)


class AssetReference(Reference):
    """Is followed only when it is read, since most lead to pictures and models."""

    def __init__(self, written: Members, owner: UnityTree, at: Steps) -> None:
        self._written, self._owner, self._at = written, owner, at

    @property
    def name(self) -> str:  # type: ignore[override]
        if isinstance(self._target, DataError):
            raise self._target
        script = self._fields.get("m_Script", {}).get("guid", "")
        self._owner.assets.require_own_name(self.label, script, self._target[0])
        return self.label

    @property
    def label(self) -> str:
        """Its name, or nothing if it leads nowhere."""
        if isinstance(self._target, DataError):
            return ""
        return str(self._fields.get("m_Name", self._target[0].stem))

    @property
    def tree(self) -> Tree:  # type: ignore[override]
        return self._home[0]

    @property
    def steps(self) -> Steps:  # type: ignore[override]
        return self._home[1]

    @cached_property
    def _target(self) -> tuple[Path, int | None] | DataError:
        """The file, and the position in it; none for a picture, or a prefab as a whole."""
        assets, place = self._owner.assets, self._owner.place(self._at)
        try:
            is_local = "guid" not in self._written
            path = self._owner.path if is_local else assets.project.target(self._written, place)
            assets.project.keep(path)
            is_scripted = path.suffix.lower() in UNITY_SUFFIXES and path.is_file()
            ids = [each.file_id for each in assets.tree(path).objects] if is_scripted else []
        except DataError as error:
            return error
        file_id = text_at(self._written, "fileID")
        if file_id in ids or path.suffix.lower() != ".asset":
            return path, ids.index(file_id) if file_id in ids else None
        cause = f"refers to the object {file_id:.30}, which {path.name} does not hold"
        fix = "Set the reference again in Unity."
        return DataError(cause, file=self._owner.path, place=place, fix=fix)

    @cached_property
    def _home(self) -> tuple[Tree, Steps]:
        if isinstance(self._target, DataError) or self._target[1] is None:
            return self._owner, self._at
        return self._owner.assets.tree(self._target[0]), (self._target[1],)

    @cached_property
    def _fields(self) -> dict[str, Any]:
        if isinstance(self._target, DataError):
            return {}
        path, position = self._target
        return {"m_Name": path.stem} if position is None else self.tree.root[position]

    def __getitem__(self, name: str) -> Any:
        if isinstance(self._target, DataError):
            return Unreadable(self._target.faults[0].cause, self._target.faults[0].fix)
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        """Equal to its name too, so that a filter can say `@.good == 'Wood'`."""
        if isinstance(other, AssetReference):
            return self._target == other._target
        return isinstance(other, str) and bool(other) and other == self.label

    def __ne__(self, other: object) -> bool:
        return not self == other

    __contains__ = Mapping.__contains__
    get, keys, items, values = Mapping.get, Mapping.keys, Mapping.items, Mapping.values  # type: ignore[assignment]
