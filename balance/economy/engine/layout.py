"""Lays the rules of a colony out as the tables that the kernels read."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from balance.economy.engine.bounds import refuse_unplayable
from balance.economy.engine.copies import Copies
from balance.economy.engine.kernels import tables
from balance.economy.engine.kernels.market import NOTHING, Market
from balance.economy.engine.kernels.outlook import Mind
from balance.economy.engine.kernels.tables import LANES, SHARE, SPAN, UNLIMITED, Colony, Table
from balance.economy.engine.market import MarketRows, MindRows
from balance.economy.engine.measures import Subjects
from balance.economy.engine.rows import Columns, Draws, Nest, Tables, as_spans
from balance.economy.rules import Rules
from balance.economy.rules.bounds import most_cycles
from balance.economy.rules.triggers import Change, SetResidents, SetTech, Switch, Trigger
from balance.economy.scenario import Range, exactly
from balance.montecarlo.streams import label_key

_ZERO = exactly(0)
_SWITCHES = {"pause": tables.PAUSE, "resume": tables.RESUME, "damage": tables.DAMAGE}


class _Deed(NamedTuple):
    """One row of an event's actions."""

    kind: int
    purpose: tuple[str, ...] = ()  # what its draw is keyed by
    units: range = range(0)
    key: int = 0
    amount: Range[Any] = _ZERO
    residents: Range[Any] = _ZERO
    factor: Range[Any] = _ZERO


