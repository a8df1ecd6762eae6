"""The files that an asset leans on: C# and other assets. Each is looked for only when needed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from balance.errors import DataError
from balance.files.paths import UNITY_SUFFIXES, files_under, root_of
from balance.files.reading import decode, head, read_bytes
from balance.files.unity.assets import Scripted, parse_documents, scripted_objects, text_at
from balance.files.unity.constants import Constants
from balance.files.unity.csharp import Scripts, Type, declared_name
from balance.files.yaml_tree import Members

_GUID = re.compile(r"\bguid: *(\w+)")
_NUMBER_FIELD = re.compile(r"^[ -]*+([\w<>]++): *+(-?[0-9a-f.]*+)\r?$", re.MULTILINE)
_THIRD_PARTY = {"plugins", "packages", "thirdparty", "third party", "samples"}


class Project:
    """The files of a source and, beyond them, those of the `Assets` and `Packages` around it."""

    def __init__(self, source: Path) -> None:
        self.source = source
        self.scripts = Scripts(lambda: self._having(".cs"), self._distance, self.keep)
        self.constants = Constants(self.scripts)
        self.needed: set[Path] = set()
        self._spellings: dict[Path, dict[str, set[str]]] = {}
        self._objects: dict[Path, list[Scripted]] = {}
        self._by_guid: dict[str, Path] = {}
        self._unread_metas = self._metas()

    @cached_property
    def top(self) -> Path:
        """The `Assets` folder that the source is in, or else the source's own folder."""
        around = (folder for folder in self.source.parents if folder.name == "Assets")
        return next(around, root_of(self.source))

    def keep(self, path: Path) -> None:
        """Note that a copy of the source needs this file, and its `.meta`."""
        if path not in self.needed:
            self.needed.update(filter(Path.is_file, [path, path.with_name(f"{path.name}.meta")]))

    def spellings(self, folder: Path) -> dict[str, set[str]]:
        """How the assets of a folder write the numbers of each field, where the C# is absent."""
        if folder not in self._spellings:
            found = self._spellings[folder] = defaultdict(set)
            for path in (
                each for each in folder.iterdir() if each.suffix.lower() in UNITY_SUFFIXES
            ):
                for name, number in _NUMBER_FIELD.findall(decode(head(path), "replace")):
                    found[declared_name(name)].add(number)
        return self._spellings[folder]

    def objects(self, path: Path) -> list[Scripted]:
        if path not in self._objects:
            documents = parse_documents(read_bytes(path), path)
            self._objects[path] = []  # so that a variant of itself ends
            try:
                self._objects[path] = list(scripted_objects(documents, path.stem, self._base))
            except DataError:
                del self._objects[path]
                raise
        return self._objects[path]

    def type_of(self, scripted: Scripted) -> Type | None:
        """The class of an object, if the project has its script."""
        script = self._path_of(scripted.script) if scripted.script else None
        if script and script.suffix.lower() == ".cs" and script.is_file():
            self.keep(script)
            return self.scripts.main_type(script)
        # Recent versions of Unity also write `Assembly::Namespace.Class`.
        named = text_at(scripted.fields, "m_EditorClassIdentifier").rpartition(":")[2]
        return Type(tuple(named.split("."))) if named else None

    def target(self, reference: Members, place: str) -> Path:
        """The file that holds what `{fileID, guid}` refers to."""
        guid = text_at(reference, "guid").lower()
        path = self._path_of(guid)
        if path is None or (path.suffix.lower() == ".asset" and not path.exists()):
            cause = f"refers to the guid {guid:.64}, which no asset's .meta file declares"
            fix = "Include that asset with its .meta or, if it was deleted, clear the reference."
            raise DataError(cause, file=reference.passage.path, place=place, fix=fix)
        return path

    def _base(self, reference: Members) -> Sequence[Scripted]:
        """A variant of a model, or of a prefab that is not here, has no scripts to inherit."""
        path = self._path_of(text_at(reference, "guid").lower())
        if not path or path.suffix.lower() != ".prefab" or not path.is_file():
            return ()
        self.keep(path)
        return self.objects(path)

    def _path_of(self, guid: str) -> Path | None:
        while guid not in self._by_guid and (meta := next(self._unread_metas, None)):
            # Only this line is read, as a `.meta` is not always valid YAML.
            if declared := _GUID.search(decode(head(meta), "replace")):
                self._by_guid.setdefault(declared[1].lower(), meta.with_suffix(""))
        return self._by_guid.get(guid)

    def _metas(self) -> Iterator[Path]:
        def order(meta: Path) -> tuple[object, ...]:
            is_data = meta.stem.endswith((".cs", *UNITY_SUFFIXES))
            return not is_data, self._distance(meta), str(meta)

        yield from sorted(self._having(".meta"), key=order)

    def _distance(self, path: Path) -> int:
        """The source's own files come first, and in each place the game's before a library's."""
        parts, top, source = path.parts, self.top.parts, self.source.parts
        is_named = any(part.casefold() in _THIRD_PARTY for part in parts[len(top) :])
        return 2 * (parts[: len(source)] != source) + (is_named or parts[: len(top)] != top)

    def _having(self, suffix: str) -> list[Path]:
        return [path for path in self._files if path.name.lower().endswith(suffix)]

    @cached_property
    def _files(self) -> list[Path]:
        """Unity sees nothing beside these two folders, where a tuned copy may lie."""
        assets = self.top if self.top.name == "Assets" else self.top / "Assets"
        folders = [assets, assets.parent / "Packages"] if assets.is_dir() else [self.top]
        return [path for folder in folders if folder.is_dir() for path in files_under(folder)]
