"""Hands that win from full health in one turn."""

from collections.abc import Iterator

import pandas as pd

from balance.cards.analysis.combos import combos
from balance.cards.deals import chance_of_any
from balance.cards.names import card_name
from balance.cards.rules import Rules
from balance.cards.spec import CardSet
from balance.cards.supply import deck_copies
from balance.findings import Finding, Severity
from balance.formatting import counted, listing

# A kill that fewer dealt hands than this hold is a note, unless it is far past a full health or
# takes few cards, so that a player can collect it.
_OFTEN = 0.01
_COLLECTABLE = 0.5  # of a hand


def kills(cards: CardSet, rules: Rules) -> Iterator[Finding]:
    """A finding for each chain of reactions that wins, and one for all piles of plain attacks."""
    if cards.deck_size < sum(rules.deals):
        return
    found = combos(cards, rules)
    winning = found[found["wins"]].sort_values("probability", ascending=False, kind="stable")
    for at in winning.index[winning["chain"]]:
        yield _chain(cards, rules, winning.loc[at])
    if not winning["chain"].all():
        yield _piles(cards, rules, winning[~winning["chain"]])
    if found.attrs["cut_short"]:
        yield Finding(
            "info",
            "unchecked-combos",
            cards.name,
            "The search for winning combinations was cut short.",
            cards.source,
            reason="The game has too many chains of reactions, so a long one may have been missed.",
            fix="Give game.combos() a higher effort to look further.",
        )


def _chain(cards: CardSet, rules: Rules, combo: pd.Series) -> Finding:
    is_small = len(combo["cards"]) <= _COLLECTABLE * rules.hand_size
    is_grave = is_small or combo["probability"] >= _OFTEN or combo["damage"] >= 2 * rules.health
    names = " + ".join(card_name(cards, card) for card in combo["cards"])
    return Finding(
        "warning" if is_grave else "info",
        "one-turn-kill",
        " + ".join(combo["cards"]),
        f"Playing {combo['name']} wins in one turn.",
        cards.cards[combo["cards"][0]].file,
        reason=f"Unless it is answered, it takes {combo['damage']} health at once, and a player "
        f"starts with {min(rules.healths)}. {_one_in(combo['probability'])} holds {names}.",
        fix="Give its reaction fewer or weaker products, or raise health above "
        f"{combo['damage']}.",
    )


def _piles(cards: CardSet, rules: Rules, piles: pd.DataFrame) -> Finding:
    hands = [{card: hand.count(card) for card in hand} for hand in piles["cards"]]
    chance = chance_of_any(hands, deck_copies(cards), rules.hand_size)[0]
    severity: Severity = "warning" if chance >= _OFTEN else "info"
    likeliest = listing((" + ".join(plays) for plays in piles["plays"][:3]), 3)
    return Finding(
        severity,
        "one-turn-kill",
        " + ".join(piles["cards"].iloc[0]),
        "Plain attacks from one hand can win in one turn.",
        cards.source,
        reason=f"Unless they are answered, they take a full health of {min(rules.healths)} at "
        f"once. {_one_in(chance)} holds one of the {counted(len(piles), 'set')} found, such as "
        f"{likeliest}.",
        fix="Raise health, or limit the attacks in a turn with max_attacks.",
    )


def _one_in(chance: float) -> str:
    if chance > 0.5:
        return "Most often a dealt hand"
    return f"One dealt hand in {float(f'{1 / chance:.2g}'):,.0f}"
