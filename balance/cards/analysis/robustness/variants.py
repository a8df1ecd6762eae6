"""Other readings of a game, each with one thing changed, and what is measured in them."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from balance.cards.engine.simulation import Matchup
from balance.cards.parameters import rule_parameters
from balance.cards.rules.assumptions import (
    ASSUMED,
    as_toml,
    assumed_categories,
    is_set,
    value_of,
)
from balance.montecarlo.metrics import Block, Kind, Metrics
from balance.montecarlo.moments import Floats
from balance.montecarlo.simulation import Simulation, Tallies

_OTHER_WORD = {"highest": "lowest", "lowest": "highest", "start": "end", "end": "start"}


class Variant(NamedTuple):
    """A game and its bots, which differ from a result's in one `rule`."""

    name: str
    rule: str
    game: Matchup


def rule_variants(game: Matchup) -> Iterator[Variant]:
    """Each rule that is still assumed, read otherwise.

    A switch is flipped, a number moved down and up by a third, and a category made harmless.
    """
    readings = {rule: _other_values(game, rule) for rule in ASSUMED if not is_set(game.rules, rule)}
    for matter in game.cards.matters.values():
        for category in assumed_categories(matter, game.rules):
            readings[f"categories.{category}"] = ["harmless"]
    for rule, values in readings.items():
        table, _, key = rule.rpartition(".")
        for value in values:
            changes: dict[str, Any] = {table: {key: value}} if table else {key: value}
            changed = game.with_rules(**changes)
            if not changed.unplayable:
                yield Variant(f"{rule} = {as_toml(value)}", rule, changed)


def bot_variants(game: Matchup) -> Iterator[Variant]:
    """A better bot in every seat."""
    if all(bot == "random" for bot in game.bots):
        yield Variant("greedy bot", "bots", game.with_bot("greedy"))
    if any(bot != "search" for bot in game.bots):
        yield Variant("search bot", "bots", game.with_bot("search"))


def _other_values(game: Matchup, rule: str) -> list[Any]:
    value = value_of(game.rules, rule)
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, str):
        return [_OTHER_WORD[value]]
    step = max(round(value / 3), 1)
    most = dict(rule_parameters(game.rules))[tuple(rule.split("."))].high
    if rule == "first_seat_deal":
        most = game.rules.hand_size
    # A 0 would not be another reading of a rule, but the lack of it.
    return [other for other in (value - step, value + step) if 1 <= other <= most]


class Measure(NamedTuple):
    """A number made from the `metrics` of each match.

    - `plain`: the one metric as it is.
    - `decided`: the one metric, over the matches that had a winner.
    - `lead`: the first metric less the second.
    - `any`: whether any of the metrics was above 0.
    - `valued`: whether the one metric had a value.
    """

    how: Literal["plain", "decided", "lead", "any", "valued"]
    metrics: tuple[str, ...]

    def block(self, name: str, source: Metrics) -> Block:
        """Its range, under this name."""
        if self.how != "plain":
            return Block(name, None, Kind.LIFT if self.how == "lead" else Kind.SHARE)
        position = source.positions[self.metrics[0]]
        return Block(name, None, Kind(source.kinds[position]), float(source.scales[position]))

    def of(self, samples: Floats, source: Metrics) -> tuple[Floats, Floats | float]:
        """Each match's numerator and denominator."""
        above, below = samples[:, :, [source.positions[name] for name in self.metrics]]
        if self.how == "decided":
            return above[:, 0], 1 - samples[0, :, source.positions["timeout_rate"]]
        if self.how == "lead":
            values = np.divide(above, below, out=np.zeros_like(above), where=below != 0)
            return values[:, 0] - values[:, 1], 1.0
        if self.how == "any":
            return (above > 0).any(axis=1), 1.0
        if self.how == "valued":
            return below[:, 0] != 0, 1.0
        return above[:, 0], below[:, 0]


class Measured:
    """A simulation whose metrics are these measures, named "0", "1" and so on."""

    deterministic = False

    def __init__(self, simulation: Simulation, measures: Sequence[Measure]) -> None:
        self.simulation, self.measures = simulation, measures
        self.chunk_runs = simulation.chunk_runs
        self.metrics = Metrics(
            measure.block(str(at), simulation.metrics) for at, measure in enumerate(measures)
        )

    def new_tallies(self) -> Tallies:
        return {}

    def play(self, seed: int, first: int, count: int, tallies: Tallies) -> Floats:
        played = self.simulation.play(seed, first, count, {})
        samples = np.empty((2, count, len(self.measures)))
        for at, measure in enumerate(self.measures):
            samples[0, :, at], samples[1, :, at] = measure.of(played, self.simulation.metrics)
        return samples
