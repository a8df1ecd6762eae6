"""Many plans played side by side on one prepared colony, each until it reaches a goal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from balance.economy.engine.batch import Batch, Stage
from balance.economy.engine.kernels.market import NO_BOT, NOTHING, PLAYER
from balance.economy.engine.kernels.tables import LANES
from balance.economy.engine.market import BOTS
from balance.economy.engine.receipts import Receipts, receipts_of
from balance.economy.rules import Rules
from balance.economy.spec import MILLION
from balance.errors import DataError, suggest

Then = Literal["stop", "greedy", "random"] | None


@dataclass(frozen=True)
class Outcome:
    """Each array is by plan and run."""

    rules: Rules
    ticks: NDArray[np.float64]  # in which the goal was reached; infinite if it was not
    stopped: NDArray[np.int64]  # the last tick that was played
    used: NDArray[np.int64]  # the plan's items that were bought or skipped
    bought: NDArray[np.int64]  # the player's purchases
    levels: NDArray[np.float64]  # by key too, when it stopped
    receipts: Sequence[Receipts]  # by batch

    def plan(self, plan: int, run: int = 0) -> list[str]:
        """The buildings that the player bought, the bot's choices too."""
        position = int(np.arange(self.ticks.size).reshape(self.ticks.shape)[plan, run])
        receipts, names = self.receipts[position // LANES], tuple(self.rules.blueprints)
        mine = (receipts.runs == position) & receipts.bought & (receipts.rows["buyer"] == PLAYER)
        return [names[building] for building in receipts.rows["ware"][mine]]


class Race:
    """The colony's player gives `every` and what is for sale; each run brings its own plan."""

    def __init__(self, rules: Rules, goal: str) -> None:
        if goal not in rules.goals:
            raise DataError(f"the scenario has no goal {goal!r}", fix=suggest(goal, rules.goals))
        if rules.setup.player is None:
            raise DataError("plans need a scenario with a player")
        self.rules, self._goal = rules, list(rules.goals).index(goal)
        self._stage = Stage(rules, thinking=True)
        self.buildings, self.keys = tuple(rules.blueprints), rules.setup.catalogue.keys
        self.deterministic = not self._stage.layout.has_chance
        self._positions = {name: position for position, name in enumerate(self.buildings)}
        self._unsold = np.array(
            [
                name not in rules.setup.for_sale and blueprint.data.limit != 0
                for name, blueprint in rules.blueprints.items()
            ]
        )

    def encode(self, plans: Iterable[Sequence[str]]) -> NDArray[np.int32]:
        """Plans as rows of positions in `buildings`, padded with -1."""
        plans = list(plans)
        rows = np.full((len(plans), max(map(len, plans), default=0)), NOTHING, np.int32)
        for row, plan in zip(rows, plans, strict=True):
            row[: len(plan)] = [self._positions[name] for name in plan]
        return rows

    def play(
        self,
        plans: ArrayLike,
        seed: int = 0,
        runs: int = 1,
        until: ArrayLike | None = None,
        then: Then = None,
        barred: ArrayLike | None = None,
    ) -> Outcome:
        """Play each plan with the luck of runs 0 to `runs` - 1, up to the tick `until`.

        After its plan, a player waits; or `then` the run stops with that tick, or a bot goes on
        towards the goal, and buys nothing that is `barred`.
        """
        items = self._checked(plans)
        ticks, count = self.rules.setup.ticks, len(items) * runs
        last = np.broadcast_to(np.clip(ticks if until is None else until, 1, ticks), len(items))
        shape = len(items), len(self.buildings)
        bars = np.broadcast_to(np.asarray(False if barred is None else barred, bool), shape)

        numbers = np.zeros((4, count), np.int64)
        levels, receipts = np.empty((count, len(self.keys))), []
        for first in range(0, count, LANES):
            positions = np.arange(first, min(first + LANES, count))
            rows, lanes = positions // runs, len(positions)

            def brief(batch: Batch, rows: NDArray[np.int64] = rows) -> None:
                self._brief(batch, rows, last[rows], bars[rows], then)

            market = self._stage.play(seed, positions % runs, items, brief).market
            assert market is not None
            played, mine = market.runs[:lanes], receipts_of(market, positions)
            by_player = mine.runs[mine.bought & (mine.rows["buyer"] == PLAYER)] - first
            numbers[:, positions] = (
                market.goals["reached"][self._goal, :lanes],
                played["stopped"],
                played["used"],
                np.bincount(by_player, minlength=lanes),
            )
            levels[positions] = market.shelves["final"][:, :lanes].T / MILLION
            receipts.append(mine)
        reached, stopped, used, bought = numbers.reshape(4, len(items), runs)
        by_run = levels.reshape(len(items), runs, len(self.keys))
        goal_ticks = np.where(reached > 0, reached, np.inf)
        return Outcome(self.rules, goal_ticks, stopped, used, bought, by_run, receipts)

    def _checked(self, plans: ArrayLike) -> NDArray[np.int32]:
        """Kernels trust their indexes."""
        items = np.array(plans, np.int32, order="C", ndmin=2)
        if items.ndim != 2 or ((items < NOTHING) | (items >= len(self.buildings))).any():
            raise ValueError("plans are rows of positions in `buildings`, padded with -1")
        if (unsold := items[(items != NOTHING) & self._unsold[items]]).size:
            name = self.buildings[unsold[0]]
            raise DataError(f"{name} is not for sale", fix="List it in the player's may_buy.")
        return items

    def _brief(
        self,
        batch: Batch,
        rows: NDArray[np.int64],
        last: NDArray[np.int64],
        barred: NDArray[np.bool_],
        then: Then,
    ) -> None:
        market, lanes = batch.market, len(rows)
        assert market is not None
        shop = market.shop
        shop["finish"], shop["stops_with_plan"] = self._goal, then == "stop"
        shop["bot"] = NO_BOT if then == "stop" else BOTS[then]
        market.runs["plan"][:lanes], market.runs["until"][:lanes] = rows, last
        market.wares["barred"][:, :lanes] |= barred.T
