"""Paths as users give them, and the files under a folder in the same order on every machine."""

import os
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from os import PathLike
from pathlib import Path, PurePath

from balance.errors import DataError, without_secrets

# A URL that has been through `Path` keeps only one of its slashes.
_URL = re.compile(r"\s*(https?:[/\\]|\w{2,}://)", re.IGNORECASE)

# What Unity generates beside `Assets`. Elsewhere, `Library` may well be a building's folder.
UNITY_OUTPUT = frozenset(
    {"library", "temp", "logs", "obj", "build", "builds", "usersettings", "projectsettings"}
)
_TOOL_FOLDERS = frozenset({"node_modules", "__pycache__", "__macosx", "site-packages"})
_OUTSIDE = "referenced"
YAML_SUFFIXES = (".yaml", ".yml")
UNITY_SUFFIXES = (".asset", ".prefab")


def user_path(given: object) -> Path:
    """`given` with `~` expanded, provided that the system can look it up. It need not exist."""
    if not isinstance(given, str | os.PathLike):
        raise DataError(f"a path is needed here, not {type(given).__name__}")
    if given == "":
        raise DataError("the path is empty", fix='For the current folder, give ".".')
    text = os.fsdecode(given)
    if (_URL.match(text) or without_secrets(text) != text) and not os.path.lexists(text):
        fix = "Give a path on this computer. Only a card game's data is read from https://…"
        raise DataError("is a URL, not a path", file=given, fix=fix)
    # Path.expanduser raises on a name such as ~game.json.
    path = Path(os.path.expanduser(given))  # noqa: PTH111
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        pass
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise DataError(f"cannot be reached ({cause})", file=given) from None
    return path


def is_url(source: object) -> bool:
    """Whether `source` names something on a server rather than on disk."""
    return isinstance(source, str) and "://" in source


def file_beside(source: object, name: str) -> Path | None:
    """The file of this name, in any letter case, in a source folder or next to a source file."""
    if not isinstance(source, str | PathLike) or is_url(source):
        return None
    files = root_of(user_path(source)).iterdir()
    return min((file for file in files if file.name.casefold() == name), default=None)


def absolute(path: Path) -> Path:
    """A file that is a link keeps the name that the user knows it by."""
    return path.absolute().parent.resolve() / path.name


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


def ending_in(files: Iterable[Path], *suffixes: str) -> list[Path]:
    """Those with one of these suffixes, in any letter case, sorted."""
    return sorted(path for path in files if path.name.lower().endswith(suffixes))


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
    return tuple(map(_numbered, path.parts))


@lru_cache(maxsize=256)  # The names of folders come up again and again.
def _numbered(name: str) -> tuple[list[str | int], str]:
    part = PurePath(unicodedata.normalize("NFC", name))
    pieces = enumerate(re.split(r"([0-9]+)", part.stem.casefold()))
    return [int(piece) if position % 2 else piece for position, piece in pieces], part.name


def shown_name(file_name: str) -> str:
    """A name on disk read as UTF-8. In an ASCII locale, Python hands it over as escaped bytes."""
    return os.fsencode(file_name).decode("utf-8", "replace")


def root_of(source: Path) -> Path:
    """The folder of a source: its files are relative to it, and its settings belong there."""
    return source if source.is_dir() else source.parent


def relative_name(path: Path, root: Path) -> Path:
    """Where a file goes in a copy of `root`. One from elsewhere in a project gets a folder."""
    if path.is_relative_to(root):
        return path.relative_to(root)
    return _OUTSIDE / path.relative_to(os.path.commonpath([path, root]))
