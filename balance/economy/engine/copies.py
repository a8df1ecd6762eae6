"""The rows that each copy of a building has: its levels, needs, outputs, stores and lines.

A value is worked out once for each entry or unit of the rules. A `Nest` then hands it to all the
copies, so a thousand copies cost hardly more than one.
"""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from balance.economy.engine.bounds import LONGEST_WORK, grain
from balance.economy.engine.kernels.tables import NO_TICK, Table
from balance.economy.engine.measures import Subjects
from balance.economy.engine.rows import (
    Columns,
    Draws,
    Nest,
    Purpose,
    as_spans,
    in_millionths,
    positions,
    rest_of,
)
from balance.economy.rules import Recipe, Rules, Unit, run_order
from balance.economy.rules.bounds import least_level
from balance.economy.rules.recipes import Amounts
from balance.economy.rules.triggers import Switch
from balance.economy.rules.units import highest
from balance.economy.scenario import Range, exactly
from balance.economy.spec import millionths
from balance.montecarlo.streams import label_key

_ZERO, _ONE, _NEVER = exactly(0), exactly(1.0), exactly(NO_TICK)
_ENDLESS = 2 * LONGEST_WORK


class Copies:
    """`columns` has, by table, what is the same in every run."""

    def __init__(self, rules: Rules, subjects: Subjects, draws: Draws) -> None:
        self._rules, self._subjects, self._draws = rules, subjects, draws
        setup, entries = rules.setup, rules.entries
        self.keys, self.buildings = positions(subjects.keys), positions(subjects.buildings)
        self.pools = np.array([key in setup.pools for key in self.keys], bool)
        self.supplied = np.array([key in setup.supplied for key in self.keys], bool)
        self._least_levels = in_millionths(least_level(rules, key) for key in self.keys)
        self._shortages = positions(subjects.shortages)

        self._entries = positions(entry.label for entry in entries)
        self._instances = Nest.of(entry.most_copies for entry in entries)
        self._units = Nest.of((len(entry.levels) for entry in entries), self._instances.owners)
        self._entry_of_unit = self._instances.owners[self._units.owners]
        self._first_units = self._entry_of_unit.searchsorted(np.arange(len(entries) + 1)).tolist()
        self.shuffled = setup.order == "shuffled" and len(self._instances.owners) > 1

        self.columns: dict[str, Columns] = {}
        self._add_units()
        self._add_needs()
        self._add_keeps()
        self._add_boosts()
        self._add_lines(self._add_outputs())
        self._add_instances()
        self._add_turns()

    def rows_of(self, unit: Unit) -> range:
        """In the table of units, one for each copy."""
        entry, firsts = self._entries[unit.entry.label], self._first_units
        return range(firsts[entry] + unit.level, firsts[entry + 1], len(unit.entry.levels))

    def _add_units(self) -> None:
        units, column = self._rules.units, self._units.column
        orders = positions((order.entry, order.building) for order in self._subjects.orders)
        dues = [u.order.when.first if u.order else _NEVER if u.level else _ZERO for u in units]
        due = self._draws.wholes(dues, lambda at: ("due", units[at].entry.label, units[at].level))
        self.columns["units"] = {
            "instance": self._units.owners,
            "kind": self._units.items,
            "building": column([self.buildings[unit.id] for unit in units]),
            "order": column([orders[u.entry.label, u.id] if u.order else -1 for u in units]),
            "due": column(due),
            "build_ticks": column([u.blueprint.build_ticks if u.is_paid else 0 for u in units]),
            "operators": column([unit.blueprint.operators for unit in units]),
            "cycling": column([bool(unit.recipes) for unit in units]),
            "timed": column([unit.is_timed for unit in units], bool),
            "seasonal": column([u.is_timed and len(set(u.entry.environment)) > 1 for u in units]),
        }

    def _add_needs(self) -> None:
        """What a turn pays: its one cycle, or else the upkeep. And what an order pays."""
        units, kinds = self._rules.units, self._units.items
        cycles = [None if unit.is_timed or not unit.recipes else unit.recipes[0] for unit in units]
        turns = list(zip(units, cycles, strict=True))
        levels = [cycle.needs if cycle else unit.blueprint.upkeep for unit, cycle in turns]
        amounts = [cycle.inputs if cycle else unit.blueprint.upkeep for unit, cycle in turns]
        needs = self._add_asked("needs", levels, amounts, kinds)
        self.columns["needs"]["column"] = needs.column(_misses(units, levels, self._shortages))

        prices = [unit.blueprint.price if unit.order else {} for unit in units]
        waits = positions(self._subjects.waits, len(self._shortages))
        costs = self._add_asked("costs", prices, prices, kinds)
        self.columns["costs"]["column"] = costs.column(_misses(units, prices, waits))
        self.columns["units"] |= {"needs": needs.spans, "costs": costs.spans}

    def _add_asked(
        self,
        table: str,
        levels: Sequence[Amounts],
        amounts: Sequence[Amounts],
        groups: Table | None,
    ) -> Nest:
        """A level that is always there, and of which nothing is taken, needs no row."""
        keys, thresholds = self._flat(levels)
        thresholds[self.supplied[keys]] = 0
        pairs = zip(levels, amounts, strict=True)
        taken = in_millionths([each.get(key, 0) for needed, each in pairs for key in needed])
        rows = Nest.of(map(len, levels), groups)
        rows = rows.where((taken > 0) | (thresholds > self._least_levels[keys]))
        columns = {"key": keys, "threshold": thresholds, "amount": taken}
        self.columns[table] = {field: rows.column(each) for field, each in columns.items()}
        return rows

    def _add_keeps(self) -> None:
        """Each level has a row for all that any level stores, as they park in the first's."""
        stores = [unit.blueprint.stores for unit in self._rules.units]
        for position, unit in enumerate(self._rules.units):
            if len(unit.entry.levels) > 1:
                most = highest(u.blueprint.stores for u in self._rules.chains[unit.entry.label])
                stores[position] = {key: unit.blueprint.stores.get(key, 0) for key in most}
        keys, amounts = self._flat(stores)
        keeps = Nest.of(map(len, stores), self._units.items).where(self.pools[keys])
        below = self._units.places[keeps.owners] * np.bincount(keeps.owners)[keeps.owners]
        self.columns["units"]["keeps"] = keeps.spans
        self.columns["keeps"] = {
            "key": keeps.column(keys),
            "amount": keeps.column(amounts),
            "vault": np.arange(len(below)) - below,
        }

    def _add_boosts(self) -> None:
        """They have no state, so the copies of a unit share their rows."""
        boosts = [unit.blueprint.boosts for unit in self._rules.units]
        keys, amounts = self._flat(boosts)
        self.columns["boosts"] = {"key": keys, "amount": amounts}
        self.columns["units"]["boosts"] = self._units.column(Nest.of(map(len, boosts)).spans)

    def _add_outputs(self) -> Table:
        """Returns the span of outputs of each recipe that a timed unit has."""
        units, by_unit = self._rules.units, self.columns["units"]
        recipes = [recipe for unit in units for recipe in unit.recipes]
        draws = [draw for recipe in recipes for draw in recipe.draws]
        of_units = Nest.of((len(unit.recipes) for unit in units), self._units.items)
        of_recipes = Nest.of((len(recipe.draws) for recipe in recipes), of_units.items)
        outputs = of_recipes._replace(
            owners=of_units.owners[of_recipes.owners], owner_count=of_units.owner_count
        )
        keys = outputs.column([self.keys[draw.key] for draw in draws], int)
        exact = [millionths(draw.amount) for draw in draws]
        probabilities = outputs.column([draw.probability for draw in draws])
        idles = self._units.column([unit.entry.idle_when_full for unit in units], bool)
        holds = idles[outputs.owners] & self.pools[keys]

        labels = np.zeros(len(keys), np.uint64)
        for row in np.flatnonzero(probabilities < 1).tolist():
            self._draws.has_chance = True
            unit, recipe = outputs.owners[row], recipes[of_units.items[of_recipes.owners[row]]]
            copy = self._instances.places[self._units.owners[unit]]
            labels[row] = _label(units[self._units.items[unit]], copy, recipe, outputs.places[row])
        self.columns["outputs"] = {
            "key": keys,
            "amount": outputs.column(list(map(float, exact))),
            "amount_rest": outputs.column([amount - int(float(amount)) for amount in exact]),
            "probability": probabilities,
            "label": labels,
            "holds": holds,
        }
        by_unit |= {"outputs": outputs.spans, "holds": outputs.any(holds)}
        return of_recipes.spans[by_unit["timed"][of_units.owners]]

    def _add_lines(self, outputs: Table) -> None:
        """Those of the timed units, with their recipes. Time is counted in a unit's grain."""
        units = self._rules.units
        lines = [(unit, line) for unit in units if unit.is_timed for line in unit.lines]
        of_units = Nest.of((len(unit.lines) * unit.is_timed for unit in units), self._units.items)
        of_lines = Nest.of((len(line) for _, line in lines), of_units.items)
        recipes = [(unit, recipe) for unit, line in lines for recipe in line]
        needs, taken = [each.needs for _, each in recipes], [each.inputs for _, each in recipes]
        # At speed 0 time passes, but no cycle ever ends.
        works = [min(r.work // grain(u), _ENDLESS) if u.pace else _ENDLESS for u, r in recipes]
        self.columns["recipes"] = {
            "work": of_lines.column(works, np.int64),
            "inputs": of_lines.column(self._add_asked("inputs", needs, taken, None).spans),
            "outputs": outputs,
        }

        most = [highest(recipe.needs for recipe in line) for _, line in lines]
        lacks = self._add_asked("lacks", most, [{}] * len(most), of_units.items)
        misses = _misses([unit for unit, _ in lines], most, self._shortages)
        self.columns["lacks"]["column"] = lacks.column(misses)
        del self.columns["lacks"]["amount"]

        spans, held = of_lines.spans, np.append(0, self.columns["outputs"]["holds"].cumsum())
        paces = of_units.column([unit.pace // grain(unit) or 1 for unit, _ in lines], np.int64)
        self.columns["units"]["lines"] = of_units.spans
        self.columns["lines"] = {
            "pace": paces,
            "holds": of_lines.any(held[outputs["stop"]] > held[outputs["start"]]),
            "quick": of_lines.any(self.columns["recipes"]["work"] <= paces[of_lines.owners]),
            "recipes": spans,
            "outputs": as_spans(
                outputs["start"][spans["start"]], outputs["stop"][spans["stop"] - 1]
            ),
            "lacks": lacks.spans,
        }

    def _add_instances(self) -> None:
        """A range that can change nothing is dropped, so that it does not count as chance."""
        rules, draws, by_unit = self._rules, self._draws, self.columns["units"]
        entries, owners = rules.entries, self._instances.owners
        copies = list(zip(owners.tolist(), self._instances.places.tolist(), strict=True))
        switches = [switch for _, switch in rules.actions(Switch)]
        switched = {switch.building for switch in switches}
        damaged = {switch.building for switch in switches if switch.kind == "damage"}
        makes = by_unit["outputs"]["stop"] > by_unit["outputs"]["start"]
        produces = self._any_level(makes)

        def setting(name: str, matters: list[bool], otherwise: Range[Any]) -> list[Range[Any]]:
            pairs = zip(entries, matters, strict=True)
            return [getattr(entry, name) if is_felt else otherwise for entry, is_felt in pairs]

        def keyed(purpose: str) -> Purpose:
            return lambda at: (purpose, entries[at].label)

        breakdown = draws.factors([entry.breakdown for entry in entries], keyed("breakdown"))
        spread = draws.factors(setting("output_spread", produces, _ZERO), keyed("spread"))
        risks, spreads = breakdown["high"][owners], spread["high"][owners] > 0
        draws.has_chance |= bool(self.shuffled or (spreads | (risks > 0) & (risks < 1)).any())
        breaks = [
            entry.breakdown.max > 0 or not damaged.isdisjoint(entry.levels) for entry in entries
        ]
        skills = setting("skill", self._any_level(makes & (by_unit["operators"] > 0)), _ONE)
        by_entry = {
            "entry": np.flatnonzero([entry.most_copies for entry in rules.setup.entries]),
            "environment": self._add_environments(),
            "count": draws.wholes([entry.count for entry in entries], keyed("count")),
            "repair_ticks": draws.wholes(setting("repair_ticks", breaks, _ZERO), keyed("repair")),
            "efficiency": draws.factors(setting("efficiency", produces, _ONE), keyed("efficiency")),
            "breakdown": breakdown,
            "output_spread": spread,
        }
        labels = np.zeros(len(copies), np.uint64)
        if self.shuffled or spreads.any() or risks.any():
            labels[:] = [label_key("instance", entries[at].label, copy) for at, copy in copies]
        self.columns["instances"] = {
            **{field: column.take(owners) for field, column in by_entry.items()},
            "number": self._instances.places,
            "vacant": self._instances.places >= by_entry["count"]["high"][owners],
            "label": labels,
            "skill": draws.factors(
                [skills[at] for at, _ in copies],
                lambda row: ("skill", entries[copies[row][0]].label, copies[row][1]),
            ),
            "units": self._units.spans,
        }
        eventful = self._units.column([u.is_paid or u.id in switched for u in rules.units], bool)
        watched = self._units.any(eventful) | (risks > 0)
        self.columns["watched"] = {"instance": np.flatnonzero(watched)}
        by_unit["draws_luck"] = (spreads & ~watched)[self._units.owners]

    def _add_environments(self) -> Table:
        """Returns the span of each entry."""
        cycles = [entry.environment for entry in self._rules.entries]
        factors = list(chain.from_iterable(cycles))
        rests = list(map(rest_of, factors))
        self.columns["environments"] = {"factor": np.array(factors), "rest": np.array(rests)}
        return Nest.of(map(len, cycles)).spans

    def _add_turns(self) -> None:
        ranks = positions(entry.label for entry in run_order(self._rules.setup))
        by_entry = np.array([ranks[label] for label in self._entries], int)
        self.columns["turns"] = {
            "unit": by_entry[self._entry_of_unit].argsort(kind="stable"),
            "label": self.columns["instances"]["label"][self._units.owners],
        }

    def _any_level(self, flags: Table) -> list[bool]:
        """For each entry, whether any of its rows of units is flagged."""
        return (np.bincount(self._entry_of_unit, flags, len(self._entries)) > 0).tolist()

    def _flat(self, groups: Sequence[Amounts]) -> tuple[Table, Table]:
        """The keys and the amounts of all the groups, one after the other."""
        keys = np.fromiter(map(self.keys.__getitem__, chain.from_iterable(groups)), np.int64)
        return keys, in_millionths([amount for each in groups if each for amount in each.values()])


def _misses(
    units: Sequence[Unit], needs: Sequence[Amounts], rows: Mapping[tuple[str, str], int]
) -> list[int]:
    """For each key that each unit needs, the row of the books that counts its misses."""
    return [rows[unit.id, key] for unit, keys in zip(units, needs, strict=True) for key in keys]


def _label(unit: Unit, copy: int, recipe: Recipe, place: int) -> np.uint64:
    """What the luck of a chance output is keyed by."""
    key = recipe.draws[place].key
    nth = sum(each.key == key and each.probability < 1 for each in recipe.draws[: place + 1])
    return label_key("output", unit.entry.label, copy, unit.id, recipe.name, key, nth)
