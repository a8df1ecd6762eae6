"""The static audit of a card game. It plays no match."""

from collections.abc import Iterable

from balance.cards.analysis.reachability.causes import Reasons
from balance.cards.analysis.reachability.closure import closure
from balance.cards.audit.blockages import blockages
from balance.cards.audit.chemistry import chemistry
from balance.cards.audit.definitions import definitions
from balance.cards.audit.firing import firing
from balance.cards.audit.kills import kills
from balance.cards.rules import Rules
from balance.cards.spec import CardSet
from balance.cards.supply import supply_of
from balance.findings import Finding


def audit(cards: CardSet, rules: Rules) -> Iterable[Finding]:
    """All that is wrong with the data, one finding for each cause."""
    yield from cards.findings
    yield from definitions(cards, rules)
    yield from chemistry(cards)
    reached = closure(cards, supply_of(cards, rules))
    yield from blockages(Reasons(cards, rules, reached))
    if cards.deck_size:  # The order of firing is a rule of matches.
        yield from firing(cards, rules, reached)
    yield from kills(cards, rules)
