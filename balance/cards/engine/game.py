"""A game and its rules as tables of numbers: all that a match reads and never changes."""

from collections import Counter, namedtuple
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from balance import limits
from balance.cards.bots import BUILT_IN, TASTES, Bot, Greedy
from balance.cards.engine.arrays import (
    NONE,
    WORD_BITS,
    Ints,
    Lists,
    Records,
    numbered,
    pack,
    record,
    sieves,
)
from balance.cards.engine.reactions import Chemistry, tabulate_chemistry
from balance.cards.engine.worth import Worth, card_worths, partners, prospects
from balance.cards.names import condition_names
from balance.cards.rules import ACTIONS, Rules
from balance.cards.rules.damage import harm_key, harms
from balance.cards.rules.firing import by_reactant, sound_reactions
from balance.cards.rules.supply import (
    Supply,
    attacks_alone,
    deck_supply,
    is_elemental_metal,
    is_oxygen,
)
from balance.cards.spec import Card, CardSet, Matter
from balance.montecarlo.streams import label_key

RANDOM, GREEDY, SEARCH, GUEST = range(len(BUILT_IN) + 1)  # a guest is a user's function

# Ending the turn is a move too, and is always allowed.
MOVES = (*ACTIONS, "end")
ATTACK, COVERT, ASSIST, DEFEND, OPEN, COMPLETE, DISPEL, HEAL = range(8)
MULLIGAN, OXYGEN, CRYSTALLISE, EXTRACT, END_TURN = range(8, len(MOVES))
ATTACKING = 1 << ATTACK | 1 << ASSIST | 1 << COMPLETE  # a bit for each that house rules limit

HARMLESS, FIRST_PHASE, SECOND_PHASE = range(3)

CARD = record(
    *("copies", "first_row", "worth", "is_part"),
    *("is_atom", "crystallises", "extracts"),
    key="u8",
)
MATTER = record(
    *("phase", "points", "attacks_alone"),
    "worth",  # of its cards
    *("cards", "defends", "heals", "is_oxygen", "is_soluble"),
    key="u8",
)
SEAT = record(
    *("team", "deal", "health", "first_draw", "draw"),
    "allowed",  # a bit for each action
    *("bot", *TASTES),  # the tastes are in percent
)


# Kernels can read every setting that is a whole number or a switch, by its name in `Rules`.
_NUMBERS = [name for name, field in Rules.model_fields.items() if isinstance(field.default, int)]
RuleNumbers = namedtuple("RuleNumbers", [*_NUMBERS, "draws_at_start"])  # type: ignore[misc]


class Game(NamedTuple):
    chemistry: Chemistry
    rules: Any  # `RuleNumbers`
    seats: Records
    cards: Records
    matters: Records
    conditioned: Lists  # by matter: its reactions that need a condition
    helpful: Ints  # by matter: a sieve of their conditions, in one word
    buildable: Ints  # (words,): a bit for each matter that the deck can build
    # (rows, words): row `first_row + n` has the matters that need more than n copies of that card.
    out_of_reach: Ints
    partners: Lists  # by matter: the matter of each of its `Partner`s, in ascending order
    partner_conditions: Lists  # likewise their conditions, or NONE
    partner_sieve: Ints  # by matter: a sieve of its partners
    prospects: Lists  # the cards of each attack and short combination
    prospect_harms: Ints
    average_worth: int


def tabulate_game(cards: CardSet, rules: Rules, bots: Sequence[Bot]) -> Game:
    """The tables of a game, with a bot for each seat."""
    supply = deck_supply(cards, rules)
    key = "game", harm_key(rules), rules.hand_size, rules.priority, supply.matters
    numbers = {name: getattr(rules, name) for name in _NUMBERS}
    numbers["draws_at_start"] = rules.draw_at == "start"
    if rules.max_attacks == limits.HAND:  # which stands for no limit
        numbers["max_attacks"] = limits.DECK
    of_cards = cards.remembered(key, lambda: _of_cards(cards, rules, supply))
    seats = tabulate_seats(rules, bots)
    return Game(tabulate_chemistry(cards, rules), RuleNumbers(**numbers), seats, *of_cards)


def _of_cards(cards: CardSet, rules: Rules, supply: Supply) -> tuple[Any, ...]:
    """The tables from `cards` on, which most settings leave alone."""
    wanted, number = prospects(cards, rules, supply), numbered(cards.cards)
    worths = card_worths(cards, rules, wanted)
    card_table = _card_table(cards, worths)
    return (
        card_table,
        _matter_table(cards, rules, worths),
        *cards.remembered(("plays", supply.matters), lambda: _plays(cards, supply, card_table)),
        pack([[number[card] for card in Counter(each.needs).elements()] for each in wanted]),
        np.array([each.harm for each in wanted], np.int64),
        int(card_table["worth"] @ card_table["copies"]) // cards.deck_size,
    )


