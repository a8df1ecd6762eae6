"""The changes made to a game: the way back through them, and keeping them past the kernel."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple
from uuid import uuid4

from platformdirs import user_state_path

from balance.errors import DataError, Faults, without_secrets
from balance.files.paths import is_url
from balance.files.writing import write_file
from balance.formatting import whole_if_possible
from balance.model import Model

_PAUSE_IN_A_DRAG = 1.0  # seconds; after a longer one, a slider's next move is a step of its own
_MOST_STEPS = 500
STATE_VARIABLE = "BALANCE_STATE_DIR"

_MOST_KEPT = 30  # sets of changes to one game


class Version(NamedTuple):
    """A model, and the changes that lead to it from the untouched game."""

    model: Model[Any]
    changes: dict[str, float]


class Edits:
    """`now` is the version in force. Each method says whether that is another one."""

    def __init__(self, original: Model[Any]) -> None:
        self.original, self.now = original, Version(original, {})
        self.past: list[dict[str, float]] = []
        self.future: list[dict[str, float]] = []
        self._dragged, self._drag_ends = "", 0.0

    def change_to(self, asked: Mapping[str, float], dragged: str = "") -> bool:
        """Put these values in the place of all changes. The moves of one drag are one step."""
        earlier, version = self.now.changes, _version(self.original, asked)
        if version.changes == earlier:
            return False
        new = {name: to for name, to in version.changes.items() if earlier.get(name) != to}
        with Faults() as faults:
            for name, reason in self.original.unwritable(new).items():
                faults.add(reason, place=name)
        is_same_drag = dragged == self._dragged and monotonic() < self._drag_ends
        if not (dragged and is_same_drag):
            self.past = [*self.past[-_MOST_STEPS:], earlier]
        self.now, self.future = version, []
        self._dragged, self._drag_ends = dragged, monotonic() + _PAUSE_IN_A_DRAG
        return True

    def undo(self) -> bool:
        return self._step(self.past, self.future)

    def redo(self) -> bool:
        return self._step(self.future, self.past)

    def refusal(self, changes: Mapping[str, float]) -> str:
        """Why these changes would be refused; nothing if they would not."""
        try:
            Edits(self.original).change_to(changes)
        except DataError as error:
            return str(error)
        return ""

    def _step(self, source: list[dict[str, float]], other: list[dict[str, float]]) -> bool:
        while source and source[-1] == self.now.changes:  # A drag may end where it began.
            source.pop()
        if not source:
            return False
        other.append(self.now.changes)
        self.now, self._dragged = _version(self.original, source.pop()), ""
        return True


def _version(original: Model[Any], asked: Mapping[str, float]) -> Version:
    """The model with these values, and those of them that are changes.

    A parameter at its first value is no change, and gets back its range if it had one. The
    exception is one that would otherwise follow another, as the first deal follows the hand size.
    """
    original.require_parameters(asked)
    changes = _differing(asked, original)
    model = original.replace(changes) if changes else original
    if followers := _differing({name: asked[name] for name in asked.keys() - changes}, model):
        changes |= followers
        model = original.replace(changes)
    return Version(model, {name: whole_if_possible(value) for name, value in changes.items()})


def _differing(asked: Mapping[str, float], model: Model[Any]) -> dict[str, float]:
    return {n: to for n, to in asked.items() if not _same(model.parameter_specs[n].value, to)}


def _same(one: float, other: float) -> bool:
    return one == other or (one != one and other != other)


class KeptChanges(NamedTuple):
    """What an earlier panel left."""

    changes: dict[str, float]
    when: datetime


class Keeper:
    """Keeps a panel's changes in the user's state folder, in a file that no other panel writes.

    It holds names and numbers alone: the game is known by a hash, which gives away nothing of a
    path or a URL. `earlier` is what other panels on this game left, the latest first.
    """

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


def _tidied(folder: Path) -> list[KeptChanges]:
    """What the folder holds, once the files that repeat a later one, and the oldest, are gone."""
    found = {file: kept for file in folder.glob("*.json") if (kept := _read(file))}
    distinct: list[KeptChanges] = []
    for file, kept in sorted(found.items(), key=lambda each: each[1].when, reverse=True):
        if len(distinct) < _MOST_KEPT and all(kept.changes != each.changes for each in distinct):
            distinct.append(kept)
        else:
            with suppress(OSError):
                file.unlink()
    return distinct


def _read(file: Path) -> KeptChanges | None:
    try:
        changes = {name: float(to) for name, to in json.loads(file.read_bytes()).items()}
        return KeptChanges(changes, datetime.fromtimestamp(file.stat().st_mtime))
    except (OSError, ValueError, TypeError, AttributeError):
        return None  # A damaged file must not keep a panel from opening.
