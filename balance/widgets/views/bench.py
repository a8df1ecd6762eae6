"""The bench: matters and conditions dropped into one zone, and what becomes of them."""

from collections import Counter
from collections.abc import Sequence

import ipywidgets

from balance.cards.damage import damage_type
from balance.cards.model import CardGame
from balance.cards.names import condition_names, equation
from balance.cards.spec import CardSet
from balance.formatting import listing
from balance.plots.drawing.words import told_apart
from balance.widgets.controls.parts import Item
from balance.widgets.controls.search import Basket
from balance.widgets.markup import html
from balance.widgets.views.pages import Page
from balance.widgets.views.view import Needs, Scene, View

_HINTS = 8


def matter_items(cards: CardSet) -> list[Item]:
    names = told_apart({id: matter.name for id, matter in cards.matters.items()})
    return [Item(id, name, id) for id, name in names.items()]


def bench_view(game: CardGame) -> View:
    """It opens on the first reaction of the game that needs a condition."""
    data = game.card_set
    sound = [reaction for reaction in data.reactions.values() if data.is_sound(reaction)]
    first = max(sound, key=lambda reaction: bool(reaction.conditions), default=None)
    matters = Basket("Drop in a matter", matter_items(data), first.reactants if first else ())
    offered = [Item(name, name) for name in condition_names(data)]
    conditions = Basket("Add a condition", offered, first.conditions if first else ())
    defence = ipywidgets.Checkbox(description="As a defence: products are discarded", indent=False)

    def render(scene: Scene) -> Page:
        model, zone = scene.model, (matters.value, conditions.value, defence.value)
        assert isinstance(model, CardGame)
        reacted = model.react(*zone)
        steps = [(equation(data, data.reactions[id]), id) for id in reacted.fired]
        left = [_harm(model, matter) for matter in reacted.zone]
        untouched = game.react(*zone).zone
        before = listing((data.matters[id].name for id in untouched), 20) or "nothing"
        before = before if untouched != reacted.zone else ""
        hints = _one_short(data, reacted.zone, [] if reacted.fired else zone[1])
        return Page(html=html("bench", steps, reacted.capped, left, before, hints))

    controls = {"Matters": matters, "Conditions": conditions, "": defence}
    return View("bench", "Bench", render, Needs.DATA, controls)


def _harm(game: CardGame, id: str) -> tuple[str, str]:
    matter = game.card_set.matters[id]
    harm = damage_type(matter, game.rules)
    return matter.name, f"{harm.lower()} damage" if harm else ""


def _one_short(
    cards: CardSet, zone: Sequence[str], conditions: Sequence[str]
) -> list[tuple[str, str]]:
    """The reactions of what lies in the zone that lack one thing, and that thing."""
    present, hints = Counter(zone), []
    for reaction in cards.reactions.values():
        if cards.is_sound(reaction) and present.keys() & reaction.reactants:
            absent = (Counter(reaction.reactants) - present).elements()
            lacking = [cards.matters[matter].name for matter in absent]
            lacking += [name for name in reaction.conditions if name not in conditions]
            if len(lacking) == 1:
                hints.append((lacking[0], equation(cards, reaction)))
    return hints[:_HINTS]
