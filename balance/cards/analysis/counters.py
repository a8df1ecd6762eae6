"""What answers each attack, and how often a hand holds an answer.

The reaction engine confirms each defence. It must fit in a hand and cannot be an elemental metal.
Against an attack that has to be built, the deck must have the copies for both.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from balance.cards.analysis.reachability.closure import closure
from balance.cards.engine.reactor import Reactor
from balance.cards.rules import Rules
from balance.cards.rules.damage import damage_points, damage_type
from balance.cards.rules.deals import Needs, chance_of_any, holding_probability
from balance.cards.rules.firing import by_reactant, sound_reactions
from balance.cards.rules.supply import (
    attacks_alone,
    condition_cards,
    deck_copies,
    deck_supply,
    is_allowed,
    is_elemental_metal,
    shortfall,
)
from balance.cards.spec import CardSet, Matter, Reaction
from balance.cards.tables import table
from balance.errors import DataError
from balance.formatting import listing

PRACTICAL = 0.15
"""An attack has no practical defence when fewer hands than this hold one."""

_COUNTERS = {
    "attack": str,
    "defence": str,
    "conditions": object,
    "probability": float,
    **dict.fromkeys(("reaction", "attack_name", "defence_name", "action"), str),
}
_UNDEFENDED = {
    "name": str,
    "damage": int,
    "cards": int,
    "attack_probability": float,
    "defences": int,
    "best_defence": str,
    **dict.fromkeys(("defence_probability", "low", "high"), float),
    "undefended": bool,
}


class Defence(NamedTuple):
    """One answer to an attack: a reaction that removes it, or a card that clears it."""

    action: str  # defend, crystallise or extract
    played: str  # a matter, a card that clears, or nothing when conditions alone do it
    name: str
    hands: list[Needs]  # the cards of each way to play it
    reaction: Reaction = Reaction("")


def counters(cards: CardSet, rules: Rules) -> pd.DataFrame:
    """Each `defence` and its `conditions` against each `attack`, likeliest first within an attack.

    An attack is any damaging matter that can come to lie in a zone. The `action` "defend" plays
    the matter `defence`, or conditions alone if that is empty; "crystallise" and "extract" play
    the card `defence`. `probability` is that a full hand, dealt from the whole deck, holds it.
    """
    judge = _Judge(cards, rules)
    rows = []
    for attack in judge.attacks():
        for chance, defence in judge.ranked(attack):
            found = attack.id, defence.played, defence.reaction.conditions, chance
            rows.append((*found, defence.reaction.id, attack.name, defence.name, defence.action))
    return table(rows, _COUNTERS)


def undefended(cards: CardSet, rules: Rules, threshold: float = PRACTICAL) -> pd.DataFrame:
    """By attack, how often a hand builds it and how often a hand holds any defence against it.

    A card that extracts or crystallises it is a defence too.
    `defence_probability` is exact when `low` equals `high`, and otherwise halfway between these
    certain bounds. `undefended` marks attacks for which even `high` is below `threshold`; they
    come first, and among them the easiest to hold.
    """
    if not 0 <= threshold <= 1:
        raise DataError(f"should be a share from 0 to 1, not {threshold}", place="threshold")
    judge = _Judge(cards, rules)
    rows = []
    for attack in judge.attacks():
        defences = [defence for _, defence in judge.ranked(attack)]
        low, high = judge.chance([needs for defence in defences for needs in defence.hands])
        own = attack.name, damage_points(attack, rules), len(attack.composition)
        answers = len(defences), defences[0].name if defences else ""
        chances = (low + high) / 2, low, high, high < threshold
        rows.append((attack.id, *own, judge.chance_to_attack(attack), *answers, *chances))
    attacks = table(rows, _UNDEFENDED, index="attack")
    attacks.attrs["threshold"] = threshold
    return attacks.sort_values(["undefended", "attack_probability"], ascending=False)


def _name(cards: CardSet, matter: str, reaction: Reaction) -> str:
    conditions = listing(reaction.conditions)
    if not matter:
        return f"{conditions} alone"
    return cards.matters[matter].name + (f" with {conditions}" if conditions else "")


class _Judge:
    """Proposes defences from the reactions of an attack, and lets the engine decide."""

    def __init__(self, cards: CardSet, rules: Rules) -> None:
        self._cards, self._rules = cards, rules
        self._copies = deck_copies(cards)
        self._reached = closure(cards, deck_supply(cards, rules))
        self._users = by_reactant(sound_reactions(cards))
        self._reactor = Reactor(cards, rules)

    def attacks(self) -> Iterator[Matter]:
        """The damaging matters that can enter a zone and do not fall apart there by themselves."""
        for id, matter in self._cards.matters.items():
            played = id in self._reached.matters and attacks_alone(matter, self._rules)
            enters = played or id in self._reached.first_maker
            if enters and damage_type(matter, self._rules) and id in self._reactor.react([id]).zone:
                yield matter

    def chance(self, hands: list[Needs]) -> tuple[float, float]:
        return chance_of_any(hands, self._copies, self._rules.hand_size)

    def chance_to_attack(self, attack: Matter) -> float:
        if not (attacks_alone(attack, self._rules) and attack.composition):
            return 0.0
        deck, hand = self._cards.deck_size, self._rules.hand_size
        return holding_probability(attack.needs, self._copies, deck, hand)

    def ranked(self, attack: Matter) -> list[tuple[float, Defence]]:
        """Each defence with the chance of holding it, likeliest first."""
        reactions = self._users.get(attack.id, ()) if is_allowed("defend", self._rules) else ()
        found = filter(None, (self._defence(attack, reaction) for reaction in reactions))
        answers = *found, *self._clearings(attack)
        rated = [(self.chance(defence.hands)[0], defence) for defence in answers]
        return sorted(rated, key=lambda pair: -pair[0])

    def _clearings(self, attack: Matter) -> Iterator[Defence]:
        for id, card in self._cards.cards.items():
            for action in card.actions:
                works = is_allowed(action, self._rules) and (
                    action == "extract" or attack.is_soluble
                )
                if works and self._can_be_held(Counter([id]), attack):
                    yield Defence(action, id, card.name, [{id: 1}])

    def _defence(self, attack: Matter, reaction: Reaction) -> Defence | None:
        played = list(reaction.reactants)
        played.remove(attack.id)
        if len(played) > 1 or not all(self._can_defend(self._cards.matters[id]) for id in played):
            return None
        built = self._cards.matters[played[0]].composition if played else ()
        hands: list[Needs] = []
        for supplying in condition_cards(self._cards, reaction.conditions):
            needs = Counter(built + supplying)
            if self._can_be_held(needs, attack):
                outcome = self._reactor.react([attack.id, *played], supplying, defence=True)
                if reaction.id in outcome.fired:
                    hands.append(needs)
        matter = "".join(played)
        name = _name(self._cards, matter, reaction)
        return Defence("defend", matter, name, hands, reaction) if hands else None

    def _can_defend(self, matter: Matter) -> bool:
        return bool(matter.composition) and not is_elemental_metal(matter, self._cards)

    def _can_be_held(self, needs: Counter[str], attack: Matter) -> bool:
        """While the attack lies in the zone with its own cards. A product may hold none."""
        in_zone = Counter(() if attack.id in self._reached.first_maker else attack.composition)
        fits = 0 < needs.total() <= self._rules.hand_size
        return fits and not shortfall(needs + in_zone, self._copies)
