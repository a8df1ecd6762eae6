"""What answers each attack, and how often a hand holds an answer.

The reaction engine confirms each defence. It must fit in a hand and cannot be an elemental metal.
Against an attack that has to be built, the deck must have the copies for both.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import pandas as pd

from balance.cards.analysis.reachability.closure import closure
from balance.cards.engine.reactor import reactor_of
from balance.cards.rules import Rules
from balance.cards.rules.damage import damage_points, damage_type, harm_key
from balance.cards.rules.deals import CardsNeeded, chance_of_any, holding_probability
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
from balance.cards.spec import CardSet, Derived, Matter, Reaction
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
}


class Defence(NamedTuple):
    """One answer to an attack: a reaction that removes it, or a card that clears it."""

    action: str  # defend, crystallise or extract
    played: str  # a matter, a card that clears, or nothing when conditions alone do it
    name: str
    hands: list[CardsNeeded]  # the cards of each way to play it
    reaction: Reaction = Reaction("")


class _Attempt(NamedTuple):
    """A play that may be a defence."""

    zone: tuple[str, ...]  # the attack, then the matter that is played, if one is
    cover: tuple[str, ...]  # its condition cards
    reaction: str  # the one that it should fire
    needs: CardsNeeded


def counters(cards: CardSet, rules: Rules) -> pd.DataFrame:
    """Each `defence` and its `conditions` against each `attack`, likeliest first within an attack.

    An attack is any damaging matter that can come to lie in a zone. The `action` "defend" plays
    the matter `defence`, or conditions alone if that is empty; "crystallise" and "extract" play
    the card `defence`. `probability` is that a full hand, dealt from the whole deck, holds it.
    """
    rows = []
    for attack, ranked in _ranked(cards, rules):
        for chance, defence in ranked:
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
    attacks = _remembered("undefended", _undefended, cards, rules)
    attacks = attacks.assign(undefended=attacks["high"] < threshold)
    attacks.attrs["threshold"] = threshold
    return attacks.sort_values(["undefended", "attack_probability"], ascending=False)


def _undefended(cards: CardSet, rules: Rules) -> pd.DataFrame:
    rows, copies, deck = [], deck_copies(cards), cards.deck_size
    for attack, ranked in _ranked(cards, rules):
        hands = [needs for _, defence in ranked for needs in defence.hands]
        low, high = chance_of_any(hands, copies, rules.hand_size)
        is_built = attacks_alone(attack, rules) and attack.composition
        held = holding_probability(attack.needs, copies, deck, rules.hand_size) if is_built else 0.0
        own = attack.name, damage_points(attack, rules), len(attack.composition), held
        answers = len(ranked), ranked[0][1].name if ranked else ""
        rows.append((attack.id, *own, *answers, (low + high) / 2, low, high))
    return table(rows, _UNDEFENDED, index="attack")


def _ranked(cards: CardSet, rules: Rules) -> list[tuple[Matter, list[tuple[float, Defence]]]]:
    """Each attack, and its defences with the chance of holding each, likeliest first."""
    return _remembered("defences", lambda *game: _Defences(*game).ranked(), cards, rules)


def _remembered(name: str, derive: Callable[..., Derived], cards: CardSet, rules: Rules) -> Derived:
    """A report, its plots and the diagnosis all ask the same."""
    key = (
        name,
        harm_key(rules),
        rules.hand_size,
        rules.priority,
        rules.players,
        rules.actions.model_dump_json(exclude_unset=True),
    )
    return cards.remembered(key, lambda: derive(cards, rules))


def _name(cards: CardSet, matter: str, reaction: Reaction) -> str:
    conditions = listing(reaction.conditions)
    if not matter:
        return f"{conditions} alone"
    return cards.matters[matter].name + (f" with {conditions}" if conditions else "")


class _Defences:
    """Proposes defences from the reactions of an attack, and lets the engine decide."""

    def __init__(self, cards: CardSet, rules: Rules) -> None:
        self._cards, self._rules = cards, rules
        self._copies, self._deck = deck_copies(cards), cards.deck_size
        self._reached = closure(cards, deck_supply(cards, rules))
        self._users = by_reactant(sound_reactions(cards))
        self._reactor = reactor_of(cards, rules)
        self._covers = cache(partial(condition_cards, cards))

    def ranked(self) -> list[tuple[Matter, list[tuple[float, Defence]]]]:
        attacks = self._attacks()
        found: dict[str, list[Defence]] = {attack.id: [] for attack in attacks}
        for id, defence in self._reactions(attacks if is_allowed("defend", self._rules) else []):
            found[id].append(defence)
        ranked = []
        for attack in attacks:
            defences = *found[attack.id], *self._clearings(attack)
            rated = [(self._chance(defence.hands), defence) for defence in defences]
            ranked.append((attack, sorted(rated, key=lambda pair: -pair[0])))
        return ranked

    def _attacks(self) -> list[Matter]:
        """The damaging matters that can enter a zone and do not fall apart there by themselves."""
        reached, rules = self._reached, self._rules
        entering = [
            matter
            for id, matter in self._cards.matters.items()
            if damage_type(matter, rules)
            and (
                id in reached.first_maker
                or (id in reached.matters and attacks_alone(matter, rules))
            )
        ]
        alone = self._reactor.react_all([[matter.id] for matter in entering])
        return [each for each, after in zip(entering, alone, strict=True) if each.id in after.zone]

    def _chance(self, hands: list[CardsNeeded]) -> float:
        if len(hands) == 1:
            return holding_probability(hands[0], self._copies, self._deck, self._rules.hand_size)
        return chance_of_any(hands, self._copies, self._rules.hand_size)[0]

    def _clearings(self, attack: Matter) -> Iterator[Defence]:
        for id, card in self._cards.cards.items():
            for action in card.actions:
                works = is_allowed(action, self._rules) and (
                    action == "extract" or attack.is_soluble
                )
                if works and self._can_be_held(Counter([id]), attack):
                    yield Defence(action, id, card.name, [{id: 1}])

    def _reactions(self, attacks: list[Matter]) -> Iterator[tuple[str, Defence]]:
        """Each attack's id with each defence that the engine confirms."""
        plays = [play for attack in attacks for play in self._plays(attack)]
        zones, covers = [play.zone for play in plays], [play.cover for play in plays]
        hands: dict[tuple[tuple[str, ...], str], list[CardsNeeded]] = defaultdict(list)
        for play, after in zip(plays, self._reactor.react_all(zones, covers, True), strict=True):
            if play.reaction in after.fired:
                hands[play.zone, play.reaction].append(play.needs)
        for ((attack, *played), id), ways in hands.items():
            matter, reaction = "".join(played), self._cards.reactions[id]
            name = _name(self._cards, matter, reaction)
            yield attack, Defence("defend", matter, name, ways, reaction)

    def _plays(self, attack: Matter) -> Iterator[_Attempt]:
        for reaction in self._users.get(attack.id, ()):
            others = list(reaction.reactants)
            others.remove(attack.id)
            played = [self._cards.matters[id] for id in others]
            if len(played) <= 1 and all(map(self._can_defend, played)):
                for cover in self._covers(reaction.conditions):
                    needs = Counter((played[0].composition if played else ()) + cover)
                    if self._can_be_held(needs, attack):
                        yield _Attempt((attack.id, *others), cover, reaction.id, needs)

    def _can_defend(self, matter: Matter) -> bool:
        return bool(matter.composition) and not is_elemental_metal(matter, self._cards)

    def _can_be_held(self, needs: Counter[str], attack: Matter) -> bool:
        """While the attack lies in the zone with its own cards. A product may hold none."""
        in_zone = Counter(() if attack.id in self._reached.first_maker else attack.composition)
        fits = 0 < needs.total() <= self._rules.hand_size
        return fits and not shortfall(needs + in_zone, self._copies)
