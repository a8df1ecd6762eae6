"""The benchmark colony in SimPy and in Mesa, and a check that they play the same game.

Both count in floats, and record what `balance` reports of this model: turns and missing keys by
building; output, waste and saturation by pool; and every level at the end of every tick.
"""

import random
from collections import Counter
from collections.abc import Callable

import mesa
import numpy as np
import simpy

from benchmarks.colony_models import (
    BREAKDOWN,
    POPULATION,
    REPAIR_TICKS,
    SPREAD,
    START,
    Design,
    Layout,
)

Statistics = dict[str, float]


class Pool:
    """A reserve that follows its containers.

    A `simpy.Container` would not do: its capacity is fixed, and it blocks where this one wastes.
    """

    def __init__(self, capacity: float) -> None:
        self.capacity = capacity
        self.level = min(START, capacity)
        self.produced = self.wasted = 0.0
        self.saturated_ticks = 0
        self.was_full = False

    def open_tick(self) -> None:
        self.was_full = self.level >= self.capacity

    def add(self, amount: float) -> None:
        self.produced += amount
        self.level += amount
        if self.level >= self.capacity:
            self.wasted += self.level - self.capacity
            self.level = self.capacity
            self.was_full = True

    def close_tick(self) -> None:
        self.saturated_ticks += self.was_full and self.capacity > 0


class Building:
    """The rules of one building, whichever library schedules it."""

    def __init__(self, design: Design, pools: dict[str, Pool], draw: random.Random) -> None:
        self.design, self.pools, self.draw = design, pools, draw
        self.output = pools[design.output]
        self.parked = 0.0
        self.ok_turns = self.penurie_turns = 0
        self.missed: Counter[str] = Counter()

    def stop(self) -> None:
        self.parked = self.output.level * (self.design.keep / self.output.capacity)
        self.output.level -= self.parked
        self.output.capacity -= self.design.keep

    def restart(self) -> None:
        self.output.capacity += self.design.keep
        self.output.level += self.parked

    def take_turn(self) -> None:
        design = self.design
        missing = [key for key, amount in design.inputs.items() if self.pools[key].level < amount]
        if design.threshold > POPULATION:
            missing.append("population")
        if missing:
            self.penurie_turns += 1
            for key in missing:
                self.missed[key] += 1
            return
        self.ok_turns += 1
        for key, amount in design.inputs.items():
            self.pools[key].level -= amount
        self.output.add(design.amount * self.draw.uniform(1 - SPREAD, 1 + SPREAD))


def _pools(colony: Layout) -> dict[str, Pool]:
    return {
        name: Pool(sum(design.keep for design in colony.designs if design.output == name))
        for name in colony.pools
    }


def _statistics(buildings: list[Building], pools: dict[str, Pool], ticks: int) -> Statistics:
    found: Statistics = {}
    for building in buildings:
        found[f"ok_turns.{building.design.name}"] = building.ok_turns
        found[f"penurie_turns.{building.design.name}"] = building.penurie_turns
    for name, pool in pools.items():
        found[f"produced.{name}"] = pool.produced
        found[f"wasted.{name}"] = pool.wasted
        found[f"final.{name}"] = pool.level
        found[f"saturation_rate.{name}"] = pool.saturated_ticks / ticks
    return found


def simpy_run(colony: Layout, seed: int) -> Statistics:
    """One run, with a process for each building. Fractions of a tick order its phases."""
    env, draw, pools = simpy.Environment(), random.Random(seed), _pools(colony)
    buildings = [Building(design, pools, draw) for design in colony.designs]
    history = []

    def work(building: Building, turn: float):
        # One timeout a tick: a breakdown is drawn a turn ahead, so no process wakes twice for it.
        while True:
            if draw.random() < BREAKDOWN:
                yield env.timeout(1 - env.now % 1)
                building.stop()
                yield env.timeout(REPAIR_TICKS)
                while draw.random() < BREAKDOWN:
                    yield env.timeout(REPAIR_TICKS)
                yield env.timeout(0.125)
                building.restart()
                yield env.timeout(turn - 0.125)
            else:
                yield env.timeout(1 if env.now else 1 + turn)
            building.take_turn()

    def observe():
        yield env.timeout(1.25)
        while True:
            for pool in pools.values():
                pool.open_tick()
            yield env.timeout(0.625)
            for pool in pools.values():
                pool.close_tick()
            history.append([pool.level for pool in pools.values()])
            yield env.timeout(0.375)

    for position, building in enumerate(buildings):
        env.process(work(building, 0.5 + position * 2**-16))
    env.process(observe())
    env.run(until=colony.ticks + 1)
    return _statistics(buildings, pools, colony.ticks)


class BuildingAgent(mesa.Agent):
    def __init__(self, model: "ColonyModel", design: Design) -> None:
        super().__init__(model)
        self.building = Building(design, model.pools, model.random)
        self.repaired_at = 0
        self.active = True

    def wear(self) -> None:
        if self.model.steps < self.repaired_at:
            return
        if self.random.random() < BREAKDOWN:
            self.repaired_at = self.model.steps + REPAIR_TICKS
            if self.active:
                self.building.stop()
            self.active = False
        elif not self.active:
            self.model.repaired.append(self)

    def recover(self) -> None:
        self.building.restart()
        self.active = True

    def work(self) -> None:
        if self.active:
            self.building.take_turn()


class ColonyModel(mesa.Model):
    """Staged activation: every agent does one phase of the tick before any does the next."""

    def __init__(self, colony: Layout, seed: int) -> None:
        super().__init__(seed=seed)
        self.pools = _pools(colony)
        for design in colony.designs:
            BuildingAgent(self, design)
        levels = {name: lambda model, name=name: model.pools[name].level for name in self.pools}
        self.datacollector = mesa.DataCollector(model_reporters=levels)

    def step(self) -> None:
        self.repaired: list[BuildingAgent] = []
        self.agents.do("wear")
        for agent in self.repaired:
            agent.recover()
        for pool in self.pools.values():
            pool.open_tick()
        self.agents.do("work")
        for pool in self.pools.values():
            pool.close_tick()
        self.datacollector.collect(self)


def mesa_run(colony: Layout, seed: int) -> Statistics:
    """One run, with an agent for each building."""
    model = ColonyModel(colony, seed)
    for _ in range(colony.ticks):
        model.step()
    return _statistics([agent.building for agent in model.agents], model.pools, colony.ticks)


def disagreements(model, peer: Callable[[int], Statistics], runs: int = 60) -> list[str]:
    """The statistics on which a peer and `balance` differ by more than five standard errors."""
    ours = model.simulate(runs=50 * runs, progress=False).summary
    theirs = [peer(seed) for seed in range(runs)]
    differing = []
    for metric in theirs[0]:
        values = np.array([run[metric] for run in theirs])
        mean, low, high = ours.loc[metric]
        # A rare event may never show in the peer's few runs, so our spread counts too.
        spread = max(values.std(ddof=1), (high - low) / 4 * np.sqrt(50 * runs))
        if abs(values.mean() - mean) > 5 * spread / np.sqrt(runs) + 1e-9 * mean:
            differing.append(f"{metric}: {values.mean():.6g} against {mean:.6g}")
    return differing
