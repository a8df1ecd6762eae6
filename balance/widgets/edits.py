"""From the values that a user asked for to a model and the changes that made it."""

from collections.abc import Mapping
from typing import Any

from balance.formatting import whole_if_possible
from balance.model import Model


def edited(original: Model[Any], asked: Mapping[str, float]) -> tuple[Model[Any], dict[str, float]]:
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
    return model, {name: whole_if_possible(value) for name, value in changes.items()}


def _differing(asked: Mapping[str, float], model: Model[Any]) -> dict[str, float]:
    specs = model.parameter_specs
    return {name: value for name, value in asked.items() if not _same(specs[name].value, value)}


def _same(one: float, other: float) -> bool:
    return one == other or (one != one and other != other)
