import random
from collections import Counter

import pytest

from balance.cards.engine.simulation import MatchSimulation
from balance.montecarlo.runner import play
from tests.cards.engine.games import SMALL, atom, card_set, chemistry, matter, rules_of
from tests.cards.engine.table import Table
from tests.reference.match import Move


def redeal_the_unseen(table, dice):
    """Swap the other hands with cards of the deck, and shuffle it."""
    others = [seat for seat in table.seats if seat != table.seat]
    unseen = list(sum(map(table.hand, others), table.deck).elements())
    dice.shuffle(unseen)
    for seat in others:
        hand = Counter(unseen.pop() for _ in range(table.hand(seat).total()))
        table.match.hands[seat] = [hand[card] for card in table.cards]
    table.stack_deck(unseen)


@pytest.mark.parametrize("bot", ["random", "greedy", "search"])
@pytest.mark.parametrize("settings", [{}, {"players": 4, "teams": [[1, 3], [2, 4]]}])
def test_no_move_depends_on_cards_that_the_bot_cannot_see(bot, settings):
    dice, swaps = random.Random(0), 0
    for run in range(3):
        table = Table(chemistry(), rules_of(max_rounds=5, **settings), bot, run=run)
        while not table.finished:
            move, deck = table.bots_move(), table.deck
            redeal_the_unseen(table, dice)
            swaps += table.deck != deck
            assert table.bots_move() == move
            table.make(move)
    assert swaps > 30


def win_rate(bot, rival, runs):
    rates = []
    for seat, bots in enumerate([(bot, rival), (rival, bot)]):
        estimate = play(MatchSimulation(chemistry(), rules_of(), bots, detail=False), runs)
        rates.append(estimate.block("win_rate")["mean"].iloc[seat])
    return sum(rates) / 2


def test_each_bot_beats_the_one_before():
    assert win_rate("greedy", "random", 200) > 0.7
    assert win_rate("search", "greedy", 200) > 0.55


@pytest.mark.parametrize("bot", ["greedy", "search"])
def test_a_bot_saves_its_life_before_it_attacks(bot):
    table = Table(SMALL, rules_of(health=2), bot)
    table.set_hands("H Cl", "Na O H C")
    table.play("attack", 1, "HCl")
    table.end_turn()
    assert table.bots_move() == Move("defend", 1, "NaOH")


def test_greedy_does_not_neutralise_its_own_attack():
    table = Table(SMALL, rules_of(actions={"mulligan": False}))
    table.set_hands("H Cl Na O H")
    assert table.bots_move() == Move("attack", 1, "HCl")
    table.make(table.bots_move())
    assert table.bots_move().action == "end"


def test_greedy_exchanges_dead_cards_and_keeps_live_ones():
    table = Table(SMALL, rules_of())
    table.set_hands("Mg N Cl")
    assert table.bots_move() == Move("mulligan", 0, None, ("Mg", "N"))


@pytest.mark.parametrize("bot", ["greedy", "search"])
@pytest.mark.parametrize("damages", [True, False])
def test_a_product_without_cards_is_sought_and_feared_only_if_it_does_damage(bot, damages):
    rules = rules_of(cardless_products_damage=damages, actions={"mulligan": False, "oxygen": False})
    roast = Move("attack", 1, "CaCO3", ("flame",))
    matters = [SMALL.matters[name] for name in ("CaCO3", "CO2", "fumes")]
    cards = card_set(SMALL.cards.values(), matters, [SMALL.reactions["roast"]])
    table = Table(cards, rules, bot)
    table.set_hands("Mg C O O O flame", "extract")
    assert (table.bots_move() == roast) == damages
    table.make(roast)
    table.end_turn()
    assert (table.bots_move() == Move("extract", 1, "fumes", ("extract",))) == damages


def test_search_exchanges_junk_first_when_a_new_card_may_better_its_attack():
    matters = [
        matter("weak", "A B", "GENERAL"),
        matter("strong", "A C", "CORROSION", corrosion_strength="strong"),
    ]
    cards = card_set([atom("A", 1), atom("B", 1), atom("C", 30), atom("junk", 3)], matters)
    moves = {}
    for bot in ("greedy", "search"):
        table = Table(cards, rules_of(), bot)
        table.set_hands("A B junk junk junk")
        moves[bot] = table.bots_move()
    assert moves["greedy"] == Move("attack", 1, "weak")
    assert moves["search"].action == "mulligan"
    assert "A" not in moves["search"].cards