class Layout:
    """What is the same in every run. Raises a `DataError` if the engine cannot hold the colony.

    A `thinking` player gets a mind, so that a bot can go on after its plan.
    """

    def __init__(self, rules: Rules, thinking: bool) -> None:
        refuse_unplayable(rules)
        self.rules, self.subjects = rules, Subjects.of(rules)
        subjects, draws = self.subjects, Draws()
        copies = Copies(rules, subjects, draws)
        market = MarketRows(rules, copies, draws)
        columns = {
            **copies.columns,
            **self._events(copies, market, draws),
            "keys": self._keys(copies, draws),
            "batch": self._batch(draws),
        }
        instances = len(columns["instances"]["number"])
        shapes = {
            "lives": (instances, LANES),
            "calls": (instances,),
            "pending": (instances * LANES,),
            "accounts": (len(subjects.buildings),),
            "orders": (len(subjects.orders),),
            "misses": (len(subjects.shortages) + len(subjects.waits),),
        }
        self._colony = Tables(Colony, columns, shapes)
        self._market = market.tables() if rules.is_interactive else None
        self._mind = MindRows(rules).tables() if thinking else None
        player = rules.setup.player
        plan = [copies.buildings[name] for name in (player and player.plan) or ()]
        self._plans = np.array([plan], np.int32)

        self.has_chance, self.shuffled = draws.has_chance, copies.shuffled
        # A market is slow to compile, so it is not compiled once more without the lines.
        self.timed = rules.is_interactive or bool(columns["units"]["timed"].any())
        self.batch_bytes = self._colony.bytes
        turns = [max(most_cycles(u, 1), len(u.lines)) if u.is_timed else 1 for u in rules.units]
        # Work is counted in turns, cycles and ticks of one key.
        self.tick_work = (
            1 + len(subjects.used_keys) + int(np.take(turns, columns["units"]["kind"]).sum())
        )

    def allocate(self, batches: int, *, narrow: bool = False) -> Colony:
        """Fresh tables, each with one more axis in front: the batch. `narrow`: of one lane."""
        return Colony(**self._colony.allocate(batches, narrow=narrow))

    def new_market(self, plans: Table | None = None) -> Market | None:
        """For one batch, which follows the scenario's plan unless others are given."""
        if self._market is None:
            return None
        return Market(**self._market.allocate(), plans=self._plans if plans is None else plans)

    def new_mind(self) -> Mind | None:
        return Mind(**self._mind.allocate()) if self._mind else None

    def _batch(self, draws: Draws) -> Columns:
        rules, setup = self.rules, self.rules.setup
        staffed = rules.fewest_residents is not None and rules.posts > 0
        residents = (staffed and setup.residents) or exactly(UNLIMITED)
        return {
            "ticks": np.array([setup.ticks]),
            "staffed": np.array([staffed]),
            "start_residents": draws.wholes([residents], lambda _: ("residents",)),
        }

    def _keys(self, copies: Copies, draws: Draws) -> Columns:
        setup, keys, used = self.rules.setup, self.subjects.keys, set(self.subjects.used_keys)
        starts = [setup.start.get(key, _ZERO) for key in keys]
        capacities = [setup.capacity.get(key, _ZERO) for key in keys]
        return {
            "used": np.array([key in used for key in keys], bool),
            "pool": copies.pools,
            "supplied": copies.supplied,
            "start": draws.amounts(starts, lambda at: ("start", keys[at])),
            "own_capacity": draws.amounts(capacities, lambda at: ("capacity", keys[at])),
            "decay": np.array([_share(setup.decay.get(key, 0)) for key in keys], SHARE),
        }

    def _events(self, copies: Copies, market: MarketRows, draws: Draws) -> dict[str, Columns]:
        """An event that does nothing is left out, so that it does not count as chance."""
        found = [list(self._deeds(event, copies)) for event in self.rules.events]
        numbers = [at for at, event in enumerate(self.rules.events) if found[at] or event.when.buys]
        if not numbers:
            return {}
        names = [self.rules.events[number].name for number in numbers]
        whens = [self.rules.events[number].when for number in numbers]
        draws.has_chance |= any(when.probability < 1 for when in whens)
        events = {
            "label": np.array([label_key("event", name) for name in names]),
            "number": np.array(numbers),
            "first": draws.wholes(
                [when.first for when in whens],
                lambda at: ("tick" if whens[at].tick else "every", names[at]),
            ),
            "every": draws.wholes(
                [w.every or _ZERO for w in whens], lambda at: ("every", names[at])
            ),
            "probability": np.array([when.probability for when in whens]),
            "clauses": np.array([market.clauses(when.clauses) for when in whens], SPAN),
            "buys": np.array([copies.buildings[w.buys] if w.buys else NOTHING for w in whens]),
            "once": np.array([when.once for when in whens]),
            "actions": Nest.of(len(found[number]) for number in numbers).spans,
        }
        return {
            "events": events,
            "actions": _actions([row for rows in found for row in rows], draws),
        }

    def _deeds(self, event: Trigger, copies: Copies) -> Iterator[_Deed]:
        rules, name = self.rules, event.name
        for action in event.actions:
            match action:
                case Change(key, amount):
                    yield _Deed(tables.ADD, ("add", name, key), key=copies.keys[key], amount=amount)
                case SetResidents(residents) if rules.posts:
                    yield _Deed(tables.RESIDENTS, ("residents", name), residents=residents)
                case SetTech(building, group, factor):
                    for units in map(copies.rows_of, rules.units_of(building)):
                        yield _Deed(tables.TECH, ("tech", name, group), units, factor=factor)
                case Switch(building, kind):
                    for units in map(copies.rows_of, rules.units_of(building)):
                        yield _Deed(_SWITCHES[kind], units=units)


def _actions(deeds: list[_Deed], draws: Draws) -> Columns:
    def purpose(position: int) -> tuple[str, ...]:
        return deeds[position].purpose

    units = [deed.units for deed in deeds]
    return {
        "kind": np.array([deed.kind for deed in deeds]),
        "key": np.array([deed.key for deed in deeds]),
        "units": as_spans([each.start for each in units], [each.stop for each in units]),
        "step": np.array([each.step for each in units]),
        "amount": draws.amounts([deed.amount for deed in deeds], purpose),
        "count": draws.wholes([deed.residents for deed in deeds], purpose),
        "factor": draws.factors([deed.factor for deed in deeds], purpose),
    }


@lru_cache
def _share(share: float) -> tuple[int, int]:
    return Fraction(str(share)).limit_denominator(10**18).as_integer_ratio()
