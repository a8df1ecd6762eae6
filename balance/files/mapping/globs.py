"""The files that a mapping names. None of them may lie outside the source's folder."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath

from balance.errors import DataError, suggest
from balance.files.opening import DATA_SUFFIXES
from balance.files.paths import files_under, root_of

MAPPING_FILE = "mapping.toml"
DRAFT_FILE = "mapping.draft.toml"

OUR_FILES = (MAPPING_FILE, DRAFT_FILE, "scenario.toml", "rules.toml", "unity.toml")
_MOST_DESCENTS = 2


class Globs:
    """A glob starts from the mapping's folder or, if that finds nothing, from the source's."""

    def __init__(self, source: Path, mapping_file: Path | None) -> None:
        self._source, self._root, self._mapping_file = source, root_of(source), mapping_file
        self.from_root: dict[str, str] = {}  # each glob, as a copy of the folder would need it

    def everything(self) -> list[Path]:
        """The source, or the data files under it."""
        if not self._source.is_dir():
            return [self._source]
        suffixes = {*DATA_SUFFIXES} - {".txt"}
        paths = (path for path in files_under(self._source) if path.suffix.lower() in suffixes)
        return [self._inside(path) for path in paths if not self._is_ours(path)]

    def matches(self, pattern: str) -> list[Path]:
        """One file at least, or a `DataError`."""
        parts = PurePosixPath(pattern.replace("\\", "/")).parts
        if not parts or ".." in parts or PureWindowsPath(pattern).anchor or parts[0] == "~":
            fix = "Give a path inside the game's folder, with no '..'."
            raise DataError(f"{pattern!r} leads out of the project", fix=fix)
        if parts.count("**") > _MOST_DESCENTS:
            raise DataError(f"{pattern!r} has ** more than {_MOST_DESCENTS} times")
        for way in self._ways(parts):
            glob = "/".join(way) + ("/*" if way[-1] == "**" else "")
            try:
                found = list(self._glob(glob))
            except (ValueError, OSError, NotImplementedError) as error:
                raise DataError(f"{pattern!r} is not a valid pattern ({error!s:.80})") from None
            if found:
                self.from_root[pattern] = pattern if way == parts else glob
                return list(map(self._inside, found))
        fix = suggest(parts[-1], (path.name for path in self._root.iterdir()))
        raise DataError(f"no file in {self._root} matches {pattern!r}", fix=fix)

    def _ways(self, parts: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        """The glob, as seen from the source's folder."""
        root = self._root.resolve()
        home = self._mapping_file.parent if self._mapping_file else root
        if home.is_relative_to(root):
            yield (*home.relative_to(root).parts, *parts)
        elif root.is_relative_to(home):
            down = root.relative_to(home).parts
            if parts[: len(down)] == down and len(parts) > len(down):
                yield parts[len(down) :]
        yield parts

    def _glob(self, glob: str) -> Iterator[Path]:
        """Without hidden files and Office's lock files. A name may hold [ and ] for themselves."""
        literal = self._root / glob
        for path in [literal] if os.path.isfile(literal) else self._root.glob(glob):  # noqa: PTH113
            parts = path.relative_to(self._root).parts
            is_hidden = any(part.startswith((".", "~$")) for part in parts)
            if path.is_file() and not is_hidden and not self._is_ours(path):
                yield path

    def _is_ours(self, path: Path) -> bool:
        is_toml = path.suffix.lower() == ".toml"
        return is_toml and (path.name.lower() in OUR_FILES or path.resolve() == self._mapping_file)

    def _inside(self, path: Path) -> Path:
        if path != self._source and not path.resolve().is_relative_to(self._root.resolve()):
            raise DataError(f"{path.name} is a link that leads out of the project")
        return path
