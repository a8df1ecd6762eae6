"""A scenario with whole counts that delivers a wanted output, and is played to prove it.

Upkeep is made for the whole copies, and what spoils is made up for. The start also holds the seed
of each loop, and a reserve against chance outputs.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import networkx as nx

from balance import limits
from balance.economy.names import in_words
from balance.economy.planning.planner import ProductionPlanner
from balance.economy.planning.plans import ProductionPlan, Request, read_wanted, total
from balance.economy.planning.ways import Way, Ways
from balance.economy.rules import Rules
from balance.economy.rules.recipes import Amounts
from balance.economy.scenario import read_scenario
from balance.economy.setup import resolve
from balance.economy.spec import MILLION
from balance.economy.trials import play_trials, trial_runs
from balance.errors import DataError
from balance.formatting import listing, rounded
from balance.montecarlo.estimate import Estimate

# The share of the wanted output that a run must net, and the one that its targets ask for.
_DELIVERED = 0.99
_PROMISED = 0.98
# The share of its use that a key may lack because it spoils.
_SPOILT = 0.002
# A run holds so many of its longest cycle, so that those cut off by its end do not count.
_CYCLES = 200
# Instance-ticks in a run: about a second.
_MOST_WORK = 50_000_000
# A stock covers so many standard deviations of what comes by chance in a run.
_DEVIATIONS = 3
_ATTEMPTS = 20


def sized_for(rules: Rules, wanted: Amounts, request: Request) -> dict[str, Any]:
    """The settings of a colony that nets `wanted` per tick.

    Each entry runs at the speed that gives it its exact share, so none takes what is meant for
    another. The colony starts with the stock that keeps it going until its first cycles end.
    """
    wanted = read_wanted(rules, wanted)
    if not wanted:
        raise DataError("nothing is wanted", fix='Give the net amounts per tick, as {"ore": 10}.')
    planner = ProductionPlanner(rules, request, filter(_can_be_chosen, Ways.as_listed(rules).all))
    # Upkeep is paid by whole copies. That must not change which recipes are best.
    chosen = planner.plan(wanted)
    planner = ProductionPlanner(rules, request, chosen.wholes)
    site = replace(chosen.site, whole_upkeep=True)
    for attempt in range(_ATTEMPTS):
        plan = planner.plan(wanted, site)
        settings = _settings(rules, plan)
        setup = resolve(rules.setup.catalogue, read_scenario(settings)[0])
        (played,) = play_trials([setup], trial_runs(setup), seed=0)
        netted = {key: _most_netted(played, key) / setup.ticks for key in wanted}
        missing = max(1 - netted[key] / wanted[key] for key in wanted)
        # The stock at the start can hide for a whole run that something upstream runs short.
        dry = {
            key: 1 - played.mean(f"used_per_tick.{key}") / used
            for key, used in plan.sums.used.items()
            if played.mean(f"dry_rate.{key}") > 0
        }
        spoilt = {
            key: share for key, share in dry.items() if setup.decay.get(key) and share > _SPOILT
        }
        if missing <= 1 - _DELIVERED and not spoilt:
            return settings
        if not dry:
            break
        # The steps grow, since a fuller store spoils more.
        short, step = spoilt or dict.fromkeys(dry, missing), 2 ** (1 + attempt / 2)
        more = {key: plan.sums.used[key] * min(share * step, 1) for key, share in short.items()}
        site = replace(plan.site, losses=total([(site.losses, 1), (more, 1)]))
    start = f"the colony for {in_words(wanted)} per tick nets {in_words(netted) or 'nothing'}"
    if dry:
        fix = "Name other buildings in `using` or `without`."
        raise DataError(f"{start} when played, for lack of {listing(dry)}", fix=fix)
    cause = f"{start} in {setup.ticks:,} ticks: its cycles are too slow for a run"
    raise DataError(cause, fix="Want more, or raise time_per_tick.")


def _can_be_chosen(way: Way) -> bool:
    """An entry cannot name the unnamed recipe, which therefore runs only if it comes first."""
    return bool(way.recipe) or way.mode == way.unit.modes[0]


def _most_netted(played: Estimate, key: str) -> float:
    """In a run. Bad luck in so few runs is no fault of the plan."""
    return played.summary.loc[f"produced.{key}", "high"] - played.mean(f"consumed.{key}")


def _settings(rules: Rules, plan: ProductionPlan) -> dict[str, Any]:
    setup = rules.setup
    speeds = {way: _speed(plan, way, setup.time_per_tick) for way in plan.wholes}
    cycles = {way: _cycle_ticks(way, speed) for way, speed in speeds.items()}
    affordable = min(_MOST_WORK // sum(plan.wholes.values()), limits.TICKS)
    needs = total(
        (way.unit.blueprint.needs(recipe), copies)
        for way, copies in plan.wholes.items()
        for recipe in way.mode or [None]
    )
    # A run ends with cycles under way. What they hold of a wanted key is missing from its net.
    held = total([(needs, 1), *((flow.made, cycles[way]) for way, flow in plan.flows.items())])
    delays = [*cycles.values(), *(held[key] / rate for key, rate in plan.wanted.items())]
    ticks = max(setup.ticks, min(_round_up(_CYCLES * max(delays)), affordable))
    stock = _stock(plan, needs, cycles, ticks)
    stored = {key for way in plan.wholes for key in way.unit.blueprint.stores}
    pools = [
        key
        for key in setup.catalogue.keys
        if (key in stored or key not in setup.catalogue.stocks)
        and (key in stock or key in plan.sums.made)
        and key not in plan.inputs
    ]
    room = total([(stock, 3), (plan.sums.made, 2), (plan.wanted, ticks)])
    settings = {
        "ticks": ticks,
        "time_per_tick": setup.time_per_tick,
        "order": "listed",
        "supplied": list(plan.inputs),
        "start": {key: min(_round_up(amount), limits.AMOUNT) for key, amount in stock.items()},
        "capacity": {key: min(_round_up(room[key]), limits.AMOUNT) for key in pools},
        "decay": dict(setup.decay),
        "build": [_build(way, plan.wholes[way], speeds[way]) for way in _suppliers_first(plan)],
        "targets": {
            f"made_per_tick.{key}": {"min": rounded(_PROMISED * plan.sums.made[key], 4)}
            for key in plan.wanted
        },
    }
    return {name: setting for name, setting in settings.items() if setting != {}}


def _speed(plan: ProductionPlan, way: Way, time_per_tick: float) -> float:
    """Its share, up to the next that the engine tells apart."""
    if not way.gives:
        return way.speed
    steps = MILLION * time_per_tick
    share = way.speed * plan.counts.get(way, 0.0) / plan.wholes[way]
    return min(rounded(math.ceil(round(share * steps, 4)) / steps, 12), way.speed)


def _cycle_ticks(way: Way, speed: float) -> float:
    longest = max(map(way.unit.cycle_ticks, way.mode), default=1.0)
    return longest * way.speed / speed if speed else 1.0


def _stock(
    plan: ProductionPlan, needs: Amounts, cycles: Mapping[Way, float], ticks: int
) -> dict[str, float]:
    """A cycle's needs for every copy, and what is used while the makers' cycles run."""
    terms: list[tuple[Amounts, float]] = [(needs, 1)]
    for way, flow in plan.flows.items():
        terms.append((flow.made, cycles[way] + 1))
        for recipe in way.mode:
            draws = plan.counts.get(way, 0.0) * way.unit.cycles_per_tick(recipe) * ticks
            for key, amount, chance in recipe.draws:
                terms.append(
                    ({key: amount}, _DEVIATIONS * math.sqrt(draws * chance * (1 - chance)))
                )
    return {
        key: each for key, each in total(terms).items() if key in needs and key not in plan.inputs
    }


def _suppliers_first(plan: ProductionPlan) -> list[Way]:
    ways = Ways(plan.wholes)
    loops = nx.condensation(ways.graph)
    rank = {loop: position for position, loop in enumerate(nx.topological_sort(loops))}
    return sorted(ways.all, key=lambda way: rank[loops.graph["mapping"][way]])


def _build(way: Way, copies: int, speed: float) -> dict[str, Any]:
    build: dict[str, Any] = {"id": way.building, "count": copies}
    if speed != 1:
        build["speed"] = speed
    if way.recipe:
        build["recipes"] = [way.recipe]
    return build


def _round_up(amount: float) -> int:
    """To a whole number of two figures."""
    step = 10 ** max(math.floor(math.log10(amount)) - 1, 0)
    return int(math.ceil(round(amount / step, 9)) * step) or 1
