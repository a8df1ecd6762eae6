"""Panels for Jupyter: move a slider, and see the game played again."""

from balance.widgets.opening import (
    card_frequency,
    explore,
    penurie_rates,
    pool_saturation,
    reaction_reachability,
)
from balance.widgets.panel import Panel

__all__ = [
    "Panel",
    "card_frequency",
    "explore",
    "penurie_rates",
    "pool_saturation",
    "reaction_reachability",
]
