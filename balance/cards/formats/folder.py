"""A folder of lists and of the files that they name: a server's, a client's or a backend's."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from urllib.parse import quote

from balance import limits
from balance.cards.formats.contents import Contents, leads_outside, outside_error, unwrap
from balance.cards.formats.fields import FIELD_NAMES
from balance.cards.formats.layouts import INDEX_NAMES, KINDS, LIST_NAMES, PLURALS
from balance.errors import DataError
from balance.files.documents import JsonTree
from balance.files.paths import shown_name
from balance.files.tree import Node
from balance.formatting import listing

_ASSET_LISTS = ("asset/list.json", "assets/list.json", "assets/index.json", "asset/list")
_NOT_IN_A_FILE_NAME = re.compile(r'[\0-\x1f<>:"/\\|?*]|^\.|[. ]$')


class _SourceFiles:
    """The files under a folder. Only names seen in a directory listing are ever opened."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._real_root = Path(os.path.realpath(root))
        self._listings: dict[Path, dict[str, os.DirEntry[str]]] = {}
        self._spellings: dict[tuple[Path, str], list[str]] = {}  # by folder and folded name

    def find(
        self, folder: Path, *names: str, exact: bool = False, is_folder: bool = False
    ) -> Path | None:
        """The first of `names` that is there. Unless `exact`, in any case and normal form."""
        for name in names:
            if leads_outside(name) and name not in self._listing(folder):
                continue
            steps = [step for step in re.split(r"[/\\]", name) if step not in ("", ".")]
            path = folder if steps else None
            for number, step in enumerate(steps, 1):
                path = path and self._step(path, step, exact, is_folder or number < len(steps))
            if path:
                return path
        return None

    def files_under(self, folder: Path) -> Iterator[Path]:
        """Every file at any depth, but for hidden ones and links that leave the source."""
        for name, entry in self._listing(folder).items():
            path = folder / entry.name
            if name.startswith(".") or not self._is_inside(path, entry):
                continue
            if entry.is_file():
                yield path
            elif entry.is_dir(follow_symlinks=False):
                yield from self.files_under(path)

    def _step(self, folder: Path, name: str, exact: bool, is_folder: bool) -> Path | None:
        entries = self._listing(folder)
        if name not in entries:
            alike = [] if exact else self._spellings.get((folder, _folded(name)), [])
            if len(alike) > 1:
                fix = "Write the name exactly as the file has it."
                raise DataError(f"{name!r} could be {listing(sorted(alike))}", file=folder, fix=fix)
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

    def _listing(self, folder: Path) -> dict[str, os.DirEntry[str]]:
        if folder not in self._listings:
            with os.scandir(folder) as scan:
                self._listings[folder] = {shown_name(entry.name): entry for entry in scan}
            for name in self._listings[folder]:
                self._spellings.setdefault((folder, _folded(name)), []).append(name)
        return self._listings[folder]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def read_folder(root: Path, *, partial: bool) -> Contents:
    """What a source folder holds. Only a `partial` source is expected to lack a list."""
    files = _SourceFiles(root)
    contents = Contents(str(root.absolute()), shown_name(root.resolve().name))
    with contents.faults.caught():
        if index := files.find(root, *INDEX_NAMES):
            contents.take_index(_opened(index, contents))
    with contents.faults.caught():
        if assets := files.find(root, *_ASSET_LISTS):
            contents.take_assets(_opened(assets, contents))
    listed: list[tuple[str, str, Path]] = []
    for kind in KINDS:
        with contents.faults.caught():
            lists = (f"{folder}/{name}" for folder in (kind, f"{kind}s") for name in LIST_NAMES)
            if list_file := files.find(root, *lists):
                listed += _listed_files(files, kind, list_file, contents)
            else:
                _note_no_list(files, kind, contents, partial)
    size = sum(path.stat().st_size for _, _, path in listed)
    limits.refuse_above(limits.CARD_SOURCE_BYTES, size, "bytes of definitions", file=root)
    for kind, listed_id, path in listed:
        with contents.faults.caught():
            contents.take_definition(kind, listed_id, _opened(path, contents))
    for kind, shelf in contents.shelves.items():
        _note_unlisted(files, kind, Path(shelf.holder.tree.file), contents)
    return contents


