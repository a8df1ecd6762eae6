"""Hands that win from full health in one turn."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from balance.cards.analysis.combos import EFFORT, combos
from balance.cards.names import card_name
from balance.cards.rules import Rules
from balance.cards.rules.deals import chance_of_any
from balance.cards.rules.supply import deck_copies
from balance.cards.spec import CardSet
from balance.findings import Finding, Severity
from balance.formatting import counted, listing, one_in

# A kill is a warning when this share of dealt hands holds it, or a player could well collect it.
_OFTEN = 0.01
_COLLECTABLE = 0.5  # of a hand
_EFFORT = EFFORT // 4  # the audit runs unasked


def kills(cards: CardSet, rules: Rules) -> Iterator[Finding]:
    """A finding for each chain of reactions that wins, and one for the piles of attacks that do."""
    if cards.deck_size < sum(rules.deals):
        return
    found = combos(cards, rules, _EFFORT, only_wins=True)
    wins = found.sort_values("probability", ascending=False, kind="stable")
    sizes = wins["cards"].map(len)
    is_grave = (sizes <= _COLLECTABLE * rules.hand_size) | (wins["probability"] >= _OFTEN)
    is_grave |= wins["damage"] >= 2 * rules.health
    for at in wins.index[wins["chain"]]:
        yield _chain(cards, rules, wins.loc[at], "warning" if is_grave[at] else "info")
    if not wins["chain"].all():
        yield _piles(cards, rules, wins)
    if found.attrs["cut_short"]:
        yield Finding(
            "info",
            "unchecked-combos",
            cards.name,
            "The search for winning combinations was cut short.",
            cards.source,
            reason="The game has too many chains of reactions. Of the long ones, only the cheapest "
            "ways to each reaction were tried.",
            fix="Call game.combos(), which looks further, and raise its effort if need be.",
        )


def _chain(cards: CardSet, rules: Rules, combo: pd.Series, severity: Severity) -> Finding:
    names = " + ".join(card_name(cards, card) for card in combo["cards"])
    return Finding(
        severity,
        "one-turn-kill",
        " + ".join(combo["cards"]),
        f"Playing {combo['name']} wins in one turn.",
        cards.cards[combo["cards"][0]].file,
        reason=f"Unless it is answered, it takes {combo['damage']} health at once, and a player "
        f"starts with {min(rules.healths)}. The odds of being dealt {names} are "
        f"{one_in(combo['probability'])}.",
        fix="Give its reaction fewer or weaker products, or make it take more cards than a hand "
        "holds.",
    )


def _piles(cards: CardSet, rules: Rules, wins: pd.DataFrame) -> Finding:
    """Its odds are those of all the winning hands together."""
    piles = wins[~wins["chain"]]
    hands = [Counter(hand) for hand in wins["cards"]]
    chance = chance_of_any(hands, deck_copies(cards), rules.hand_size)[0]
    fewest = int(wins["plays"].map(len).min())
    # Without chains each play is an attack, so one fewer than the shortest kill stops them all.
    limit = 0 if wins["chain"].any() else fewest - 1
    return Finding(
        "warning" if chance >= _OFTEN else "info",
        "one-turn-kill",
        " + ".join(piles["cards"].iloc[0]),
        "One hand can win in one turn.",
        cards.source,
        reason=f"Unless they are answered, the plays of {counted(len(wins), 'set')} of cards take "
        f"a full health of {min(rules.healths)} at once, such as "
        f"{listing([' + '.join(plays) for plays in piles['plays'][:3]])}. "
        f"The odds of being dealt one are at least {one_in(chance)}.",
        fix="Raise health, or limit the attacks in a turn with max_attacks.",
        changes={"rules.max_attacks": limit} if limit else None,
    )
