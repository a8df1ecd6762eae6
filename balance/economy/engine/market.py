"""Lays the table of rules out as the rows of a market, and of a bot's mind."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from balance import limits
from balance.economy.engine.bounds import LARGEST_TOTAL
from balance.economy.engine.copies import Copies
from balance.economy.engine.kernels import market, outlook
from balance.economy.engine.kernels.market import NOTHING, Market
from balance.economy.engine.kernels.tables import LANES, UNLIMITED
from balance.economy.engine.rows import Draws, Fields, Rows, Span, Tables, positions
from balance.economy.rules import Blueprint, Recipe, Rules, Unit, bounds, run_order
from balance.economy.rules.recipes import Amounts
from balance.economy.rules.triggers import Change, Clause
from balance.economy.rules.units import highest
from balance.economy.scenario import exactly
from balance.economy.spec import MILLION, millionths
from balance.montecarlo.streams import label_key

BOTS = {None: market.NO_BOT, "random": market.RANDOM, "greedy": market.GREEDY}
_CLAUSES = {
    "at_least": market.AT_LEAST,
    "below": market.BELOW,
    "built": market.BUILT,
    "short": market.SHORT,
}
# The work that may go into improving the way to one goal. Runs that stand alike share an opening.
_SHARED_EFFORT, _FIRST_EFFORT, _LATER_EFFORT = 1_000_000, 200_000, 40_000


class MarketRows:
    """Lists what can be bought and at what price, and what events and goals ask for."""

    def __init__(self, rules: Rules, copies: Copies, draws: Draws) -> None:
        self._rules, self._copies, self._draws, self._rows = rules, copies, draws, Rows()

    def clauses(self, clauses: Iterable[Clause]) -> Span:
        keys, buildings = self._copies.keys, self._copies.buildings
        rows = (
            {
                "kind": _CLAUSES[kind],
                "subject": (buildings if kind == "built" else keys)[subject],
                "amount": amount if kind == "built" else millionths(amount),
            }
            for kind, subject, amount in clauses
        )
        return self._rows.add("clauses", rows)

    def tables(self) -> Tables:
        """With the `clauses` so far, which are those of the events."""
        rules, rows, player = self._rules, self._rows, self._rules.setup.player
        self._draws.has_chance |= bool(player and player.bot == "random")
        every = player.every if player else exactly(0)
        shop = {
            "every": self._draws.wholes([every], lambda _: ("player", "every"))[0],
            "most_copies": limits.INSTANCES,
            "largest_total": LARGEST_TOTAL * MILLION,
            "bot": BOTS[player.bot if player else None],
            "label": label_key("player"),
            "finish": NOTHING,
        }
        rows.add("shop", [shop])
        rows.add("runs", [{"until": rules.setup.ticks}] * LANES)
        rows.add("wares", list(map(self._ware, rules.blueprints.values())))
        rows.add("goals", [{"clauses": self.clauses(each)} for each in rules.goals.values()])
        columns, may_buy = rows.columns(Market), set(rules.setup.may_buy)
        columns["wares"]["barred"] = np.array([[name not in may_buy] for name in rules.blueprints])
        units = len(self._copies.columns["units"]["kind"])
        shapes = {"shelves": (len(self._copies.keys),), "receipts": (LANES, units)}
        return Tables(Market, columns, shapes)

    def _ware(self, blueprint: Blueprint) -> Fields:
        rules, rows, copies, building = self._rules, self._rows, self._copies, blueprint.data
        units = rules.units_of(building.id)
        lower = rules.setup.catalogue.upgraded_from.get(building.id, ())
        below = min(lower, key=lambda name: not rules.units_of(name), default=None)
        places = (row for unit in units if unit.is_for_sale for row in copies.rows_of(unit))
        owned = bounds.most_owned(rules, building.id) if any(u.is_paid for u in units) else 0
        limit = UNLIMITED if building.limit is None else building.limit
        prices = [
            {
                "key": copies.keys[key],
                "amounts": rows.add("amounts", _prices(blueprint, key, owned)),
            }
            for key in blueprint.price
        ]
        return {
            "limit": limit if lower or any(unit.is_for_sale for unit in units) else 0,
            "growth": building.cost_growth,
            "requires": rows.add(
                "links", ({"to": copies.buildings[id]} for id in building.requires)
            ),
            "prices": rows.add("prices", prices),
            "loads": rows.add("loads", self._loads(units)),
            "upgrade_of": NOTHING if below is None else copies.buildings[below],
            "places": rows.add("links", ({"to": row} for row in places)),
        }

    def _loads(self, units: Sequence[Unit]) -> Iterator[Fields]:
        rules = self._rules
        bursts = highest(bounds.most_in_a_tick(rules, unit) for unit in units)
        kept = highest(unit.blueprint.stores for unit in units)
        used = highest(bounds.most_used(unit, rules.setup.ticks) for unit in units)
        bulks = {key: used[key] for key in used if key in rules.setup.supplied}
        bulks |= {key: kept[key] for key in kept if key in rules.setup.pools}
        for key in bursts | bulks:
            burst, bulk = bursts.get(key, 0) * MILLION, bulks.get(key, 0) * MILLION
            yield {"key": self._copies.keys[key], "burst": burst, "bulk": bulk}


def _prices(blueprint: Blueprint, key: str, most_owned: int) -> Iterator[Fields]:
    for owned in range(most_owned + 1 if blueprint.data.cost_growth != 1 else 1):
        price = blueprint.exact_price(key, owned)
        yield {"amount": UNLIMITED if price is None else min(price, UNLIMITED)}
        if price is None and blueprint.data.cost_growth > 1:
            return


class MindRows:
    """Lists what a bot knows: the expected rates of each unit, and what each aim needs."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self.setup, self.rows = rules, rules.setup, Rows()
        self.outlook_size = outlook.HEADER
        self._keys = positions(self.setup.catalogue.keys)
        self._buildings, self._kinds = positions(rules.blueprints), positions(rules.units)
        self._makers: dict[str, dict[Unit, float]] = defaultdict(dict)

    def tables(self) -> Tables:
        rules = self.rules
        entries = (entry for entry in run_order(self.setup) if entry.most_copies)
        turns = (self._kinds[unit] for entry in entries for unit in rules.chains[entry.label])
        self.rows.add("kinds", list(map(self._kind, rules.units, turns)))
        self.rows.add("trends", list(map(self._trend, self._keys)))
        self.rows.add("aims", list(map(self._building, rules.blueprints.values())))
        self.rows.add("aims", list(map(self._goal, rules.goals.values())))
        opening = _SHARED_EFFORT if self._starts_alike() else _LATER_EFFORT
        thought = {
            "ticks": self.setup.ticks,
            "buildings": len(self._buildings),
            "largest_price": limits.AMOUNT,
            "efforts": (opening, _FIRST_EFFORT, _LATER_EFFORT),
            "opening_steps": NOTHING,
        }
        self.rows.add("thought", [thought])
        shapes = {
            "outlooks": (outlook.OUTLOOKS, self.outlook_size),
            "stack": (outlook.DEEPEST,),
            **dict.fromkeys(("route", "draft", "best", "opening"), (outlook.AGENDA_STEPS,)),
            "agendas": (LANES, outlook.AGENDA_STEPS),
        }
        return Tables(outlook.Mind, self.rows.columns(outlook.Mind), shapes)

    def _starts_alike(self) -> bool:
        setup, counts = self.setup, (entry.count for entry in self.rules.entries)
        drawn = (*setup.capacity.values(), setup.residents, *counts)
        return all(each.fixed for each in (*drawn, setup.player and setup.player.every) if each)

    def _places(self, *names: str) -> Fields:
        """New positions in an outlook."""
        self.outlook_size += len(names)
        return {f"{name}_at": at for at, name in enumerate(names, self.outlook_size - len(names))}

    def _flows(self, amounts: Amounts, levels: Amounts, gates: Iterable[str] = ()) -> Span:
        flows = (
            {
                "key": self._keys[key],
                "amount": amounts.get(key, 0.0),
                "level": levels.get(key, 0.0),
                "gate": key in gates,
            }
            for key in {**amounts, **levels}
        )
        return self.rows.add("flows", flows)

    def _kind(self, unit: Unit, turn: int) -> Fields:
        blueprint, first = unit.blueprint, len(self.rows["flows"])
        upkeep = self._flows(blueprint.upkeep, blueprint.upkeep)
        inputs = [self._inputs(unit, recipe) for recipe in unit.recipes]
        last = len(self.rows["flows"])
        openers = {line[0] for line in unit.lines if line}
        tasks = [
            {"opens": recipe in openers, "inputs": span, "outputs": self._outputs(unit, recipe)}
            for recipe, span in zip(unit.recipes, inputs, strict=True)
        ]
        cycle = unit.cycle_ticks(unit.recipes[0]) if unit.recipes and unit.pace else 1
        return {
            "ware": self._buildings[unit.id],
            "turn": turn,
            "operators": blueprint.operators,
            "lines": len(unit.lines),
            "build_ticks": blueprint.build_ticks,
            "lag": max(cycle - 1, 0) / 2,
            "upkeep": upkeep,
            "inputs": (first, last),
            "tasks": self.rows.add("tasks", tasks),
            "keeps": self._flows(blueprint.stores, {}),
            "boosts": self._flows(blueprint.boosts, {}),
            **self._places("standing", "pending", "ready", "tech"),
        }

    def _cycles(self, unit: Unit, recipe: Recipe) -> float:
        """In a tick, less the time in repair. A copy that is lost for good is seen to be gone."""
        risk, repair = unit.entry.breakdown.middle, unit.entry.repair_ticks.middle
        uptime = (1 - risk) / (1 - risk + risk * repair) if repair < self.setup.ticks else 1.0
        return unit.cycles_per_tick(recipe) * uptime

    def _inputs(self, unit: Unit, recipe: Recipe) -> Span:
        cycles = self._cycles(unit, recipe)
        gates = [key for key, level in recipe.needs.items() if level > recipe.inputs.get(key, 0)]
        used = {key: amount * cycles for key, amount in recipe.inputs.items()}
        return self._flows(used, recipe.needs, gates)

    def _outputs(self, unit: Unit, recipe: Recipe) -> Span:
        scale = self._cycles(unit, recipe) * unit.efficiency
        made = {key: amount * scale for key, amount in recipe.outputs.items() if scale}
        for key, amount in made.items():
            if (net := amount - recipe.inputs.get(key, 0) * self._cycles(unit, recipe)) > 0:
                self._makers[key].setdefault(unit, net)
        return self._flows(made, {})

    def _sources(self, amounts: Mapping[Unit, float]) -> Span:
        sources = ({"kind": self._kinds[unit], "amount": each} for unit, each in amounts.items())
        return self.rows.add("sources", sources)

    def _trend(self, key: str) -> Fields:
        gifts = (
            change.amount.middle * when.probability / when.every.middle
            for when, change in self.rules.actions(Change, key)
            if when.every and not (when.once or when.depends_on_play)
        )
        stores = {unit: unit.blueprint.stores[key] for unit in self.rules.standing("stores", key)}
        return {
            "supplied": key in self.setup.supplied,
            "decay": self.setup.decay.get(key, 0.0),
            "gift": sum(gifts),
            "makers": self._sources(self._makers[key]),
            "stores": self._sources(stores),
            **self._places("level", "room", "short"),
        }

    def _building(self, blueprint: Blueprint) -> Fields:
        building = blueprint.data
        units = [unit for unit in self.rules.units_of(building.id) if unit.is_for_sale]
        limit = math.inf if building.limit is None else building.limit
        return {
            "label": label_key(building.id),
            "limit": limit if units else 0,
            "growth": building.cost_growth,
            "is_building": True,
            "is_upgrade": building.id in self.setup.catalogue.upgraded_from,
            "kinds": self._sources(dict.fromkeys(units, 1.0)),
            "lower": self._sources(
                {self.rules.chains[u.entry.label][u.level - 1]: 1.0 for u in units if u.level}
            ),
            "buildings": self._built(dict.fromkeys(building.requires, 1)),
            "levels": self._flows({}, blueprint.price),
            "helps": bool(blueprint.stores or blueprint.boosts or any(u.makes for u in units)),
            **self._places("open", "owned", "built", "spare"),
        }

    def _goal(self, clauses: Iterable[Clause]) -> Fields:
        """It works towards what a goal asks to be there, and never towards a lack."""
        levels, built = (
            {subject: amount for kind, subject, amount in clauses if kind == wanted}
            for wanted in ("at_least", "built")
        )
        return {
            "limit": math.inf,
            "growth": 1.0,
            "buildings": self._built(built),
            "levels": self._flows({}, levels),
            "helps": bool(levels or built),
            **self._places("open", "owned", "built", "spare"),
        }

    def _built(self, counts: Amounts) -> Span:
        flows = ({"key": self._buildings[name], "level": count} for name, count in counts.items())
        return self.rows.add("flows", flows)
