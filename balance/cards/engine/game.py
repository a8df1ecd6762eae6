"""A game and its rules as tables of numbers: all that a match reads and never changes."""

from collections import Counter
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
    Record,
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
    *("copies", "worth", "is_part"),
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
RULES = record(*_NUMBERS, "draws_at_start")


class Game(NamedTuple):
    chemistry: Chemistry
    rules: Record
    seats: Records
    cards: Records
    matters: Records
    conditioned: Lists  # by matter: its reactions that need a condition
    helpful: Ints  # by matter: a sieve of their conditions, in one word
    buildable: Ints  # (words,): a bit for each matter that the deck can build
    out_of_reach: Ints  # (cards, n, words): likewise, those that need more than n copies of a card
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
    of_cards = cards.remembered(key, lambda: _of_cards(cards, rules, supply))
    chemistry, seats = tabulate_chemistry(cards, rules), tabulate_seats(rules, bots)
    return Game(chemistry, _rule_record(rules), seats, **of_cards)


def _rule_record(rules: Rules) -> Record:
    numbers = np.array([(*(getattr(rules, name) for name in _NUMBERS), False)], RULES)[0]
    numbers.draws_at_start = rules.draw_at == "start"
    if rules.max_attacks == limits.HAND:  # which stands for no limit
        numbers.max_attacks = limits.DECK
    return numbers


def _of_cards(cards: CardSet, rules: Rules, supply: Supply) -> dict[str, Any]:
    """The tables that most settings leave alone."""
    wanted, number = prospects(cards, rules, supply), numbered(cards.cards)
    worths = card_worths(cards, rules, wanted)
    rows = [(card.copies, *worths[id], *_card_traits(card)) for id, card in cards.cards.items()]
    card_table, building = np.array(rows, CARD), (supply.matters, rules.hand_size)
    return {
        "cards": card_table,
        "matters": _matter_table(cards, rules, worths),
        **cards.remembered("conditioned", lambda: _conditioned(cards)),
        **cards.remembered(("bitsets", *building), lambda: _bitsets(cards, *building)),
        **cards.remembered(("partners", supply.matters), lambda: _partners(cards, supply)),
        "prospects": pack([[number[c] for c in Counter(each.needs).elements()] for each in wanted]),
        "prospect_harms": np.array([each.harm for each in wanted], np.int64),
        "average_worth": int(card_table["worth"] @ card_table["copies"]) // cards.deck_size,
    }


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


def _conditioned(cards: CardSet) -> dict[str, Ints]:
    users = by_reactant(each for each in sound_reactions(cards) if each.conditions)
    found = [users.get(matter, []) for matter in cards.matters]
    reactions, conditions = numbered(cards.reactions), numbered(condition_names(cards))
    helpful = [{conditions[name] for each in own for name in each.conditions} for own in found]
    conditioned = [[reactions[each.id] for each in own] for own in found]
    return {"conditioned": pack(conditioned), "helpful": sieves(helpful, 1).ravel()}


def _partners(cards: CardSet, supply: Supply) -> dict[str, Ints]:
    found, matters = partners(cards, supply), numbered(cards.matters)
    conditions = numbered(condition_names(cards)) | {"": NONE}
    pairs = [sorted((matters[m], conditions[c]) for m, c in found[id]) for id in cards.matters]
    others = [[matter for matter, _ in each] for each in pairs]
    needed = pack([[condition for _, condition in each] for each in pairs])
    return {"partners": pack(others), "partner_conditions": needed, "partner_sieve": sieves(others)}


def _bitsets(cards: CardSet, built: Sequence[str], hand_size: int) -> dict[str, Ints]:
    words = -(-len(cards.matters) // WORD_BITS)
    card_number, matter_number = numbered(cards.cards), numbered(cards.matters)
    buildable = np.zeros(words, np.uint64)
    # With an opened card, a hand counts for one more than its limit.
    out_of_reach = np.zeros((len(cards.cards), hand_size + 2, words), np.uint64)
    for matter in built:
        word, bit = divmod(matter_number[matter], WORD_BITS)
        buildable[word] |= np.uint64(1 << bit)
        for card, copies in cards.matters[matter].needs.items():
            out_of_reach[card_number[card], :copies, word] |= np.uint64(1 << bit)
    return {"buildable": buildable.view(np.int64), "out_of_reach": out_of_reach.view(np.int64)}
