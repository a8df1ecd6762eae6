"""One run of a colony in plain Python: the rules of docs/economy.md, with exact fractions.

It shares nothing with the engine but the setup and the names of the random draws.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache

from balance.economy.spec import MILLION, millionths
from tests.reference.colony_lines import HALF, lines_of
from tests.reference.colony_luck import Luck, as_written, own_draw
from tests.reference.colony_player import Follower
from tests.reference.streams import derive, label_key, uniform

STANDING = ("Operational", "Paused")
TURNS = ("ok", "penurie", "idle")
SHARES = {
    "uptime": "ok",
    "starved_rate": "penurie",
    "idle_rate": "idle",
    "waiting_rate": "Waiting",
    "construction_rate": "UnderConstruction",
    "upgrading_rate": "Upgrading",
    "paused_rate": "Paused",
    "damaged_rate": "Damaged",
}


def fill_first(setup):
    def pools(entry, *operations):
        names = entry.levels if entry.count.max else ()
        if setup.has_purchases:
            names = setup.catalogue.chain(entry.levels[0])
        levels = [setup.catalogue.buildings[name] for name in names]
        effects = [effect for level in levels for effect in level.effects]
        return {effect.key for effect in effects if effect.operation in operations} & setup.pools

    def supplies(one, other):
        return bool(pools(one, "add") & pools(other, "sup", "upkeep"))

    def reaches(start, goal):
        seen = [start]
        for entry in seen:
            seen += [each for each in setup.entries if each not in seen and supplies(entry, each)]
        return goal in seen

    waiting, order = list(setup.entries), []
    while waiting:
        free = (
            entry
            for entry in waiting
            if not any(supplies(other, entry) and not reaches(entry, other) for other in waiting)
        )
        order.append(next(free))
        waiting.remove(order[-1])
    return order


class Instance:
    def __init__(self, entry, copy, setup, luck):
        label = entry.label
        self.entry, self.copy = entry, copy
        self.levels = [
            setup.catalogue.buildings[name] for name in setup.catalogue.chain(entry.levels[0])
        ]
        self.label = label_key("instance", label, copy)
        self.due = [
            luck.whole(due, "due", label, level)
            for level, due in enumerate((entry.at, *entry.upgrade_at))
        ]
        self.base = luck.factor(entry.efficiency, "efficiency", label)
        self.skill = luck.factor(entry.skill, "skill", label, copy)
        self.risk = float(luck.factor(entry.breakdown, "breakdown", label))
        self.spread = luck.factor(entry.output_spread, "spread", label)
        self.repair_ticks = luck.whole(entry.repair_ticks, "repair", label)
        self.level = 0
        self.state = "Operational" if entry.at is None else "Waiting"
        self.until = None
        self.paused = False
        self.container = self.levels[0] if entry.at is None else None
        self.parked = Counter()
        self.ready, self.bought, self.paid = {}, set(), None
        self.lines = lines_of(entry, self.building, setup.time_per_tick)
        self.spent, self.missing = Counter(), []  # in this tick

    @property
    def building(self):
        return self.levels[self.level]

    def exists(self, tick):
        return self.due[0] is None or self.due[0] <= tick


@dataclass
class Books:
    """By column, what was counted for each subject; and the run, tick by tick."""

    counts: dict = field(default_factory=lambda: defaultdict(Counter))
    first_penurie: dict = field(default_factory=dict)
    turns: list = field(default_factory=list)
    levels: list = field(default_factory=list)

    def __getitem__(self, column):
        return self.counts[column]


class Colony:
    """Plays the run on construction. Amounts are millionths."""

    def __init__(self, setup, seed=0, run=0, player=None):
        self.setup, self.luck, self.books = setup, Luck(seed, run), Books()
        self.amounts = cache(self._amounts)
        self.instances = [
            Instance(entry, copy, setup, self.luck)
            for entry in setup.entries
            for copy in range(self.luck.whole(entry.count, "count", entry.label))
        ]
        self.entries = fill_first(setup) if setup.order == "fill_first" else setup.entries
        self.owned = Counter(each.building.id for each in self.instances if each.container)
        self.built, self.purchases, self.reached = self.owned.copy(), [], {}
        self.dry, self.done = set(), set()
        self.player = player or (setup.player and Follower(setup.player.plan))
        self.residents = self.luck.whole(setup.residents, "residents")
        self.tech = {}
        self.events = list(self._named_events())
        self._fill_at_start()
        for self.tick in range(1, setup.ticks + 1):
            self.dice = derive(self.luck.stream, self.tick)
            self._play_tick()

    def _amounts(self, building, operation):
        amounts = self.setup.catalogue.buildings[building].amounts(operation)
        return {key: millionths(amount) for key, amount in amounts.items()}

    def _named_events(self):
        seen = Counter()
        for event in self.setup.events:
            times = [each and (each.min, each.max) for each in (event.tick, event.every)]
            targets = [event.add, event.tech, event.pause, event.resume, event.damage]
            kinds = ("at_least", "below", "built", "short")
            asked = sorted(f"{kind} {name}" for kind in kinds for name in getattr(event, kind))
            identity = ascii(
                [
                    *times,
                    *map(sorted, targets),
                    event.residents is not None,
                    *asked,
                    *filter(None, [event.buy]),
                ]
            )
            seen[identity] += 1
            yield f"{identity} #{seen[identity]}", event

    def _fill_at_start(self):
        self.level, self.capacity, self.full = Counter(), Counter(), set()
        for key, limits in self.setup.capacity.items():
            self.capacity[key] = self.luck.amount(limits, "capacity", key)
        for instance in self.instances:
            if instance.container:
                self.capacity.update(self._keeps(instance.container))
        for key, limits in self.setup.start.items():
            self.books["start"][key] = self.luck.amount(limits, "start", key)
            self._pour(key, self.books["start"][key])
        self.books["cut"].update(self.books["wasted"])

    def _keeps(self, building):
        keeps = self.amounts(building.id, "keep")
        return {key: keep for key, keep in keeps.items() if key in self.setup.pools}

    def _pour(self, key, amount):
        self.level[key] += amount
        if key in self.setup.pools and self.level[key] >= self.capacity[key]:
            self.books["wasted"][key] += self.level[key] - self.capacity[key]
            self.level[key] = self.capacity[key]
            self.full.add(key)

    def _lacking(self, needs):
        short = (key for key, amount in needs.items() if self.level[key] < amount)
        return [key for key in short if key not in self.setup.supplied or needs[key] == math.inf]

    def _take(self, amounts):
        for key, amount in amounts.items():
            self.books["consumed"][key] += amount
            self.level[key] -= min(amount, self.level[key])

    def _present(self):
        return [instance for instance in self.instances if instance.exists(self.tick)]

    def _play_tick(self):
        for name, event in self.events:
            if self._happens(name, event):
                self._apply(name, event, self._present())
        for instance in self._present():
            instance.spent, instance.missing = Counter(), []
            self._live(instance)
        if self.player:
            every = self.luck.whole(self.setup.player.every, "player", "every")
            if (self.tick - 1) % every == 0:
                self.player.move(self)
        present = self._present()
        self._staff(present)
        self._move_reserves()

        for key, share in self.setup.decay.items():
            spoiled = math.floor(self.level[key] * as_written(share))
            self.level[key] -= spoiled
            self.books["wasted"][key] += spoiled
        self.boosts = Counter()
        for instance in present:
            if instance.state == "Operational":
                self.boosts.update(self.amounts(instance.building.id, "boost"))
        self.full = {key for key in self.setup.pools if self.level[key] == self.capacity[key]}
        self.dry = set()
        run_order = sorted(self.instances, key=lambda each: self.entries.index(each.entry))
        if self.setup.order == "shuffled":
            run_order.sort(key=lambda instance: derive(self.dice, instance.label))
        for instance in run_order:
            if instance.state == "Operational":
                self._take_turn(instance)
        self._record(present)
        for name, goal in self.setup.goals.items():
            if self._holds(goal):
                self.reached.setdefault(name, self.tick)

    def _holds(self, asker):
        return (
            all(self.level[key] >= millionths(each) for key, each in asker.at_least.items())
            and all(self.level[key] < millionths(each) for key, each in asker.below.items())
            and all(self.built[name] >= count for name, count in asker.built.items())
            and self.dry.issuperset(asker.short)
        )

    def price(self, name):
        growth = as_written(self.setup.catalogue.buildings[name].cost_growth) ** self.owned[name]
        costs = self.amounts(name, "cost")
        prices = {key: math.floor(cost * growth + HALF) for key, cost in costs.items()}
        return {key: each if each <= 10**18 else math.inf for key, each in prices.items()}

    def is_unlocked(self, name):
        return all(self.built[each] for each in self.setup.catalogue.buildings[name].requires)

    def is_at_limit(self, name):
        limit = self.setup.catalogue.buildings[name].limit
        return limit is not None and self.owned[name] >= limit

    def buy(self, name):
        """Whether the purchase is made."""
        setup = self.setup
        if self.is_at_limit(name) or not self.is_unlocked(name) or self._lacking(self.price(name)):
            return False
        if any(each.upgrade_target == name for each in setup.catalogue.buildings.values()):
            lower = (each for each in self._present() if each.building.upgrade_target == name)
            free = [each for each in lower if each.state in STANDING and each.paid != self.tick]
            if not free:
                return False
            instance, level, state = free[0], free[0].level + 1, "Upgrading"
        else:
            entry = next(entry for entry in setup.entries if entry.levels[0] == name)
            copies = sum(each.entry is entry for each in self.instances)
            instance, level, state = (
                Instance(entry, copies, setup, self.luck),
                0,
                "UnderConstruction",
            )
            instance.due, instance.container = [None], None
            self.instances.append(instance)
            self.instances.sort(key=lambda each: setup.entries.index(each.entry))
        instance.bought.add(level)
        self.purchases.append((self.tick, name))
        self._pay(instance, level, state)
        return True

    def _happens(self, name, event):
        every = self.luck.whole(event.every, "every", name)
        every = every or (None if event.tick else 1)
        first = self.luck.whole(event.tick, "tick", name) or every
        due = self.tick in range(first, self.tick + 1, every) if every else self.tick == first
        stream = derive(self.luck.stream, label_key("event", name)) if due else 0
        if not (due and uniform(derive(stream, self.tick)) < event.probability):
            return False
        if name in self.done or not self._holds(event):
            return False
        if event.buy and (self.owned[event.buy] > self.built[event.buy] or not self.buy(event.buy)):
            return False
        if event.once:
            self.done.add(name)
        return True

    def _apply(self, name, event, present):
        for key, limits in event.add.items():
            change = self.luck.amount(limits, "add", name, key)
            if change < 0:
                self._take({key: min(-change, self.level[key])})
            else:
                self.books["produced"][key] += change
                self._pour(key, change)
        for building in self.setup.catalogue.buildings.values():
            for group in (building.category, building.id):
                if group in event.tech:
                    factor = self.luck.factor(event.tech[group], "tech", name, group)
                    self.tech[building.id] = factor
        if event.residents is not None:
            self.residents = self.luck.whole(event.residents, "residents", name)
        for instance in present:
            if instance.building.id in event.pause:
                instance.paused = True
            if instance.building.id in event.resume:
                instance.paused = False
            if instance.building.id in event.damage and instance.state in (*STANDING, "Damaged"):
                instance.state, instance.until = "Damaged", self.tick + instance.repair_ticks

    def _live(self, instance):
        self._finish(instance)
        if instance.state == "Waiting":
            self._order(instance, 0, "UnderConstruction")
        elif instance.state in STANDING and instance.level + 1 < len(instance.due):
            self._order(instance, instance.level + 1, "Upgrading")
        unlucky = own_draw(self.dice, instance.label) // 2 < instance.risk * 2**31
        if instance.state in STANDING and unlucky:
            instance.state, instance.until = "Damaged", self.tick + instance.repair_ticks

    def _finish(self, instance):
        if instance.until == self.tick:
            if instance.state != "Damaged":
                instance.ready[instance.level] = self.tick
                self.built[instance.building.id] += 1
            instance.state, instance.until = "Operational", None

    def _order(self, instance, level, state):
        if instance.due[level] > self.tick or instance.paid == self.tick:
            return
        target = instance.levels[level]
        if lacking := self._lacking(self.price(target.id)):
            instance.missing += lacking
            self.books["wait_ticks"].update(f"{target.id}.{key}" for key in lacking)
        elif self.is_unlocked(target.id):
            self._pay(instance, level, state)

    def _pay(self, instance, level, state):
        target, instance.paid = instance.levels[level], self.tick
        self._take(self.price(target.id))
        self.owned[target.id] += 1
        ticks = math.ceil(as_written(target.build_time) / as_written(self.setup.time_per_tick))
        instance.level, instance.state, instance.until = level, state, self.tick + ticks
        for line in instance.lines:
            self.books["wasted"].update(line.held)
        instance.lines = lines_of(instance.entry, target, self.setup.time_per_tick)
        self._finish(instance)

    def _staff(self, present):
        free = math.inf if self.residents is None else self.residents
        for instance in present:
            if instance.state in STANDING:
                works = not instance.paused and instance.building.operators <= free
                free -= works * instance.building.operators
                instance.state = "Operational" if works else "Paused"

    def _move_reserves(self):
        for instance in self.instances:
            stays = instance.state == "Operational" and instance.container is instance.building
            if instance.container and not stays:
                for key, keep in self._keeps(instance.container).items():
                    share = self.level[key] * keep // self.capacity[key] if keep else 0
                    instance.parked[key] += share
                    self.level[key] -= share
                    self.capacity[key] -= keep
                instance.container = None
        for instance in self.instances:
            if instance.state == "Operational" and not instance.container:
                instance.container = instance.building
                self.capacity.update(self._keeps(instance.building))
                while instance.parked:
                    self._pour(*instance.parked.popitem())

    def _take_turn(self, instance):
        upkeep = self.amounts(instance.building.id, "upkeep")
        if lacking := self._lacking(upkeep):
            self._starve(instance, lacking, len(instance.lines))
            return
        self._take(upkeep)
        for line in instance.lines:
            self._run_line(instance, line)

    def _run_line(self, instance, line):
        if not line.recipes:
            instance.spent["ok"] += 1
            return
        time = Fraction(1)
        while time:
            if not self._deliver(line):
                instance.spent["idle"] += time
                return
            if not line.recipe:
                lacking = [
                    {*self._lacking(r.checks), *self._lacking(r.inputs)} for r in line.recipes
                ]
                if all(lacking):
                    self._starve(instance, set().union(*lacking), time)
                    return
                line.start(line.recipes[lacking.index(set())])
                self._take(line.recipe.inputs)
            cycle = instance.entry.environment
            worked = line.work(time, as_written(cycle[(self.tick - 1) % len(cycle)]))
            instance.spent["ok"] += worked
            time -= worked
            if line.done == line.recipe.work:
                self._end_cycle(instance, line)

    def _starve(self, instance, lacking, time):
        name = instance.building.id
        instance.spent["penurie"] += time
        instance.missing += lacking
        self.dry.update(lacking)
        self.books["shortage_rate"].update({f"{name}.{key}": time for key in lacking})
        self.books.first_penurie.setdefault(name, self.tick)

    def _end_cycle(self, instance, line):
        recipe, line.recipe = line.recipe, None
        recipe.cycles += 1
        instance.spent["cycles"] += 1
        efficiency = self._efficiency(instance) * line.exposure / recipe.work
        made = list(recipe.sure.items())
        for key, nth, amount, probability in recipe.chances:
            purpose = (
                instance.entry.label,
                instance.copy,
                instance.building.id,
                recipe.name,
                key,
                nth,
            )
            stream = derive(self.luck.stream, label_key("output", *purpose))
            if uniform(derive(stream, recipe.cycles)) < probability:
                made.append((key, amount))
        for key, amount in made:
            boost = 1 + Fraction(self.boosts[key], MILLION)
            output = math.floor(amount * efficiency * boost + HALF)
            self.books["produced"][key] += output
            if instance.entry.idle_when_full:
                line.held[key] += output
            else:
                self._pour(key, output)
        self._deliver(line)

    def _deliver(self, line):
        """Whether the line holds nothing afterwards."""
        for key, held in line.held.items():
            room = self.capacity[key] - self.level[key] if key in self.setup.pools else held
            self._pour(key, min(held, room))
            line.held[key] -= min(held, room)
        return not any(line.held.values())

    def _efficiency(self, instance):
        building = instance.building
        labour = instance.skill if building.operators else 1
        scattered = own_draw(self.dice, instance.label) * 0x9E3779B9 + 2**31
        spread = 1 + instance.spread * Fraction(scattered % 2**32 - 2**31, 2**31)
        return instance.base * labour * self.tech.get(building.id, 1) * spread

    def _record(self, present):
        books = self.books
        for instance in present:
            name, state, spent = instance.building.id, instance.state, instance.spent
            status = next((each for each in ("penurie", "ok", "idle") if spent[each]), "")
            shares = {each: Fraction(spent[each], len(instance.lines)) for each in TURNS}
            for each, share in shares.items() if status else [(state, 1)]:
                books[each][name] += share
            for each in ("ok", "penurie", "cycles"):
                books[f"all_{each}"][name] += spent[each]
            place = self.tick, instance.entry.label, name, instance.copy + 1
            books.turns.append(
                (
                    *place,
                    state,
                    status,
                    set(instance.missing),
                    shares["ok"],
                    shares["penurie"],
                    spent["cycles"],
                )
            )
        books["dry"].update(self.dry)
        for key in self.setup.pools:
            books["capacity"][key] += self.capacity[key]
            if self.capacity[key]:
                books["with_capacity"][key] += 1
                books["saturated"][key] += key in self.full
                books["fill"][key] += self.level[key] / self.capacity[key]
        books.levels.append(self.level.copy())

    def parked(self, key):
        held = sum(line.held[key] for instance in self.instances for line in instance.lines)
        return held + sum(instance.parked[key] for instance in self.instances)

    def orders(self):
        """Entry, building and ready tick (None if it never was) of each order that fell due."""
        return [
            (instance.entry.label, instance.levels[level].id, instance.ready.get(level))
            for instance in self.instances
            for level in self._levels_due(instance)
        ]

    def _levels_due(self, instance):
        ticks = self.setup.ticks
        return [level for level, due in enumerate(instance.due) if due is not None and due <= ticks]

    def ratios(self):
        """Each metric's numerator and denominator in this run."""
        found = {}
        for name in self.setup.catalogue.buildings:
            found |= {f"{column}.{name}": pair for column, pair in self._of_building(name).items()}
        for key in self.setup.catalogue.keys:
            found |= {f"{column}.{key}": pair for column, pair in self._of_key(key).items()}
        for name, building in self.setup.catalogue.buildings.items():
            turns = found[f"penurie_rate.{name}"][1]
            needed = {
                each.key
                for each in building.effects
                if each.operation in ("check", "sup", "upkeep")
            }
            for column, keys, denominator in (
                ("shortage_rate", needed, turns),
                ("wait_ticks", building.amounts("cost"), 1),
            ):
                for pair in (f"{name}.{key}" for key in keys):
                    found[f"{column}.{pair}"] = self.books[column][pair], denominator
        for entry in self.setup.entries:
            for name in entry.paid_levels:
                ready = [tick for *order, tick in self.orders() if order == [entry.label, name]]
                found[f"order_built_rate.{entry.label}.{name}"] = sum(map(bool, ready)), len(ready)
        for name in self.setup.goals:
            found[f"reached_rate.{name}"] = name in self.reached, 1
            found[f"reached_tick.{name}"] = self.reached.get(name, 0), name in self.reached
        for name in self.setup.catalogue.buildings if self.setup.has_purchases else ():
            found[f"bought.{name}"] = sum(each == name for _, each in self.purchases), 1
        return found

    def _of_building(self, name):
        spent = {column: self.books[state][name] for column, state in SHARES.items()}
        ok, penurie = self.books["all_ok"][name], self.books["all_penurie"][name]
        ordered = [
            instance.ready.get(level)
            for instance in self.instances
            for level in instance.bought.union(self._levels_due(instance))
            if instance.levels[level].id == name
        ]
        ready = [tick for tick in ordered if tick]
        return {
            "penurie_rate": (penurie, ok + penurie),
            "ok_turns": (ok, 1),
            "penurie_turns": (penurie, 1),
            "first_penurie": (self.books.first_penurie.get(name, 0), penurie > 0),
            **{column: (ticks, sum(spent.values())) for column, ticks in spent.items()},
            "built_rate": (len(ready), len(ordered)),
            "ready_tick": (sum(ready), len(ready)),
            "cycles": (self.books["all_cycles"][name], 1),
        }

    def _of_key(self, key):
        books, ticks = self.books, self.setup.ticks
        produced, wasted = books["produced"][key], books["wasted"][key]
        return {
            "saturation_rate": (books["saturated"][key], ticks),
            "produced": (produced / MILLION, 1),
            "consumed": (books["consumed"][key] / MILLION, 1),
            "wasted": (wasted / MILLION, 1),
            "parked": (self.parked(key) / MILLION, 1),
            "final": (self.level[key] / MILLION, 1),
            "fill": (books["fill"][key], books["with_capacity"][key]),
            "dry_rate": (books["dry"][key], ticks),
            "waste_rate": (min(wasted - books["cut"][key], produced), produced),
            "capacity": (books["capacity"][key] / MILLION, ticks * (key in self.setup.pools)),
            "made_per_tick": (produced / MILLION / ticks, 1),
            "used_per_tick": (books["consumed"][key] / MILLION / ticks, 1),
        }