def asset_files(contents: Contents) -> Iterator[Path]:
    """The pictures and sounds that the asset list of a folder names, by id or by file name."""
    if not (contents.assets and contents.asset_list) or contents.is_one_file:
        return
    files, folder = _SourceFiles(Path(contents.source)), Path(contents.asset_list.tree.file).parent
    for kind in ("pic", "sound"):
        for key, name in contents.assets[f"{kind}s"].items():
            for inner in (f"{kind}/", f"{kind}s/", ""):
                names = (inner + each for each in (key, name) if isinstance(each, str))
                yield from filter(None, (files.find(folder, each) for each in names))


def new_entry(list_file: Path, key: str, taken: Collection[str]) -> tuple[str, Path]:
    """The file name and the file for a new id. `taken` holds the paths in use, in lower case."""
    folder, safe = list_file.parent, quote(key, safe="") if _NOT_IN_A_FILE_NAME.search(key) else key
    by_id = folder / "id" / safe
    if folder.name.lower() in KINDS and str(by_id).casefold() not in taken and safe.strip("."):
        return safe, by_id
    # CO and Co are one file on Windows and macOS.
    names = (safe.lstrip(".") + (f"-{number}" if number > 1 else "") for number in count(1))
    name = next(name for name in names if str(folder / f"{name}.json").casefold() not in taken)
    return name, folder / f"{name}.json"


def _opened(path: Path, contents: Contents) -> Node:
    contents.files.add(path)
    return JsonTree(path).top


def _note_no_list(files: _SourceFiles, kind: str, contents: Contents, partial: bool) -> None:
    folder = files.find(files.root, kind, f"{kind}s", is_folder=True)
    if folder and any(files.files_under(folder)):
        fix = f"Add one that gives the file name for each {kind}'s id."
        raise DataError("has no list.json", file=folder, fix=fix)
    is_plural = files.find(files.root, *PLURALS, is_folder=True)
    contents.blanks[kind] = f"{kind}{'s' if is_plural else ''}/list.json", "{}\n"
    if not partial:
        contents.note_none(kind, "list", "Add its list.json.")


def _note_unlisted(files: _SourceFiles, kind: str, list_file: Path, contents: Contents) -> None:
    def is_definition(path: Path) -> bool:
        with suppress(DataError):
            fields = unwrap(JsonTree(path).top).value
            return isinstance(fields, dict) and not FIELD_NAMES[kind].isdisjoint(fields)
        return False

    others = (path for path in files.files_under(list_file.parent) if path not in contents.files)
    unlisted = (path for path in others if path.suffix.lower() in ("", ".json"))
    if names := sorted(path.name for path in unlisted if is_definition(path)):
        reason = f"The list of {kind}s does not name {'it' if len(names) == 1 else 'them'}."
        what = names[0] if len(names) == 1 else f"Each of {listing(names)}"
        contents.note_passed_over(what, list_file, reason, "Add to the list what the game has.")


def _listed_files(
    files: _SourceFiles, kind: str, list_file: Path, contents: Contents
) -> Iterator[tuple[str, str, Path]]:
    """The kind, id and file of each entry of a list. Entries with no file are noted."""
    folder = list_file.parent
    names = contents.take_list(kind, _opened(list_file, contents))
    by_id = folder.name.lower() == kind and files.find(folder, "id", is_folder=True)
    places = {key: _places(key, name, bool(by_id)) for key, name in names.items()}
    # Exact names first, so that an absent Co.json is never taken to be the listed CO.json.
    found: dict[str, Path | None] = {}
    for key in places:
        with contents.faults.caught():
            path = files.find(folder, *places[key], exact=True)
            found[key] = None if path == list_file else path
    taken = {list_file, *found.values()}
    for key in [key for key, path in found.items() if path is None]:
        with contents.faults.caught():
            if (path := files.find(folder, *places[key])) not in taken:
                found[key] = path
                taken.add(path)
    for key, path in found.items():
        name = key if by_id else names[key]
        with contents.faults.caught():
            if path:
                yield kind, key, path
            elif leads_outside(name):
                raise outside_error(name, list_file, key)
            else:
                contents.note_absent(kind, key, folder / places[key][0])


def _places(key: str, name: str, by_id: bool) -> list[str]:
    """Where a definition may be, the documented place first."""
    by_name = [name] if name.lower().endswith(".json") else []
    by_name += [f"{name}.json", name]
    if not by_id:
        return by_name
    # An id that cannot be a file name is stored as it is written in a URL.
    ids = [quote(key, safe="")] if leads_outside(key) else [key, quote(key, safe="")]
    return [f"id/{spelt}{suffix}" for spelt in ids for suffix in ("", ".json")] + by_name
