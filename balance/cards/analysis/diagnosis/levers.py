"""Which parameters a designer would reach for, to move given metrics."""

from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import zip_longest

from balance import tiers
from balance.cards.analysis.structure import Contest, contests
from balance.cards.parameters import Place
from balance.cards.rules import ACTIONS, Rules
from balance.cards.rules.assumptions import SETTINGS
from balance.cards.rules.damage import damage_points, damage_type
from balance.cards.rules.deals import holding_probability
from balance.cards.rules.firing import by_product, by_reactant, sound_reactions
from balance.cards.rules.supply import cards_of, deck_copies
from balance.cards.spec import DAMAGE_TYPES, Card, CardSet, Matter, Reaction

_SEAT = ("first_seat_deal", "first_round_draw", "health", "draw", "hand_size", "mulligan")
_HAND = ("hand_size", "draw", "mulligan")
_OF_ACTION = {"mulligan": ("mulligan",), "oxygen": ("oxygen_draw",), "heal": ("health",)}
_OF_CARD = (
    "play_rate",
    "opening_rate",
    "drawn",
    "played",
    "idle_turns",
    "idle_per_draw",
    "usable_rate",
)
_NEAREST_CARDS = 6


def levers(
    cards: CardSet,
    rules: Rules,
    parameter_names: Collection[str],
    metrics: Iterable[str] = (),
    *,
    near: bool = False,
) -> list[str]:
    """Parameters, likeliest first: those of each metric in turn, then those that move any game.

    Cards and matters are ranked by the exact odds that a hand builds them.

    The number of players and the switches are left out: they make another game, not a better one.
    Only an action that is off has its switch as a lever, since nothing else brings it into use.
    """
    ranker = _Ranker(cards, rules)
    own = _in_turn(*map(ranker.of_metric, metrics))
    ranked = own if near else own + ranker.general()
    return [name for name in dict.fromkeys(ranked) if name in parameter_names]


def tier_of(place: Place) -> tiers.Tier:
    """What kind of change it is to move the parameter in this place."""
    return {"card": tiers.DECK, "rules": tiers.RULES}.get(place.owner, tiers.CHEMISTRY)


def _in_turn(*rankings: list[str]) -> list[str]:
    return [name for tier in zip_longest(*rankings) for name in tier if name]


def _rules(names: Iterable[str]) -> list[str]:
    return [f"rules.{name}" for name in names]


def _counts(cards: Iterable[str]) -> list[str]:
    return [f"{card}.count" for card in cards]


