"""The bench: matters and conditions dropped into one zone, and what becomes of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import ipywidgets
import pandas as pd

from balance.cards.model import CardGame
from balance.cards.names import condition_names, equation
from balance.cards.rules.damage import damage_type
from balance.cards.rules.firing import sound_reactions
from balance.cards.spec import CardSet, Reaction
from balance.formatting import listing
from balance.plots.drawing.fitting import told_apart
from balance.reporting.components import table_html
from balance.widgets.controls.parts import ListButton
from balance.widgets.controls.search import Basket
from balance.widgets.markup import html
from balance.widgets.views.pages import PlotPage
from balance.widgets.views.view import Needs, PanelView, Scene


def matter_items(cards: CardSet) -> list[ListButton]:
    names = told_apart({id: matter.name for id, matter in cards.matters.items()})
    return [ListButton(id, name, id, names=cards.matters[id].names) for id, name in names.items()]


def condition_items(cards: CardSet) -> list[ListButton]:
    """A condition is also found by the names of the cards that supply it."""
    names: dict[str, tuple[str, ...]] = dict.fromkeys(condition_names(cards), ())
    for card in cards.cards.values():
        for effect in card.effects:
            names[effect] += card.names
    return [ListButton(condition, condition, names=own) for condition, own in names.items()]


def bench_view(game: CardGame) -> PanelView:
    """It opens on the first reaction between several matters that needs a condition."""
    data = game.card_set
    first = max(sound_reactions(data), key=_showiness, default=None)
    matters = Basket("Drop in a matter", matter_items(data), first.reactants if first else ())
    offered = condition_items(data)
    conditions = Basket("Add a condition", offered, first.conditions if first else ())
    defence = ipywidgets.Checkbox(description="As a defence: products are discarded", indent=False)

    def render(scene: Scene) -> PlotPage:
        model, zone = scene.model, (matters.value, conditions.value, defence.value)
        assert isinstance(model, CardGame)
        reacted = model.react(*zone)
        steps = [(equation(data, data.every_reaction[id]), id) for id in reacted.fired]
        left = [_harm(model, matter) for matter in reacted.zone]
        untouched = game.react(*zone).zone
        before = listing((data.matters[id].name for id in untouched), len(untouched)) or "nothing"
        before = before if untouched != reacted.zone else ""
        additions = _additions(model, *zone)
        hints = table_html(additions) if len(additions) else ""
        return PlotPage(html=html("bench", steps, reacted.capped, left, before, hints))

    controls = {"Matters": matters, "Conditions": conditions, "": defence}
    return PanelView("bench", "Bench", render, Needs.DATA, controls)


def _showiness(reaction: Reaction) -> tuple[bool, bool]:
    return len(set(reaction.reactants)) > 1, bool(reaction.conditions)


def _harm(game: CardGame, id: str) -> tuple[str, str]:
    matter = game.card_set.matters[id]
    harm = damage_type(matter, game.rules)
    return matter.name, f"{harm.lower()} damage" if harm else ""


def _additions(
    game: CardGame, matters: Sequence[str], conditions: Sequence[str], defence: bool
) -> pd.DataFrame:
    """Each matter or condition that would make something more react, and what would.

    They are tried on the engine, so a reaction that another would beat to it is not suggested.
    """
    cards, now = game.card_set, game.react(matters, conditions, defence)
    present = {*matters, *now.zone}
    near = [each for each in sound_reactions(cards) if present.intersection(each.reactants)]
    zones = [(name, matters, [*conditions, name]) for name in _distinct(r.conditions for r in near)]
    zones += [
        (cards.matters[id].name, [*matters, id], [*conditions])
        for id in _distinct(reaction.reactants for reaction in near)
    ]
    rows = []
    for name, dropped, supplied in zones:
        if more := Counter(game.react(dropped, supplied, defence).fired) - Counter(now.fired):
            rows.append((name, "; ".join(equation(cards, cards.reactions[id]) for id in more)))
    return pd.DataFrame(rows, columns=["add", "and this reacts"])


def _distinct(lists: Iterable[Sequence[str]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(lists)))
