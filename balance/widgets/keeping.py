"""A panel's changes, kept in the user's state folder so that they outlive the kernel.

Each panel has a file of its own, so none covers the work of another. A file holds names and
numbers alone: the game is known by a hash, which gives away nothing of a path or a URL.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from platformdirs import user_state_path

from balance.errors import without_secrets
from balance.files.paths import is_url
from balance.files.writing import write_file
from balance.model import Model

STATE_VARIABLE = "BALANCE_STATE_DIR"

_MOST_KEPT = 30  # sets of changes to one game


class Kept(NamedTuple):
    """What an earlier panel left."""

    changes: dict[str, float]
    when: datetime


class Keeper:
    """`earlier` holds what other panels on this game left, the latest first."""

    def __init__(self, game: Model[Any]) -> None:
        state = os.environ.get(STATE_VARIABLE) or user_state_path("game-balance", appauthor=False)
        folder = Path(state, "panels", _identity(game))
        self._file = folder / f"{uuid4().hex}.json"
        specs = game.parameter_specs
        self.earlier = [
            kept
            for kept in _tidied(folder)
            if any(name in specs and specs[name].value != to for name, to in kept.changes.items())
        ]

    def keep(self, changes: Mapping[str, float]) -> None:
        if changes:
            write_file(self._file, json.dumps(changes), overwrite=True)
        else:
            with suppress(OSError):
                self._file.unlink()


def _identity(game: Model[Any]) -> str:
    """A game stays the same game when its files are edited."""
    if not game.source:
        where = " ".join([game.name, *game.parameter_specs])
    elif is_url(game.source):
        where = without_secrets(game.source)
    else:
        where = str(Path(game.source).resolve())
    return sha256(ascii((game.kind, where)).encode()).hexdigest()[:24]


def _tidied(folder: Path) -> list[Kept]:
    """What the folder holds, once the files that repeat a later one, and the oldest, are gone."""
    found = {file: kept for file in folder.glob("*.json") if (kept := _read(file))}
    distinct: list[Kept] = []
    for file, kept in sorted(found.items(), key=lambda each: each[1].when, reverse=True):
        if len(distinct) < _MOST_KEPT and all(kept.changes != each.changes for each in distinct):
            distinct.append(kept)
        else:
            with suppress(OSError):
                file.unlink()
    return distinct


def _read(file: Path) -> Kept | None:
    try:
        changes = {name: float(to) for name, to in json.loads(file.read_bytes()).items()}
        return Kept(changes, datetime.fromtimestamp(file.stat().st_mtime))
    except (OSError, ValueError, TypeError, AttributeError):
        return None  # A damaged file must not keep a panel from opening.