class _Ranker:
    def __init__(self, cards: CardSet, rules: Rules) -> None:
        self._cards, self._rules = cards, rules
        self._copies = deck_copies(cards)
        reactions = sound_reactions(cards)
        self._users, self._makers = by_reactant(reactions), by_product(reactions)

    @cached_property
    def _contests(self) -> dict[str, Contest]:
        return {each.loser.id: each for each in contests(self._cards, self._rules)}

    def of_metric(self, metric: str) -> list[str]:
        """Empty for a metric that the game lacks."""
        cards, (column, _, id) = self._cards, metric.partition(".")
        seats = [f"seat{seat}" for seat in range(1, self._rules.players + 1)]
        match column:
            case "rounds" if not id:
                return self._pace()
            case "timeout_rate" if not id:
                return _in_turn(self._pace(), _rules(["max_rounds"]))
            case "win_rate" | "seat_damage" | "kills" if id in seats:
                return _rules(_SEAT)
            case "uses" if id in ACTIONS:
                switch = () if getattr(self._rules.actions, id) else (f"actions.{id}",)
                return _rules(switch + _OF_ACTION.get(id, ()) + _HAND)
            case "win_lift" if id in cards.cards:
                return self._of_lift(cards.cards[id])
            case "built" | "damage" if id in cards.matters:
                return self._of_matter(cards.matters[id])
            case "defended_rate" | "cleared_rate" | "answered_rate" if id in cards.matters:
                return self._of_defence(cards.matters[id])
            case "fire_rate" | "fired" | "possible_rate" if id in cards.reactions:
                return self._of_reaction(cards.reactions[id])
        return self._of_card(cards.cards[id]) if column in _OF_CARD and id in cards.cards else []

    def general(self) -> list[str]:
        """The main rules and the most attacking cards, then the rest, and priorities last."""
        counts = _counts([*self._attacking_cards, *self._cards.cards])
        main = _rules(("health", "first_seat_deal", "hand_size", "draw"))
        minor = ("first_round_draw", "mulligan", "oxygen_draw")
        close = [each for each in self._contests.values() if each.relation != "shared reactant"]
        return [
            *_in_turn(main, counts[:4]),
            *_in_turn(counts[4:], self._damage() + _rules(minor)),
            *_rules(("lasts.harmless", "lasts.harmless_gas", "lasts.generated_water")),
            *_rules(["kill_draw"] if self._rules.players > 2 else []),
            *_rules(self._house_rules()),
            *[f"{each.loser.id}.priority" for each in close],
        ]

    def _house_rules(self) -> list[str]:
        """They add a rule where other levers move a number, so no metric has them as its own."""
        seats = range(1, self._rules.players + 1)
        extras = [f"seat{seat}.extra_{what}" for seat in seats for what in ("health", "draw")]
        return [
            *sorted(name for name, rule in SETTINGS.items() if rule.source == "house rule"),
            *extras,
        ]

    def _pace(self) -> list[str]:
        """The length of a match is a matter of rules, and of no card in particular."""
        return [*_rules(("health", "draw", "hand_size")), *self._damage()]

    def _of_card(self, card: Card) -> list[str]:
        matters = [each for each in self._cards.matters.values() if card.id in each.needs]
        for reaction in self._cards.reactions.values():
            if set(reaction.conditions).intersection(card.effects):
                matters += self._defined(reaction.reactants)
        return _counts([card.id, *self._cards_behind(matters)[:_NEAREST_CARDS]]) + _rules(_HAND)

    def _of_lift(self, card: Card) -> list[str]:
        """What a card is worth lies in its matters, and hardly in its count."""
        held = [each for each in self._cards.matters.values() if card.id in each.needs]
        held.sort(key=lambda each: -self._chance(each) * (1 + damage_points(each, self._rules)))
        traits = [name for each in held[:_NEAREST_CARDS] for name in self._traits(each)]
        triggered = [
            f"{id}.exists"
            for id, reaction in self._cards.reactions.items()
            if set(reaction.conditions).intersection(card.effects)
        ]
        return (traits or self._of_card(card)) + triggered

    def _traits(self, matter: Matter) -> list[str]:
        """Those of a matter's own parameters that would make a difference, the mildest first."""
        harm = damage_type(matter, self._rules)
        names = ["corrosion_strength"] * (harm == "CORROSION") + ["damage_type"]
        return [f"{matter.id}.{name}" for name in names + ["is_illegal_attack"] * bool(harm)]

    def _chance(self, matter: Matter) -> float:
        deck, hand = self._cards.deck_size, self._rules.hand_size
        return holding_probability(matter.needs, self._copies, deck, hand)

    def _of_matter(self, matter: Matter) -> list[str]:
        sources = [each for maker in self._makers[matter.id] for each in maker.reactants]
        upstream = self._cards_behind(self._defined(sources))[:_NEAREST_CARDS]
        own = _counts(self._scarcest_first([matter.id]))
        harm = self._traits(matter) + self._damage([matter])
        return own + harm + _rules(_HAND) + _counts(upstream)

    def _of_defence(self, attack: Matter) -> list[str]:
        reactions = self._users[attack.id]
        answers = [other for each in reactions for other in each.reactants if other != attack.id]
        holding = self._cards_behind(self._defined(answers))[:_NEAREST_CARDS]
        return _in_turn(_counts(holding), self._suppliers(reactions)) + _rules(_HAND)

    def _of_reaction(self, reaction: Reaction) -> list[str]:
        reactants = [matter.id for matter in self._defined(reaction.reactants)]
        ranked = _in_turn(self._suppliers([reaction]), _counts(self._scarcest_first(reactants)))
        if contest := self._contests.get(reaction.id):
            priorities = [f"{reaction.id}.priority", f"{contest.winner.id}.priority"]
            ranked = priorities + ranked if contest.relation == "shadowed" else ranked + priorities
        return ranked + _rules(("lasts.harmless", *_HAND))

    def _damage(self, matters: Iterable[Matter] | None = None) -> list[str]:
        """The settings for the kinds of damage that these matters, or any, do."""
        matters = list(self._cards.matters.values() if matters is None else matters)
        found = {damage_type(matter, self._rules) for matter in matters}
        kinds = [kind for kind in DAMAGE_TYPES if kind in found]
        strong = any(each.is_strong for each in matters)
        points = [f"damage.{kind}" for kind in (*kinds, *["strong_corrosion"] * strong)]
        return _rules(points + [f"lasts.{kind}" for kind in kinds])

    @cached_property
    def _attacking_cards(self) -> list[str]:
        matters = self._cards.matters.values()
        return self._cards_behind(each for each in matters if damage_type(each, self._rules))

    def _cards_behind(self, matters: Iterable[Matter]) -> list[str]:
        """The cards of these matters, weighted by how often a hand builds each matter."""
        weights: dict[str, float] = {}
        for matter in matters:
            chance = self._chance(matter)
            for card in matter.needs:
                weights[card] = weights.get(card, 0) + chance
        return sorted(weights, key=lambda card: -weights[card])

    def _scarcest_first(self, matters: list[str]) -> list[str]:
        needs = cards_of(self._cards, matters)
        return sorted(needs, key=lambda card: self._copies.get(card, 0) / needs[card])

    def _suppliers(self, reactions: Iterable[Reaction]) -> list[str]:
        needed = {condition for reaction in reactions for condition in reaction.conditions}
        cards = self._cards.cards
        return _counts(id for id, card in cards.items() if needed.intersection(card.effects))

    def _defined(self, ids: Iterable[str]) -> list[Matter]:
        return [self._cards.matters[id] for id in ids if id in self._cards.matters]
