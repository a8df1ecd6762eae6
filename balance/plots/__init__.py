"""Plots. Each is `plots.<name>(data, *, ax=None, ...)` and returns its Axes."""

from balance.plots.cards.answers import action_values, robustness, seats_by_players
from balance.plots.cards.deck import card_frequency, card_zones, idle_cards, win_lift
from balance.plots.cards.matches import match_length, seats
from balance.plots.cards.matters import defences, matter_damage, reactions_fired
from balance.plots.cards.networks import reaction_graph, route
from balance.plots.cards.reachability import reaction_reachability
from balance.plots.cards.styles import combos, tournament
from balance.plots.economy.chains import chain
from balance.plots.economy.flows import flow
from balance.plots.economy.levels import pool_levels, pool_saturation, run_levels
from balance.plots.economy.orders import readiness
from balance.plots.economy.shortages import penurie_rates, shortage_causes
from balance.plots.economy.states import state_shares, state_timeline
from balance.plots.economy.strategy import best_plan, building_values, pacing, walls
from balance.plots.pictures import picture
from balance.plots.studies.changes import comparison, newcomers, tuning
from balance.plots.studies.sweeps import sweep
from balance.plots.studies.tornadoes import tornado
from balance.plots.tidy import table

__all__ = [
    "action_values",
    "best_plan",
    "building_values",
    "card_frequency",
    "card_zones",
    "chain",
    "combos",
    "comparison",
    "defences",
    "flow",
    "idle_cards",
    "match_length",
    "matter_damage",
    "newcomers",
    "pacing",
    "penurie_rates",
    "picture",
    "pool_levels",
    "pool_saturation",
    "reaction_graph",
    "reaction_reachability",
    "reactions_fired",
    "readiness",
    "robustness",
    "route",
    "run_levels",
    "seats",
    "seats_by_players",
    "shortage_causes",
    "state_shares",
    "state_timeline",
    "sweep",
    "table",
    "tornado",
    "tournament",
    "tuning",
    "walls",
    "win_lift",
]
