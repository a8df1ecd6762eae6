"""The files under a folder, in an order that is the same on every machine."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path, PurePath

from balance import limits
from balance.errors import DataError
from balance.files.reading import read_bytes

# What Unity generates beside `Assets`. Elsewhere, `Library` may well be a building's folder.
UNITY_OUTPUT = frozenset(
    {"library", "temp", "logs", "obj", "build", "builds", "usersettings", "projectsettings"}
)
_TOOL_FOLDERS = frozenset({"node_modules", "__pycache__", "__macosx", "site-packages"})
_OUTSIDE = "referenced"
_HEAD_BYTES = 2**16


def files_under(root: Path) -> list[Path]:
    """Every file that may be a game's own, in no particular order."""
    files = []
    waiting, linked = [root], list[Path]()
    seen: set[str] = set()
    # Links come last, so that a folder which is also linked to keeps its own name.
    while waiting or linked:
        folder = (waiting or linked).pop()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        entries = _entries(folder)
        unity_project = any(entry.name == "Assets" for entry in entries)
        for entry in entries:
            name = entry.name.casefold()
            if not os.path.isdir(entry):  # noqa: PTH112, as it takes a loop of links calmly
                files.append(folder / entry.name)
            elif name not in _TOOL_FOLDERS and not (unity_project and name in UNITY_OUTPUT):
                (linked if entry.is_symlink() else waiting).append(folder / entry.name)
    return files


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """Without hidden files, Office's lock files and what Unity ignores."""
    try:
        with os.scandir(folder) as entries:
            shown = (each for each in entries if not each.name.startswith((".", "~$")))
            return [each for each in shown if not each.name.endswith("~")]
    except OSError as error:
        raise DataError(f"cannot be read ({error.strerror})", file=folder) from None


def natural_order(path: PurePath) -> tuple[object, ...]:
    """A sort key: `farm2` before `farm10`, whatever the letter case and Unicode normal form."""
    parts = [PurePath(unicodedata.normalize("NFC", part)) for part in path.parts]
    return tuple((_numbered(part.stem.casefold()), part.name) for part in parts)


def _numbered(name: str) -> list[str | int]:
    pieces = re.split(r"([0-9]+)", name)
    return [int(piece) if position % 2 else piece for position, piece in enumerate(pieces)]


def shown_name(file_name: str) -> str:
    """A name on disk read as UTF-8. In an ASCII locale, Python hands it over as escaped bytes."""
    return os.fsencode(file_name).decode("utf-8", "replace")


def root_of(source: Path) -> Path:
    """The folder to which the paths of a source's files are relative."""
    return source if source.is_dir() else source.parent


def relative_name(path: Path, root: Path) -> Path:
    """Where a file goes in a copy of `root`. One from elsewhere in a project gets a folder."""
    if path.is_relative_to(root):
        return path.relative_to(root)
    return _OUTSIDE / path.relative_to(os.path.commonpath([path, root]))


def head(path: Path) -> bytes:
    """The start of a file, which is enough to tell what kind it is."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as stream:
            return stream.read(_HEAD_BYTES)
    except OSError as error:
        raise DataError(f"cannot be read ({error.strerror})", file=path) from None


def mentions(path: Path, words: Iterable[str]) -> bool:
    """Whether a file has one of these ASCII words, in any letter case and any Unicode encoding.

    That is far quicker than parsing it. Of a file past the size limit, the start has to do.
    """
    content = head(path)
    if len(content) == _HEAD_BYTES and path.stat().st_size <= limits.FILE_BYTES:
        content = read_bytes(path)
    content = content.replace(b"\0", b"").lower()
    return any(word.lower().encode() in content for word in words)
