"""Tells which kind of source it was given, and reads it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from balance.cards.formats.assemble import assemble
from balance.cards.formats.contents import Contents
from balance.cards.formats.folder import layout_root, read_folder
from balance.cards.formats.single import game_files, is_game_file, read_dict, read_game_file
from balance.cards.spec import CardSet
from balance.errors import DataError, Source
from balance.files.paths import user_path
from balance.files.reading import is_url
from balance.formatting import listing
from balance.montecarlo.progress import Progress

CardSource = Source | Mapping[str, Any]


def read_card_set(
    source: CardSource, base: CardSet | None = None, progress: Progress = True
) -> CardSet:
    """The game in a folder, a JSON file, a dict or at a URL.

    With `base`, the source is an expansion: it may name the base's cards and matters, and the
    result holds both.
    """
    contents = _gather(source, progress, partial=base is not None)
    return assemble(contents, base)


def looks_like_cards(path: Path) -> bool:
    """Whether a folder or a file is a card source, sound or not, as opposed to an economy."""
    try:
        return bool(layout_root(path) or is_game_file(path) or game_files(path))
    except (DataError, OSError):
        return False


def read_path(path: Path, *, partial: bool = False) -> Contents:
    """What a folder or a file holds. Only a `partial` source is expected to lack a list."""
    try:
        if is_game_file(path):
            return read_game_file(path)
        if root := layout_root(path):
            return read_folder(root, partial=partial)
        return read_game_file(_only_game(path) if path.is_dir() else path)
    except OSError as error:
        raise DataError(f"cannot be read ({error.strerror})", file=error.filename or path) from None


def _gather(source: CardSource, progress: Progress, *, partial: bool) -> Contents:
    if isinstance(source, Mapping):
        return read_dict(source)
    if is_url(source):
        # httpx takes a while to import, and most games are on disk.
        from balance.cards.formats.server import read_server

        return read_server(str(source).strip(), progress, partial=partial)
    if not isinstance(source, str | os.PathLike) or "\0" in str(source):
        raise DataError(f"a card source is a folder, a file, a URL or a dict, not {source!r:.60}")
    return read_path(user_path(source), partial=partial)


def _only_game(folder: Path) -> Path:
    games = game_files(folder)
    if len(games) > 1:
        cause = f"holds several games: {listing(game.name for game in games)}"
        raise DataError(cause, file=folder, fix="Give the path of one of them.")
    if not games:
        fix = 'Expected card/list.json, cards/list.json, or one JSON file with "cards" in it.'
        raise DataError("holds no card game", file=folder, fix=fix)
    return games[0]
