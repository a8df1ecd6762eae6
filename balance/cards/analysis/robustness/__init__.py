"""Which conclusions change with a better bot, or with other values of the assumed rules."""

from balance.cards.analysis.robustness.verdicts import robustness, summarise

__all__ = ["robustness", "summarise"]
