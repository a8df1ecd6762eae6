"""Writes a game back in the layout that it came in."""

import shutil
from contextlib import suppress
from pathlib import Path

from balance.cards.formats.assembly import assemble
from balance.cards.formats.changes import CardChanges
from balance.cards.formats.contents import Contents
from balance.cards.formats.folder import asset_files
from balance.cards.formats.saving import differences, one_file
from balance.cards.formats.sources import read_card_set, read_path
from balance.cards.spec import CardSet
from balance.errors import DataError
from balance.files.paths import relative_name, root_of
from balance.files.writing import changed_since_loaded, write_file
from balance.formatting import listing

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
            for path, content in CardChanges(contents, cards).files().items():
                _replace(folder / relative_name(path, root), content)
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
            CardChanges(self._contents, changed, only=differences(self._cards, changed))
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


def _replace(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink()
    else:
        write_file(path, content, overwrite=True)


def _require_same(wanted: CardSet, found: CardSet) -> None:
    if wrong := differences(wanted, found):
        cause = f"its layout cannot hold {listing(wrong)} as the game now has them"
        raise DataError(cause, file=wanted.source, fix="Use save() for the whole game.")
