"""A factory with cycle times and back-pressure, in `balance` and in SimPy.

Machines stand in tiers. Each makes one product from one or two of the tier before, in a cycle of
0.5 to 8 seconds, and waits while its output does not fit. The last tier makes end products.
Outputs vary by 10 %, and one machine in ten has a chance of making scrap.

The SimPy model is written for speed, and records what `balance` reports: cycles, lost time and
missing parts by machine; output and saturation by part; and every level in every tick.
"""

import math
import random
from collections import Counter
from dataclasses import dataclass

import simpy

import balance
from benchmarks.colony_peers import Statistics

TIERS = 5
CYCLE_TIMES = (0.5, 1, 2, 3.2, 5, 8)
SPEEDS = (0.75, 1, 1.25)
CAPACITY = 50
SCRAP_CHANCE = 0.2
SPREAD = 0.1


@dataclass(frozen=True)
class Machine:
    name: str
    inputs: dict[str, int]
    output: str
    amount: int
    cycle_time: float
    speed: float
    scraps: bool


@dataclass(frozen=True)
class Factory:
    """Plain values, which each engine under comparison builds its own model from."""

    machines: list[Machine]
    buffers: list[str]
    ticks: int

    @property
    def building_ticks(self) -> int:
        return len(self.machines) * self.ticks


def factory(machines: int = 50, ticks: int = 500) -> Factory:
    draw, width = random.Random(0), machines // TIERS
    products = [[f"part{tier}_{n}" for n in range(width * 2 // 5)] for tier in range(TIERS)]
    built = []
    for number in range(width * TIERS):
        tier = number // width
        inputs = draw.sample(products[tier - 1], 1 + number % 2) if tier else []
        built.append(
            Machine(
                name=f"machine{number}",
                inputs={part: draw.randint(1, 3) for part in inputs},
                output=products[tier][number % len(products[tier])],
                amount=draw.randint(2, 4),
                cycle_time=draw.choice(CYCLE_TIMES),
                speed=draw.choice(SPEEDS),
                scraps=number % 10 == 0,
            )
        )
    return Factory(built, [part for tier in products[:-1] for part in tier], ticks)


def economy(plant: Factory):
    """The factory as a `balance` model."""
    rows = [
        {"building": machine.name, "cycle_time": machine.cycle_time}
        | dict(zip(("operation", "key", "amount", "probability"), effect, strict=True))
        for machine in plant.machines
        for effect in (
            *(("sup", part, amount, None) for part, amount in machine.inputs.items()),
            ("add", machine.output, machine.amount, 1),
            *([("add", "scrap", 1, SCRAP_CHANCE)] if machine.scraps else []),
        )
    ]
    scenario = {
        "ticks": plant.ticks,
        "idle_when_full": True,
        "capacity": dict.fromkeys(plant.buffers, CAPACITY),
        "chance": {"output_spread": SPREAD},
        "build": [{"id": machine.name, "speed": machine.speed} for machine in plant.machines],
    }
    return balance.load_economy(rows, scenario)


class Buffer:
    """A `simpy.Container` would not do: it takes no part of a delivery, and costs more events."""

    def __init__(self, capacity: float) -> None:
        self.capacity, self.level, self.produced = capacity, 0.0, 0.0
        self.was_full, self.saturated_ticks = False, 0

    def close_tick(self) -> float:
        """Returns the level."""
        self.saturated_ticks += self.was_full
        self.was_full = self.level >= self.capacity
        return self.level

    def fill(self, amount: float) -> float:
        """Returns what does not fit."""
        self.level += amount
        if self.level < self.capacity:
            return 0.0
        left, self.level = self.level - self.capacity, self.capacity
        self.was_full = True
        return left


class Worker:
    """The process of one machine. It sleeps through a cycle, and counts time in 1/20 s of work."""

    def __init__(self, machine: Machine, buffers: dict[str, Buffer], draw: random.Random) -> None:
        self.machine, self.draw = machine, draw
        self.inputs = [(buffers[part], amount, part) for part, amount in machine.inputs.items()]
        self.output, self.scrap = buffers[machine.output], buffers["scrap"]
        self.pace, self.work = round(machine.speed * 20), round(machine.cycle_time * 20)
        self.cycles = self.starved = self.idle = 0
        self.missed: Counter[str] = Counter()

    def run(self, env: simpy.Environment, turn: float):
        yield env.timeout(1 + turn)
        pace, time, held = self.pace, self.pace, 0.0
        luck = self.draw.uniform(1 - SPREAD, 1 + SPREAD)
        while True:
            if time and held and (held := self.output.fill(held)):
                self.idle += time
            elif time and (
                missing := [part for each, need, part in self.inputs if each.level < need]
            ):
                self.starved += time
                for part in missing:
                    self.missed[part] += time
            elif time:
                for buffer, amount, _ in self.inputs:
                    buffer.level -= amount
                ticks, time = divmod(time - self.work, pace)
                if ticks:
                    yield env.timeout(-ticks)
                    luck = self.draw.uniform(1 - SPREAD, 1 + SPREAD)
                held = self.finish(luck)
                continue
            yield env.timeout(1)
            time, luck = pace, self.draw.uniform(1 - SPREAD, 1 + SPREAD)

    def finish(self, luck: float) -> float:
        """End a cycle. Returns what it has to hold."""
        self.cycles += 1
        if self.machine.scraps and self.draw.random() < SCRAP_CHANCE:
            self.scrap.produced += luck
            self.scrap.fill(luck)
        self.output.produced += self.machine.amount * luck
        return self.output.fill(self.machine.amount * luck)


def simpy_run(plant: Factory, seed: int) -> Statistics:
    """One run. Fractions of a tick order the turns, and every level is recorded in every tick."""
    env, draw = simpy.Environment(), random.Random(seed)
    parts = dict.fromkeys(["scrap", *(machine.output for machine in plant.machines)])
    buffers = {part: Buffer(CAPACITY if part in plant.buffers else math.inf) for part in parts}
    workers = [Worker(machine, buffers, draw) for machine in plant.machines]
    history = []

    def observe():
        yield env.timeout(1.75)
        while True:
            history.append([buffer.close_tick() for buffer in buffers.values()])
            yield env.timeout(1)

    for position, worker in enumerate(workers):
        env.process(worker.run(env, position * 2**-16))
    env.process(observe())
    env.run(until=plant.ticks + 1)

    found: Statistics = {}
    for worker in workers:
        name, time = worker.machine.name, worker.pace * plant.ticks
        found[f"cycles.{name}"] = worker.cycles
        found[f"starved_rate.{name}"] = worker.starved / time
        found[f"idle_rate.{name}"] = worker.idle / time
    for part, buffer in buffers.items():
        found[f"produced.{part}"], found[f"final.{part}"] = buffer.produced, buffer.level
        found[f"saturation_rate.{part}"] = buffer.saturated_ticks / plant.ticks
    return found