def tabulate_seats(rules: Rules, bots: Sequence[Bot]) -> Records:
    """All that differs between two tables of one game."""
    return np.array([_seat_row(rules, seat, bot) for seat, bot in enumerate(bots)], SEAT)


def _seat_row(rules: Rules, seat: int, bot: Bot) -> tuple[int, ...]:
    allowed = sum(rules.actions.allows(name, seat + 1) << bit for bit, name in enumerate(ACTIONS))
    own = rules.team_of[seat], rules.deals[seat], rules.healths[seat], *rules.draws[seat]
    if isinstance(bot, Greedy):
        kind, tastes = GREEDY, bot
    else:
        kind, tastes = BUILT_IN.index(bot) if isinstance(bot, str) else GUEST, Greedy()
    return *own, allowed | 1 << END_TURN, kind, *tastes.percents


def _card_table(cards: CardSet, worths: dict[str, Worth]) -> Records:
    rows, first_row = [], 0
    for card in cards.cards.values():
        rows.append((card.copies, first_row, *worths[card.id], *_card_traits(card)))
        first_row += card.copies + 1
    return np.array(rows, CARD)


def _card_traits(card: Card) -> tuple[Any, ...]:
    key, actions = label_key("card", card.id), card.actions
    return card.is_atom, "crystallise" in actions, "extract" in actions, key


def _matter_table(cards: CardSet, rules: Rules, worths: dict[str, Worth]) -> Records:
    matters, rows = cards.matters.values(), []
    traits = cards.remembered("traits", lambda: [_matter_traits(cards, each) for each in matters])
    for matter, harm, own in zip(matters, harms(cards, rules).values(), traits, strict=True):
        phase = {None: HARMLESS, "GENERAL": FIRST_PHASE}.get(harm.kind, SECOND_PHASE)
        attacks = phase != HARMLESS and attacks_alone(matter, rules)
        worth = sum(worths[card].price for card in matter.composition if card in worths)
        rows.append((phase, harm.points, attacks, worth, *own))
    return np.array(rows, MATTER)


def _matter_traits(cards: CardSet, matter: Matter) -> tuple[Any, ...]:
    return (
        len(matter.composition),
        not is_elemental_metal(matter, cards),
        matter.heals,
        is_oxygen(matter, cards),
        matter.is_soluble,
        label_key("matter", matter.id),
    )


def _plays(
    cards: CardSet, supply: Supply, card_table: Records
) -> tuple[Ints, Ints, Ints, Ints, Ints, Ints, Ints]:
    """The tables from `conditioned` to `partner_sieve`."""
    bitsets = _bitsets(cards, supply.matters, card_table["first_row"].tolist())
    return *_conditioned(cards), *bitsets, *_partners(cards, supply)


def _conditioned(cards: CardSet) -> tuple[Lists, Ints]:
    users = by_reactant(each for each in sound_reactions(cards) if each.conditions)
    found = [users.get(matter, []) for matter in cards.matters]
    reactions, conditions = numbered(cards.reactions), numbered(condition_names(cards))
    helpful = [{conditions[name] for each in own for name in each.conditions} for own in found]
    return pack([[reactions[each.id] for each in own] for own in found]), sieves(helpful, 1).ravel()


def _partners(cards: CardSet, supply: Supply) -> tuple[Lists, Lists, Ints]:
    found, matters = partners(cards, supply), numbered(cards.matters)
    conditions = numbered(condition_names(cards)) | {"": NONE}
    pairs = [sorted((matters[m], conditions[c]) for m, c in found[id]) for id in cards.matters]
    others = [[matter for matter, _ in each] for each in pairs]
    return pack(others), pack([[needed for _, needed in each] for each in pairs]), sieves(others)


def _bitsets(cards: CardSet, buildable: Sequence[str], first_rows: list[int]) -> tuple[Ints, Ints]:
    words = -(-len(cards.matters) // WORD_BITS)
    first_row, number = dict(zip(cards.cards, first_rows, strict=True)), numbered(cards.matters)
    bits: Counter[tuple[int, int]] = Counter()
    every = cards.deck_size + len(cards.cards)  # one more row, for `buildable`
    for matter in buildable:
        word, bit = divmod(number[matter], WORD_BITS)
        bits[every, word] |= 1 << bit
        for card, copies in cards.matters[matter].needs.items():
            for held in range(copies):
                bits[first_row[card] + held, word] |= 1 << bit
    table = np.zeros((every + 1, words), np.uint64)
    for place, value in bits.items():
        table[place] = value
    return table[every].view(np.int64), table[:every].view(np.int64)
