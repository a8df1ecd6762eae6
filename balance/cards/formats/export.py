"""Writes a game back in the layout that it came in, with the fewest edits to its files."""

import json
import re
import shutil
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from balance.cards.formats.assembly import assemble
from balance.cards.formats.cells import (
    HARMLESS,
    default_id,
    equation_cell,
    field_cell,
    uses_equation,
)
from balance.cards.formats.contents import Contents, Shelf, Written
from balance.cards.formats.fields import stated, unknown_fields
from balance.cards.formats.folder import asset_files, new_entry
from balance.cards.formats.layouts import KINDS, LIST_FIELDS
from balance.cards.formats.saving import as_records, differences, one_file
from balance.cards.formats.sources import read_card_set, read_path
from balance.cards.spec import CardSet
from balance.errors import DataError, Faults
from balance.files.documents import TomlTree
from balance.files.paths import relative_name, root_of
from balance.files.tables import SheetTable
from balance.files.tree import REMOVED, Node, Tree
from balance.files.write_back import refusal, rewritten
from balance.files.writing import changed_since_loaded, write_file
from balance.formatting import listing

Files = dict[Path, bytes | None]
"""The new content of each file that changes; None for one that goes."""

_SIDES = ("reactants", "products")
_ONE_FILE = "game.json"
# One edit may call for another: a new table for its rows, a new column for all its cells.
_MOST_STEPS = 5


def export_card_set(cards: CardSet, folder: Path) -> None:
    """Write `cards` into an empty `folder`, which then loads as an equal set.

    A game from disk is a copy of its own files, with all that differs from them written in. Any
    other game becomes one file.
    """
    if cards.as_loaded is None:
        _require_same(cards, read_card_set(write_file(folder / _ONE_FILE, one_file(cards))))
        return
    contents = _source_as_loaded(cards)
    source, mapping = root_of(Path(contents.source)), _copy(contents, folder)
    root, copy = source, Path(contents.source).name if contents.is_one_file else ""
    try:
        for _ in range(_MOST_STEPS):
            for path, content in _Edits(contents, cards).files().items():
                if content is None:
                    (folder / relative_name(path, root)).unlink()
                else:
                    write_file(folder / relative_name(path, root), content, overwrite=True)
            contents, root = read_path(folder / copy, mapping, partial=True), folder
            with suppress(DataError):
                if assemble(contents) == cards:
                    break
        else:
            _require_same(cards, assemble(read_path(folder / copy, mapping, partial=True)))
    except DataError as error:
        # The user knows the files by their own place, not by that of the unfinished copy.
        for at, fault in enumerate(error.faults):
            error.faults[at] = fault._replace(file=fault.file.replace(str(folder), str(source)))
        raise


class Refusals:
    """Tells quickly why a change to a game's definitions could not be written back."""

    def __init__(self, cards: CardSet) -> None:
        self._cards, self._contents = cards, Contents("", "")
        if cards.as_loaded is not None:
            with suppress(DataError):  # The export itself says that the files have changed.
                self._contents = read_path(Path(cards.source), cards.mapping)

    def of(self, changed: CardSet) -> str:
        """The first reason, or nothing."""
        # The JSON format has room for every value.
        if not any(shelf.layout for shelf in self._contents.shelves.values()):
            return ""
        try:
            _Edits(self._contents, changed, only=differences(self._cards, changed))
        except DataError as error:
            return error.faults[0].cause
        return ""


def _source_as_loaded(cards: CardSet) -> Contents:
    try:
        contents = read_path(Path(cards.source), cards.mapping)
        is_same = assemble(contents) == cards.as_loaded
    except DataError as error:
        raise changed_since_loaded(cards.source, error) from None
    if not is_same:
        raise changed_since_loaded(cards.source)
    return contents


def _copy(contents: Contents, folder: Path) -> Path | None:
    """Copy the game's own files and no others. Returns the copy of its mapping, if it has one."""
    root = root_of(Path(contents.source))
    for path in (*contents.files, *asset_files(contents)):
        target = folder / relative_name(path, root)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
    if not (mapping := contents.mapping):
        return None
    return write_file(folder / mapping.exported_name, mapping.exported({}))


