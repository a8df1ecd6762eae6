"""Panels for Jupyter: move a slider, and see the game played again."""

from balance.widgets.panel import Panel
from balance.widgets.panels import (
    card_frequency,
    explore,
    penurie_rates,
    pool_saturation,
    reaction_reachability,
)

__all__ = [
    "Panel",
    "card_frequency",
    "explore",
    "penurie_rates",
    "pool_saturation",
    "reaction_reachability",
]
