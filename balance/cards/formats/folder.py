"""The folder layouts: the server's, the client's cache and the public backend's."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from urllib.parse import quote

from balance import limits
from balance.cards.formats.contents import INDEX_NAMES, KINDS, Contents, unwrap
from balance.cards.formats.records import RECORDS
from balance.cards.formats.source_files import SourceFiles, leads_outside, outside_error
from balance.errors import DataError
from balance.files.documents import JsonTree
from balance.files.paths import shown_name
from balance.files.tree import Node
from balance.formatting import listing

_LIST_NAMES = ("list.json", "list")
_ASSET_LISTS = ("asset/list.json", "assets/list.json", "assets/index.json", "asset/list")
_NOT_IN_A_FILE_NAME = re.compile(r'[\0-\x1f<>:"/\\|?*]|^\.|[. ]$')


def layout_root(path: Path) -> Path | None:
    """The top folder of the source that `path` is, holds as `resources`, or is an index of."""
    if path.is_dir():
        candidates = [path, path / "resources"]
    elif path.name.lower() in INDEX_NAMES and path.is_file():
        candidates = [path.parent]
    elif path.name.lower() == "list.json" and path.is_file():
        candidates = [path.absolute().parent.parent]
    else:
        return None
    return next((root for root in candidates if root.is_dir() and _has_a_list(root)), None)


def read_folder(root: Path, *, partial: bool) -> Contents:
    """What a source folder holds. Only a `partial` source is expected to lack a list."""
    tree = SourceFiles(root)
    contents = Contents(str(root.absolute()), shown_name(root.resolve().name))
    with contents.faults.caught():
        if index := tree.file(root, *INDEX_NAMES):
            contents.take_index(_opened(index, contents))
    with contents.faults.caught():
        if assets := tree.file(root, *_ASSET_LISTS):
            contents.take_assets(_opened(assets, contents))
    listed: list[tuple[str, str, Path]] = []
    for kind in KINDS:
        with contents.faults.caught():
            if list_file := _list_file(tree, kind):
                listed += _listed_files(tree, kind, list_file, contents)
            else:
                _note_no_list(tree, kind, contents, partial)
    size = sum(path.stat().st_size for _, _, path in listed)
    limits.refuse_above(limits.CARD_SOURCE_BYTES, size, "bytes of definitions", file=root)
    for kind, listed_id, path in listed:
        with contents.faults.caught():
            contents.take_definition(kind, listed_id, _opened(path, contents))
    for kind, shelf in contents.shelves.items():
        _note_unlisted(tree, kind, Path(shelf.holder.tree.file), contents)
    return contents


def asset_files(contents: Contents) -> Iterator[Path]:
    """The pictures and sounds that the asset list of a folder names, by id or by file name."""
    if not (contents.assets and contents.asset_list) or contents.is_one_file:
        return
    tree, folder = SourceFiles(Path(contents.source)), Path(contents.asset_list.tree.file).parent
    for kind in ("pic", "sound"):
        for key, name in contents.assets[f"{kind}s"].items():
            for inner in (f"{kind}/", f"{kind}s/", ""):
                names = (inner + each for each in (key, name) if isinstance(each, str))
                yield from filter(None, (tree.file(folder, each) for each in names))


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


def _has_a_list(root: Path) -> bool:
    # No SourceFiles here: a source that it would refuse is still a card source.
    names = {name for kind in KINDS for name in (kind, f"{kind}s")}
    return any(
        path.name.lower() in _LIST_NAMES
        for folder in root.iterdir()
        if folder.name.lower() in names and folder.is_dir()
        for path in folder.iterdir()
    )


def _list_file(tree: SourceFiles, kind: str) -> Path | None:
    names = (f"{folder}/{name}" for folder in (kind, f"{kind}s") for name in _LIST_NAMES)
    return tree.file(tree.root, *names)


def _note_no_list(tree: SourceFiles, kind: str, contents: Contents, partial: bool) -> None:
    folder = tree.folder(tree.root, kind, f"{kind}s")
    if folder and any(tree.files_under(folder)):
        fix = f"Add one that gives the file name for each {kind}'s id."
        raise DataError("has no list.json", file=folder, fix=fix)
    is_plural = any(tree.folder(tree.root, f"{other}s") for other in KINDS)
    contents.blanks[kind] = f"{kind}{'s' if is_plural else ''}/list.json", "{}\n"
    if not partial:
        contents.note_none(kind, "list", "Add its list.json.")


def _note_unlisted(tree: SourceFiles, kind: str, list_file: Path, contents: Contents) -> None:
    def is_definition(path: Path) -> bool:
        with suppress(DataError):
            fields = unwrap(JsonTree(path).top).value
            return isinstance(fields, dict) and not RECORDS[kind].model_fields.keys().isdisjoint(
                fields
            )
        return False

    others = (path for path in tree.files_under(list_file.parent) if path not in contents.files)
    unlisted = (path for path in others if path.suffix.lower() in ("", ".json"))
    if names := sorted(path.name for path in unlisted if is_definition(path)):
        reason = f"The list of {kind}s does not name {'it' if len(names) == 1 else 'them'}."
        what = names[0] if len(names) == 1 else f"Each of {listing(names)}"
        contents.note_passed_over(what, list_file, reason, "Add to the list what the game has.")


def _listed_files(
    tree: SourceFiles, kind: str, list_file: Path, contents: Contents
) -> Iterator[tuple[str, str, Path]]:
    """The kind, id and file of each entry of a list. Entries with no file are noted."""
    folder = list_file.parent
    names = contents.take_list(kind, _opened(list_file, contents))
    by_id = folder.name.lower() == kind and tree.folder(folder, "id")
    places = {key: _places(key, name, bool(by_id)) for key, name in names.items()}
    found = _locate(tree, list_file, places, contents)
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


def _locate(
    tree: SourceFiles, list_file: Path, places: Mapping[str, list[str]], contents: Contents
) -> dict[str, Path | None]:
    """Exact names first, so that an absent Co.json is never taken to be the listed CO.json."""
    folder = list_file.parent
    found: dict[str, Path | None] = {}
    for key, names in places.items():
        with contents.faults.caught():
            path = tree.file(folder, *names, exact=True)
            found[key] = None if path == list_file else path
    taken = {list_file, *found.values()}
    for key in [key for key, path in found.items() if path is None]:
        with contents.faults.caught():
            if (path := tree.file(folder, *places[key])) not in taken:
                found[key] = path
                taken.add(path)
    return found