def _require_same(wanted: CardSet, found: CardSet) -> None:
    if wrong := differences(wanted, found):
        cause = f"its layout cannot hold {listing(wrong)} as the game now has them"
        raise DataError(cause, file=wanted.source, fix="Use save() for the whole game.")


class _Edits:
    """One step from `contents` towards `cards`. A table that it starts is filled by the next.

    Raises a `DataError` for all that the files have no place for. `only` limits it to some ids.
    """

    def __init__(self, contents: Contents, cards: CardSet, only: Collection[str] | None = None):
        self._contents, self._only = contents, only
        self._values: list[tuple[Node, Any]] = []
        self._files: Files = {}
        self._appended: Counter[tuple[Tree, object]] = Counter()
        self._taken = {str(path).casefold() for path in contents.files}
        self._read = {
            node.tree.address(node.steps)
            for kind in KINDS
            for found in contents.written[kind]
            for nodes in (found.cells or {}).values()
            for node in nodes
        }
        aliases = {
            kind: {key: (name,) for key, name in names.items() if key in getattr(cards, f"{kind}s")}
            for kind, names in contents.file_names.items()
        }
        with Faults() as faults:
            for kind, records in as_records(cards, aliases, only).items():
                with faults.caught():
                    self._compare(kind, records)
        self._compare_assets(cards.assets)

    def files(self) -> Files:
        return self._files | rewritten(self._values)

    def _compare(self, kind: str, records: Mapping[str, dict[str, Any]]) -> None:
        found = {each.id: each for each in self._contents.written[kind]}
        if self._only is not None:
            found = {key: found[key] for key in self._only if key in found}
        shelf = self._contents.shelves.get(kind)
        is_listed = bool(shelf and shelf.is_list_of_files)
        users = Counter(each.file for key, each in found.items() if key in records)
        for key, definition in found.items():
            if key not in records:
                self._remove(key, definition, shelf, is_shared=bool(users[definition.file]))
            elif changed := _changed_fields(kind, definition.raw, records[key]):
                if is_listed and users[definition.file] > 1:  # It needs a file of its own.
                    users[definition.file] -= 1
                    self._add(kind, key, records[key])
                else:
                    self._change(key, definition, changed, stated(kind, records[key]))
        for key in (key for key in records if key not in found):
            self._add(kind, key, records[key])

    def _compare_assets(self, wanted: Mapping[str, Any] | None) -> None:
        """An expansion's pictures and sounds join the asset list."""
        if wanted and (listed := self._contents.asset_list) and self._contents.assets != wanted:
            for name in ("pics", "sounds"):
                if (table := listed.field(name)).value != wanted[name] and wanted[name]:
                    self._set(name, table, wanted[name])

    def _change(
        self, key: str, found: Written, changed: dict[str, Any], wanted: Mapping[str, Any]
    ) -> None:
        if found.cells and uses_equation(found.cells) and changed.keys() & _SIDES:
            changed = _as_equation({**changed, **{side: wanted[side] for side in _SIDES}})
        for name, value in changed.items():
            subject = f"{key}.{name}"
            places = found.cells[name] if found.cells else [found.node.field(name)]
            if not places:
                raise _refused(found.node, subject, "the mapping gives it no place in this record")
            first, *others = places
            is_text = bool(found.cells) and isinstance(first.value, str) and name in LIST_FIELDS
            self._set(subject, first, _as_held(name, value, first.tree, is_text))
            for other in (other for other in others if other.present):
                self._set(subject, other, _as_held(name, REMOVED, other.tree))

    def _remove(self, key: str, found: Written, shelf: Shelf | None, is_shared: bool) -> None:
        if shelf and shelf.is_list_of_files:
            self._set(key, shelf.holder.child(found.listed_id), REMOVED)
        elif found.node.steps:
            self._set(key, found.node, REMOVED)
            return
        if not is_shared:
            self._files[Path(found.file)] = None

    def _add(self, kind: str, key: str, record: dict[str, Any]) -> None:
        contents, shelf = self._contents, self._contents.shelves.get(kind)
        if shelf is None:
            if kind not in contents.blanks:
                cause = f"{key} cannot be written, because the mapping finds no {kind} to put it by"
                raise DataError(cause, file=contents.source, fix="Use save() for the whole game.")
            name, text = contents.blanks[kind]
            self._files[root_of(Path(contents.source)) / name] = text.encode()
            return
        holder = shelf.holder
        if shelf.layout is not None:
            record = _laid_out(kind, record, shelf)
        if shelf.is_list_of_files:
            name, path = new_entry(Path(holder.tree.file), key, self._taken)
            self._new_file(path, record)
            self._set(key, holder.child(key), name)
        elif shelf.is_file:
            path = Path(holder.tree.file).with_stem(re.sub(r"[^\w-]", "_", key))
            if str(path).casefold() in self._taken:
                raise _refused(holder, key, f"there is a file {path.name} already")
            self._new_file(path, record)
        elif isinstance(holder.value, dict):
            self._set(key, holder.child(key), record)
        elif holder.value is None:
            self._set(key, holder, [])
        else:
            position = len(holder.value) + self._appended[holder.tree, holder.steps]
            self._appended[holder.tree, holder.steps] += 1
            self._set(key, holder.child(position), record)

    def _new_file(self, path: Path, record: Mapping[str, Any]) -> None:
        """JSON is also YAML."""
        if path.suffix.lower() == ".toml":
            text = tomlkit.dumps(record)
        else:
            text = json.dumps(record, ensure_ascii=False, indent=2) + "\n"
        self._taken.add(str(path).casefold())
        self._files[path] = text.encode("utf-8", "backslashreplace")

    def _set(self, subject: str, node: Node, value: Any) -> None:
        if because := refusal(node, value, self._read):
            raise _refused(node, subject, because)
        self._values.append((node, value))


