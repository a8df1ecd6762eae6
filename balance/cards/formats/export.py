"""Saving a game as one file, and writing changed numbers back into its own layout."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from balance.cards.formats.assemble import assemble
from balance.cards.formats.contents import KINDS, Contents
from balance.cards.formats.definitions import read_card, read_reaction
from balance.cards.formats.folder import layout_files
from balance.cards.formats.records import spelling
from balance.cards.formats.saving import one_file
from balance.cards.formats.sources import read_card_set, read_path
from balance.cards.spec import CardSet
from balance.errors import DataError
from balance.files.json_edit import Steps, edit_json
from balance.files.reading import read_bytes

__all__ = ["export_card_set", "one_file"]

_ONE_FILE = "game.json"

Edits = dict[Path, dict[Steps, Any]]
Files = dict[Path, bytes | Path]
"""For each path in the export, its content or the file that it is a copy of."""


def export_card_set(cards: CardSet, folder: Path) -> None:
    """Write `cards` into an empty `folder`, which then loads as an equal set.

    A game from disk keeps its layout, and only the changed counts and priorities differ from the
    original's bytes. Any other game becomes one file: one from a URL or a dict, one that was
    extended, and one whose files have since changed in other ways or are gone.
    """
    if any(folder.iterdir()):
        raise DataError("is not empty", file=folder, fix="Choose a new or empty folder.")
    for name, content in (_in_own_layout(cards) or _as_one_file(cards)).items():
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copyfile(content, target)
        else:
            target.write_bytes(content)
    if read_card_set(folder) != cards:
        raise DataError("the exported game would not load back the same", file=cards.source)


def _as_one_file(cards: CardSet) -> Files:
    return {Path(_ONE_FILE): one_file(cards).encode()}


def _in_own_layout(cards: CardSet) -> Files | None:
    """The content of each file, or None if the source on disk cannot be made into `cards`."""
    source = Path(cards.source)
    if not source.is_absolute():
        return None
    try:
        contents = read_path(source)
        original = assemble(contents)
    except DataError:
        return None
    if _without_numbers(original) != _without_numbers(cards):
        return None
    edits = _edits(contents, cards)
    if edits is None:
        return None
    if source.is_file():
        # A folder is searched for .json files only.
        is_found = source.suffix.lower() == ".json" and not source.name.startswith(".")
        return {Path(source.name): _edited(source, edits)} if is_found else None
    defining = (Path(found.file) for kind in KINDS for found in contents.definitions[kind])
    paths = dict.fromkeys((*layout_files(source), *defining))
    files = {path.relative_to(source): _edited(path, edits) for path in paths}
    return files | _index_with_name(contents)


def _without_numbers(cards: CardSet) -> CardSet:
    return replace(
        cards,
        cards={key: replace(card, count=0) for key, card in cards.cards.items()},
        reactions={key: replace(each, priority=0) for key, each in cards.reactions.items()},
    )


def _edits(contents: Contents, cards: CardSet) -> Edits | None:
    """What to change in each file, or None if ids that share a file no longer agree."""
    edits: Edits = {}
    wanted: dict[tuple[Path, Steps], float] = {}
    for path, steps, old, new in _numbers(contents, cards):
        if wanted.setdefault((path, steps), new) != new:
            return None
        if new != old:
            edits.setdefault(path, {})[steps] = new
    return edits


def _numbers(contents: Contents, cards: CardSet) -> Iterator[tuple[Path, Steps, float, float]]:
    """The file, the place, the value there and the value wanted, of each count and priority."""
    for found in contents.definitions["card"]:
        card, _ = read_card(found)
        steps = (*found.steps, spelling(found.raw, "count"))
        yield Path(found.file), steps, card.count, cards.cards[card.id].count
    for found in contents.definitions["reaction"]:
        reaction, _ = read_reaction(found)
        steps = (*found.steps, spelling(found.raw, "priority"))
        yield Path(found.file), steps, reaction.priority, cards.reactions[reaction.id].priority


def _edited(path: Path, edits: Edits) -> bytes | Path:
    return edit_json(read_bytes(path), edits[path]) if path in edits else path


def _index_with_name(contents: Contents) -> Files:
    """A game that was named after its folder takes that name along, in its index."""
    if contents.is_named:
        return {}
    if contents.index is None:
        index = json.dumps({"name": contents.name}, ensure_ascii=False) + "\n"
        return {Path("index.json"): index.encode("utf-8", "backslashreplace")}
    path = Path(contents.index.file)
    steps = (*contents.index.steps, spelling(contents.info, "name"))
    return {Path(path.name): edit_json(read_bytes(path), {steps: contents.name})}
