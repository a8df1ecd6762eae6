"""The static audit of a card game. It plays no match."""

from collections.abc import Collection, Iterable

from balance.cards.analysis.reachability.closure import Reasons
from balance.cards.audit.blockages import blockages
from balance.cards.audit.chemistry import chemistry
from balance.cards.audit.definitions import definitions
from balance.cards.audit.turns import firing, kills
from balance.cards.rules import Rules
from balance.cards.spec import CardSet
from balance.findings import Finding


def audit(cards: CardSet, rules: Rules) -> Iterable[Finding]:
    """All that is wrong with the data, one finding for each cause."""
    yield from _of_definitions(cards, rules)
    yield from _of_reach(cards, rules)
    yield from kills(cards, rules)


def recheck(cards: CardSet, rules: Rules, codes: Collection[str]) -> list[Finding]:
    """The errors, which all lie in definitions, and the findings with these codes."""
    found = [
        *_of_definitions(cards, rules),
        *(_of_reach(cards, rules) if codes else ()),
        *(kills(cards, rules) if "one-turn-kill" in codes else ()),
    ]
    return [each for each in found if each.severity == "error" or each.code in codes]


def _of_definitions(cards: CardSet, rules: Rules) -> Iterable[Finding]:
    yield from cards.findings
    yield from definitions(cards, rules)
    yield from chemistry(cards)


def _of_reach(cards: CardSet, rules: Rules) -> Iterable[Finding]:
    reasons = Reasons(cards, rules)
    yield from blockages(reasons)
    if cards.deck_size:  # The order of firing is a rule of matches.
        yield from firing(cards, rules, reasons.reached)