def _changed_fields(kind: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    if old == new:
        return {}
    before, after = stated(kind, old), stated(kind, new)
    values = {name: after.get(name, REMOVED) for name in before | after if name != "id"}
    return {name: value for name, value in values.items() if value != before.get(name, REMOVED)}


def _laid_out(kind: str, record: Mapping[str, Any], shelf: Shelf) -> dict[str, Any]:
    """A new record with its fields where the source has them. A column is added only for need."""
    layout, tree = shelf.layout or {}, shelf.holder.tree
    values, defaults = stated(kind, record), stated(kind, {})
    if "id" not in layout and (values["id"] == default_id(kind, values) or shelf.is_file):
        del values["id"]
    if "composition" not in layout and values.get("formula"):
        del values["composition"]  # If the formula gives another, the next step writes it.
    if "equation" in layout and "reactants" not in layout:
        values = _as_equation(values)
    laid_out: dict[Any, Any] = {}
    others = unknown_fields(kind, record)
    unknown = {name: others[name] for name in layout if name in others and name not in values}
    for name, value in (values | unknown).items():
        steps = layout.get(name, (name,))
        is_needed = value != defaults.get(name, REMOVED) or (
            name in layout and value not in ("", ())
        )
        if steps and is_needed and not isinstance(value, dict | list):
            holder = laid_out
            for step in steps[:-1]:
                holder = holder.setdefault(step, {})
            holder[steps[-1]] = _as_held(name, value, tree)
    return laid_out


def _as_equation(values: Mapping[str, Any]) -> dict[str, Any]:
    rest = {name: value for name, value in values.items() if name not in _SIDES}
    return rest | {"equation": equation_cell(*(values[side] for side in _SIDES))}


def _as_held(name: str, value: Any, tree: Tree, is_text: bool = False) -> Any:
    """A field's value as this kind of file holds it."""
    if isinstance(tree, SheetTable):
        return None if value is REMOVED else field_cell(name, value)
    if is_text and value is not REMOVED:
        return field_cell(name, value) or ""
    if value is None and isinstance(tree, TomlTree):
        return HARMLESS
    return list(value) if isinstance(value, tuple) else value


def _refused(node: Node, subject: str, because: str) -> DataError:
    fix = "Make this change there yourself, or use save() for the whole game."
    return node.error(f"{subject} cannot be written, because {because}", fix)
