"""The changes made to a game, the model that they give, and the way back through them."""

from collections.abc import Mapping
from time import monotonic
from typing import Any, NamedTuple

from balance.errors import DataError, Faults
from balance.formatting import whole_if_possible
from balance.model import Model

_PAUSE_IN_A_DRAG = 1.0  # seconds; after a longer one, a slider's next move is a step of its own
_MOST_STEPS = 500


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
