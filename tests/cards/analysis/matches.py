"""Small games whose matches have a known outcome."""

from functools import cache

from balance.cards.engine.simulation import Matchup
from balance.cards.rules import ACTIONS
from tests.cards.analysis.games import chemistry, game


def only(*actions):
    return {action: action in actions for action in ACTIONS}


def played(model, runs=400, **options):
    return model.simulate(runs, progress=False, **options)


def rush(cards="A:40", **rules):
    """Every card is a poison. The first seat plays enough of them to win in round 1."""
    return game(cards, "a!=A", **{"actions": only("attack"), **rules})


def stalemate(cards="A:40", matters="a=A", **rules):
    """Nothing does damage."""
    return game(cards, matters, **{"max_rounds": 3, "actions": only("covert"), **rules})


def even(cards="", matters="", *reactions, actions=(), **rules):
    """A long race in which each pair of equal cards is a poison: no seat or card is ahead."""
    kinds = "ABCDEFGH"
    deck = " ".join(f"{kind}:10" for kind in kinds)
    pairs = " ".join(f"{kind.lower()}!={kind},{kind}" for kind in kinds)
    settings = {"hand_size": 2, "draw": 2, "health": 8, "max_rounds": 300, **rules}
    allowed = only("attack", "mulligan", *actions)
    return game(f"{deck} {cards}", f"{pairs} {matters}", *reactions, actions=allowed, **settings)


def bomb(**rules):
    """One A wins the match, and the other cards only fill hands."""
    settings = {"hand_size": 4, "draw": 1, "max_rounds": 300, "actions": only("attack", "covert")}
    return game("A:4 B:18 C:18", "a!=A b=B c=C", **{**settings, "health": 1, **rules})


@cache
def played_chemistry():
    return played(chemistry(), 1000)


def between(bot, game):
    return Matchup(game.card_set, game.rules, (bot, bot))
