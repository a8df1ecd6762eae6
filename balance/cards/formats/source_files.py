"""Finds files by the names that a list gives them, and never outside the source."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from balance.errors import DataError, Source
from balance.files.paths import shown_name
from balance.formatting import listing

_OUTWARD = re.compile(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)")


class _Listing(NamedTuple):
    entries: dict[str, os.DirEntry[str]]
    by_folded: dict[str, list[str]]


class SourceFiles:
    """The files under a folder. Only names seen in a directory listing are ever opened."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._real_root = Path(os.path.realpath(root))
        self._listings: dict[Path, _Listing] = {}

    def file(self, folder: Path, *names: str, exact: bool = False) -> Path | None:
        """The first of `names` that is a file. Unless `exact`, in any case and normal form."""
        found = (self._walk(folder, name, exact, is_folder=False) for name in names)
        return next(filter(None, found), None)

    def folder(self, folder: Path, *names: str) -> Path | None:
        """The first of `names` that is a folder, in any case and normal form."""
        found = (self._walk(folder, name, False, is_folder=True) for name in names)
        return next(filter(None, found), None)

    def files_under(self, folder: Path) -> Iterator[Path]:
        """Every file at any depth, but for hidden ones and links that leave the source."""
        for name, entry in self._listing(folder).entries.items():
            path = folder / entry.name
            if name.startswith(".") or not self._is_inside(path, entry):
                continue
            if entry.is_file():
                yield path
            elif entry.is_dir(follow_symlinks=False):
                yield from self.files_under(path)

    def _walk(self, folder: Path, name: str, exact: bool, *, is_folder: bool) -> Path | None:
        if leads_outside(name) and name not in self._listing(folder).entries:
            return None
        *parents, last = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")] or [
            ""
        ]
        for part in parents:
            if not (inner := self._step(folder, part, exact, is_folder=True)):
                return None
            folder = inner
        return self._step(folder, last, exact, is_folder=is_folder)

    def _step(self, folder: Path, name: str, exact: bool, *, is_folder: bool) -> Path | None:
        entries, by_folded = self._listing(folder)
        if name not in entries:
            alike = [] if exact else by_folded.get(_folded(name), [])
            if len(alike) > 1:
                cause = f"{name!r} could be {listing(sorted(alike))}"
                raise DataError(
                    cause, file=folder, fix="Write the name exactly as the file has it."
                )
            if not alike:
                return None
            name = alike[0]
        entry = entries[name]
        path = folder / entry.name
        if not self._is_inside(path, entry):
            fix = "Put the file itself in its place."
            raise DataError("is a link to a place outside the source", file=path, fix=fix)
        return path if (entry.is_dir() if is_folder else entry.is_file()) else None

    def _is_inside(self, path: Path, entry: os.DirEntry[str]) -> bool:
        # Folders are always resolved, because a Windows junction is not a symbolic link.
        if entry.is_file(follow_symlinks=False) or path in self._listings:
            return True
        return Path(os.path.realpath(path)).is_relative_to(self._real_root)

    def _listing(self, folder: Path) -> _Listing:
        if folder not in self._listings:
            with os.scandir(folder) as scan:
                entries = {shown_name(entry.name): entry for entry in scan}
            by_folded: dict[str, list[str]] = {}
            for name in entries:
                by_folded.setdefault(_folded(name), []).append(name)
            self._listings[folder] = _Listing(entries, by_folded)
        return self._listings[folder]


def leads_outside(name: str) -> bool:
    """Whether a name is absolute, has a drive letter or goes up a folder, on any system."""
    return bool(_OUTWARD.search(name))


def outside_error(name: str, list_file: Source, listed_id: str) -> DataError:
    """The refusal of a name that leads outside."""
    fix = "Name a file beside or below the list, without '..', a drive or a leading slash."
    cause = f"{name!r} names a file outside the source"
    return DataError(cause, file=list_file, place=listed_id, fix=fix)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
