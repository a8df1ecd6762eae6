"""What an asset leans on: settings, C# and other assets. Each is looked for only when needed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from balance.economy.formats.records import CATEGORIES
from balance.economy.formats.unity.assets import Asset, parse_assets
from balance.economy.formats.unity.csharp import field_types, number_types, read_enums
from balance.economy.formats.unity.settings import (
    SETTINGS_FILE,
    UnitySettings,
    read_unity_settings,
)
from balance.errors import DataError
from balance.files.folders import files_under, head, root_of
from balance.files.reading import read_bytes
from balance.files.text_edit import decode

_GUID = re.compile(r"\bguid: *(\w+)")
_THIRD_PARTY = {"plugins", "packages", "thirdparty", "third party", "samples"}


class Project:
    """The files of a source and, beyond them, those of the `Assets` and `Packages` around it."""

    def __init__(self, source: Path, files: Sequence[Path]) -> None:
        self.source, self._files = source, files
        self.needed: set[Path] = set()
        self._assets: dict[Path, list[Asset]] = {}
        self._by_guid: dict[str, Path] = {}
        self._unread_metas = self._metas()

    @cached_property
    def settings(self) -> UnitySettings:
        """From `unity.toml` under the source, or else in a folder of the project above it."""
        paths = sorted(path for path in self._files if path.name.lower() == SETTINGS_FILE)
        if not paths:
            above = (folder / SETTINGS_FILE for folder in self._folders_above())
            paths = [path for path in above if path.is_file()][:1]
        read = [read_unity_settings(path) for path in paths]
        if different := [path for path, each in zip(paths, read, strict=True) if each != read[0]]:
            cause = f"differs from {paths[0]}, and one source can only have one"
            raise DataError(cause, file=different[0], fix="Keep one, or load one folder at a time.")
        self.needed.update(paths[:1])
        return read[0] if read else UnitySettings()

    @cached_property
    def resources(self) -> Mapping[int, str] | None:
        """The names of the resources by number, if the project gives them."""
        return self._enum(self.settings.resources, self.resource_enum)

    @cached_property
    def resource_enum(self) -> str:
        """Unless `unity.toml` names it, the type that the C# gives to the resource of an amount."""
        settings = self.settings
        if settings.model_fields_set & {"resources", "resource_enum"}:
            return settings.resource_enum
        declared = (
            (enum, (path, other))
            for ours in ("dailyOutput", "dailyConsumption", "buildCost")
            for path, struct in self._declarations(settings.theirs(ours))
            for other, enum in self._declarations(settings.theirs("type"), of=struct)
            if not enum.islower()  # as int is
        )
        enum, scripts = next(declared, (settings.resource_enum, ()))
        if enum != settings.resource_enum:
            self.needed.update(scripts)
        return enum

    @cached_property
    def categories(self) -> Mapping[int, str]:
        declared = self._enum(self.settings.categories, self.settings.category_enum)
        return declared or dict(enumerate(CATEGORIES))

    def assets(self, path: Path) -> list[Asset]:
        if path not in self._assets:
            self._assets[path] = parse_assets(read_bytes(path), path)
        return self._assets[path]

    def path_of(self, guid: str) -> Path | None:
        """The file whose `.meta` declares this guid."""
        while guid not in self._by_guid and (meta := next(self._unread_metas, None)):
            # Only this line is read, as a `.meta` is not always valid YAML.
            if declared := _GUID.search(decode(head(meta), "replace")):
                self._by_guid.setdefault(declared[1].lower(), meta.with_suffix(""))
        return self._by_guid.get(guid)

    def keep(self, path: Path) -> None:
        """Note that a file, with its `.meta`, is needed to load the source."""
        self.needed.update(filter(Path.is_file, [path, path.with_name(f"{path.name}.meta")]))

    def declared_types(self, ours: str) -> set[str]:
        """The C# types of a number field. It is declared in the script that has `beside` too."""
        field = self.settings.theirs(ours)
        beside = self.settings.theirs("type" if ours == "amount" else "dailyOutput")
        for scripts in self._scripts_with(field):
            related = (text for text in scripts.values() if beside.casefold() in text.casefold())
            if types := {kind for text in related for kind in number_types(text, field)}:
                return types
        return set()

    def _declarations(self, field: str, of: str = "") -> Iterator[tuple[Path, str]]:
        for scripts in self._scripts_with(of or field):
            for path in sorted(scripts, key=self._is_third_party):
                yield from (
                    (path, kind) for kind in sorted(field_types(scripts[path], field, of=of))
                )

    def _enum(self, given: Mapping[str, int] | None, name: str) -> Mapping[int, str] | None:
        if given is not None:
            return {number: member for member, number in reversed(list(given.items()))}
        for scripts in self._scripts_with(name):
            own = [path for path in scripts if not self._is_third_party(path)]
            for paths in (own, list(scripts)):
                found = [(path, e) for path in paths for e in read_enums(scripts[path], name, path)]
                if found:
                    return self._only_enum(found, name)
        return None

    def _only_enum(self, found: list[tuple[Path, dict[int, str]]], name: str) -> dict[int, str]:
        path, members = found[0]
        if others := [other for other, each in found if each != members]:
            cause = f"declares enum {name} otherwise than {path}"
            fix = f"List the names that the assets use in {SETTINGS_FILE}."
            raise DataError(cause, file=others[0], fix=fix)
        self.keep(path)
        return members

    def _is_third_party(self, path: Path) -> bool:
        inside = path.parts[len(self._top.parts) :]
        named = any(part.casefold() in _THIRD_PARTY for part in inside)
        return named or not path.is_relative_to(self._top)

    def _scripts_with(self, word: str) -> Iterator[dict[Path, str]]:
        pattern = re.compile(re.escape(word), re.IGNORECASE)
        yield {path: text for path, text in self._own_scripts.items() if pattern.search(text)}
        yield {path: text for path, text in self._outer_scripts.items() if pattern.search(text)}

    @cached_property
    def _own_scripts(self) -> dict[Path, str]:
        return _scripts(self._files)

    @cached_property
    def _outer_scripts(self) -> dict[Path, str]:
        return _scripts(self._outer_files)

    def _metas(self) -> Iterator[Path]:
        yield from _metas(self._files)
        yield from _metas(self._outer_files)

    @cached_property
    def _top(self) -> Path:
        around = (folder for folder in self.source.parents if folder.name == "Assets")
        return next(around, root_of(self.source))

    @cached_property
    def _outer_files(self) -> list[Path]:
        packages = [self._top.parent / "Packages"] if self._top.name == "Assets" else []
        folders = (each for each in (self._top, *packages) if each != self.source and each.is_dir())
        return [*{path for folder in folders for path in files_under(folder)} - {*self._files}]

    def _folders_above(self) -> Iterator[Path]:
        last = self._top.parent if self._top.name == "Assets" else self._top
        return (folder for folder in self.source.parents if folder.is_relative_to(last))


def _scripts(files: Sequence[Path]) -> dict[Path, str]:
    # Comments are often in a local code page, and they do not matter here.
    paths = sorted(path for path in files if path.name.endswith(".cs"))
    return {path: decode(read_bytes(path), "replace") for path in paths}


def _metas(files: Sequence[Path]) -> list[Path]:
    metas = (path for path in files if path.name.endswith(".meta"))
    return sorted(metas, key=lambda path: (not path.name.endswith(".asset.meta"), str(path)))
