"""Reachability, with cards and conditions to switch off and a matter to focus on."""

from collections.abc import Collection, Mapping
from functools import cache

from balance import plots
from balance.cards.analysis.reachability import Reachability
from balance.cards.model import CardGame
from balance.cards.names import condition_names
from balance.plots.drawing.words import told_apart
from balance.widgets.controls.parts import Item
from balance.widgets.controls.search import Basket, Switches
from balance.widgets.views.bench import matter_items
from balance.widgets.views.pages import Page, drawn
from balance.widgets.views.view import Needs, Scene, View

_MOST_SWITCHES = 60


def reachability_view(game: CardGame) -> View:
    """In a game without cards, the user chooses the matters to start from."""
    data = game.card_set
    if data.cards:
        sources = _switches(told_apart({id: card.name for id, card in data.cards.items()}))
        offered = [effect for card in data.cards.values() for effect in card.effects]
    else:
        sources, offered = Basket("Add a matter", matter_items(data)), condition_names(data)
    conditions = _switches({name: name for name in offered})
    focus = Basket("Search for a matter", matter_items(data), single=True)
    untouched = cache(game.reachability)

    def render(scene: Scene) -> Page:
        model, centre = scene.model, next(iter(focus.value), None)
        assert isinstance(model, CardGame)
        baseline = None
        if not data.cards:
            reach = model.reachability(sources.value, {*offered} - {*conditions.value})
        else:
            reach = _without(model, sources.value, conditions.value)
            baseline = untouched() if scene.original or sources.value or conditions.value else None
        return drawn(plots.reaction_reachability, reach, focus=centre, baseline=baseline)

    caption = "Cards" if data.cards else "Start from"
    controls = {caption: sources, "Conditions": conditions, "Focus": focus}
    hint = "Click a name above to switch it off, in this picture only."
    if not data.cards:
        hint = "With no cards, you choose the matters to start from."
    return View("reaction_reachability", "Reachability", render, Needs.DATA, controls, hint)


def _switches(names: Mapping[str, str]) -> Switches | Basket:
    items = [Item(key, name, "Switch off or on") for key, name in names.items()]
    return Switches(items) if len(items) <= _MOST_SWITCHES else Basket("Switch one off", items)


def _without(game: CardGame, cards: Collection[str], conditions: Collection[str]) -> Reachability:
    game = game.replace({f"{card}.count": 0 for card in cards})
    deck = game.card_set.cards.values()
    supplied = {effect for card in deck if card.copies for effect in card.effects}
    return game.reachability(conditions=supplied - set(conditions) if conditions else None)
