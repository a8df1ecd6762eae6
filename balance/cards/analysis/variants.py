"""Other readings of a game, each with one thing changed, and what is measured in them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from balance.cards.analysis.diagnosis.conclusions import (
    Measure,
)
from balance.cards.analysis.experiments import (
    seats_with,
)
from balance.cards.engine.arrays import Ints
from balance.cards.engine.simulation import Matchup
from balance.cards.rules import Rules
from balance.cards.rules.assumptions import (
    ASSUMED,
    as_toml,
    assumed_categories,
    is_set,
    value_of,
)
from balance.montecarlo.metrics import Block, Kind, Metrics
from balance.montecarlo.moments import Floats
from balance.montecarlo.simulation import Tallies

_OTHER_WORD = {"highest": "lowest", "lowest": "highest", "start": "end", "end": "start"}
FIRST_LOOK = 40
"""The fewest runs on which a variant is judged."""


class Variant(NamedTuple):
    """A game and its bots, which differ from a result's in one `rule`."""

    name: str
    rule: str
    game: Matchup


def rule_variants(game: Matchup) -> Iterator[Variant]:
    """Each rule that is still assumed, read otherwise.

    A switch is flipped, a number moved down and up by a third, and a category made harmless.
    """
    readings = {
        rule: _other_values(game.rules, rule) for rule in ASSUMED if not is_set(game.rules, rule)
    }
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


def _other_values(rules: Rules, rule: str) -> list[Any]:
    value, within = value_of(rules, rule), ASSUMED[rule].within
    if isinstance(value, bool):
        return [not value]
    if within is None:
        return [_OTHER_WORD[value]]
    step = max(round(value / 3), 1)
    most = rules.hand_size if rule == "first_seat_deal" else within[1]
    # A 0 would not be another reading of a rule, but the lack of it.
    return [other for other in (value - step, value + step) if 1 <= other <= most]


class Measured:
    """A game's matches, whose metrics are these measures, named "0", "1" and so on."""

    deterministic = False

    def __init__(self, game: Matchup, measures: Sequence[Measure], layout: Metrics) -> None:
        """`layout` is the metrics of any variant, as all have the same ones."""
        self._simulation, self._measures = game.simulation, measures
        self._positions, self.chunk_runs = layout.positions, game.simulation.chunk_runs
        self.metrics = Metrics(self._block(str(at), each) for at, each in enumerate(measures))

    def _block(self, name: str, measure: Measure) -> Block:
        if measure.how != "plain":
            return Block(name, None, Kind.LIFT if measure.how == "lead" else Kind.SHARE)
        source = self._simulation.metrics
        position = self._positions[measure.metrics[0]]
        return Block(name, None, Kind(source.kinds[position]), float(source.scales[position]))

    def new_tallies(self) -> Tallies:
        return {}

    def play(self, seed: int, first: int, count: int, tallies: Tallies) -> Floats:
        runs, samples = np.arange(first, first + count), np.empty((2, count, len(self._measures)))
        read = self._reader(self._simulation.counts(seed, runs))
        for at, measure in enumerate(self._measures):
            samples[0, :, at], samples[1, :, at] = _measure(measure, read)
        return samples

    def _reader(self, counts: Ints) -> Callable[[Sequence[str]], Floats]:
        """Gives the samples of some metrics of one column. No other column is worked out."""
        metrics = self._simulation.metrics

        @cache
        def whole(column: str) -> Floats:
            samples = np.empty((2, len(counts), len(metrics.blocks[column])))
            samples[0], samples[1] = self._simulation.measures.ratio(counts, column)
            return samples

        def read(names: Sequence[str]) -> Floats:
            column = names[0].partition(".")[0]
            start = metrics.spans[column].start
            return whole(column)[:, :, [self._positions[name] - start for name in names]]

        return read


def _measure(
    measure: Measure, read: Callable[[Sequence[str]], Floats]
) -> tuple[Floats, Floats | float]:
    """Each match's numerator and denominator."""
    above, below = read(measure.metrics)
    match measure.how:
        case "decided":
            return above[:, 0], 1 - read(["timeout_rate"])[0, :, 0]
        case "lead":
            values = np.divide(above, below, out=np.zeros_like(above), where=below != 0)
            return values[:, 0] - values[:, 1], 1.0
        case "any":
            return (above > 0).any(axis=1), 1.0
        case "valued":
            return below[:, 0] != 0, 1.0
    return above[:, 0], below[:, 0]


class ActionWorth:
    """One metric: the win rate that a seat loses without an action, averaged over the seats.

    It has no value if no seat may use the action.
    """

    deterministic = False

    def __init__(self, game: Matchup, action: str) -> None:
        self._simulation, self._action = game.simulation, action
        self._seats = seats_with(game.rules, action)
        self.metrics = Metrics([Block("worth", None, Kind.LIFT)])
        self.chunk_runs = min(game.simulation.chunk_runs, FIRST_LOOK)

    def new_tallies(self) -> Tallies:
        return {}

    def play(self, seed: int, first: int, count: int, tallies: Tallies) -> Floats:
        wins = partial(self._simulation.wins, seed, np.arange(first, first + count))
        samples = np.zeros((2, count, 1))
        if lost := [wins(seat) - wins(seat, self._action) for seat in self._seats]:
            samples[0, :, 0], samples[1] = np.mean(lost, axis=0), 1
        return samples
