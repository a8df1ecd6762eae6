"""Buildings and upgrades that cannot be had, or are not worth having."""

import math
from collections.abc import Container, Iterable

from balance.economy.analysis.plan import Plan, difference, in_words
from balance.economy.analysis.startable import never_starting
from balance.economy.analysis.upgrades import BUILDING_TIME, appraise
from balance.economy.spec import Building, Operation
from balance.findings import Finding, Severity
from balance.formatting import counted, listing, number

# Keeps the search linear when thousands of buildings make one key.
_RIVALS = 200
_ADVANTAGES: tuple[tuple[Operation, int, str], ...] = (
    ("add", 1, "makes {} more"),
    ("keep", 1, "stores {} more"),
    ("sup", -1, "uses {} less"),
    ("check", -1, "needs {} less"),
    ("cost", -1, "costs {} less"),
)


def never_affordable(plan: Plan) -> Iterable[Finding]:
    """Orders and upgrades that cost more than the colony could hold or gather at best."""
    stuck = never_starting(plan, plan.setup.buildings)
    chain = plan.setup.catalogue.chain
    upgrades = dict.fromkeys(level for e in plan.entries for level in chain(e.levels[0])[1:])
    orders = dict.fromkeys(entry.levels[0] for entry in plan.entries if entry.at is not None)
    for name in upgrades | orders:
        costs = plan.types[name].amounts("cost")
        reasons = [why for key in costs if (why := _out_of_reach(plan, name, key, stuck))]
        if reasons:
            kind = "upgrade" if name in upgrades else "order"
            what = "The upgrade to" if name in upgrades else "The order for"
            message = (
                f"{what} {plan.title(name)} can never be paid: it costs {'; and '.join(reasons)}. "
                "Lower the cost, or raise that limit."
            )
            file = plan.types[name].file
            yield Finding("warning", f"{kind}-never-affordable", name, message, file)


def _out_of_reach(plan: Plan, building: str, key: str, stuck: Container[str]) -> str:
    cost, setup = plan.amount(building, "cost", key), plan.setup
    modelled = key in setup.start or key in setup.pools or plan.standing("add", key)
    if key in setup.supplied or not (modelled or plan.is_paid(building)):
        return ""
    if cost > (room := plan.most_capacity(key)):
        return f"{number(cost)} {key}, and all the storage holds {number(room)}"
    if cost > (most := plan.most_gathered(key, without=stuck)):
        return f"{number(cost)} {key}, and a whole run yields {number(most)} at best"
    return ""


def upgrades_that_never_pay(plan: Plan) -> Iterable[Finding]:
    """Upgrades that never win back their cost, or not within a run."""
    for step in appraise(plan):
        start = f"The upgrade from {plan.title(step.building)} to {plan.title(step.target)}"
        gain = in_words(step.net_gain, signed=True)
        change = f"its net output changes by {gain} a tick" if gain else "it makes no more"
        valued = step.basis == BUILDING_TIME
        basis = ", with each key valued at the building time that it takes to make" * valued
        mend = "Raise its output, or lower its upkeep or cost."
        file = plan.types[step.target].file
        if step.payback == math.inf:
            message = f"{start} never pays back{basis}: {change}. {mend}"
            yield Finding("warning", "upgrade-never-pays", step.target, message, file)
        elif step.time + step.payback > plan.setup.ticks:
            message = (
                f"{start} cannot pay back in a run of {counted(plan.setup.ticks, 'tick')}. It "
                f"takes {counted(step.time, 'tick')} to build and "
                f"{math.ceil(step.payback):,} more to pay back{basis}. {mend}"
            )
            yield Finding("info", "upgrade-pays-late", step.target, message, file)


def dominated_buildings(plan: Plan) -> Iterable[Finding]:
    """Buildings that another matches in every respect and beats in one.

    Levels of an upgrade chain are no free choice: a building that leads to an upgrade is never
    dominated, and one that is reached by an upgrade is not compared.
    """
    targets = {building.upgrade_target for building in plan.types.values()}
    rivals: dict[tuple[Operation, str], list[Building]] = {}
    for building in plan.types.values():
        products = [
            (e.operation, e.key) for e in building.effects if e.operation in ("add", "keep")
        ]
        if building.upgrade_target or building.id in targets or not products:
            continue
        if (product := products[0]) not in rivals:
            makers = [name for name in plan.in_data(*product) if name not in targets]
            makers.sort(key=lambda name: -plan.amount(name, *product))
            rivals[product] = [plan.types[name] for name in makers[:_RIVALS]]
        for rival in rivals[product]:
            if advantages := _advantages(plan, rival, building):
                message = (
                    f"{plan.title(building.id)} is never the better choice: "
                    f"{plan.title(rival.id)} {listing(advantages)}, and is worse in nothing. "
                    "Give it an edge, such as more output or a lower cost."
                )
                yield Finding("warning", "dominated-building", building.id, message, building.file)
                break


def _advantages(plan: Plan, rival: Building, building: Building) -> list[str]:
    """How the rival is better; nothing if it is worse in any way."""
    if rival.build_time > building.build_time:
        return []
    if rival.requires_operator and not building.requires_operator:
        return []
    found = []
    for operation, sign, phrase in _ADVANTAGES:
        changes = difference(rival.amounts(operation), building.amounts(operation))
        gains = {key: sign * change for key, change in changes.items()}
        if any(gain < 0 for gain in gains.values()):
            return []
        found += [phrase.format(in_words(gains))] if gains else []
    if rival.build_time < building.build_time:
        found.append("is built sooner")
    if building.requires_operator and not rival.requires_operator:
        found.append("needs no operator")
    return found if _as_dependable(plan, rival, building) else []


def _as_dependable(plan: Plan, rival: Building, building: Building) -> bool:
    """Whether the scenario does not hold the rival back, as the night does a solar panel."""
    ours = plan.entries_of(building.id)
    if not ours:
        return all(min(e.environment) * e.efficiency.min >= 1 for e in plan.entries_of(rival.id))
    return all(
        theirs.efficiency.middle >= entry.efficiency.middle
        and theirs.breakdown.middle <= entry.breakdown.middle
        and (
            theirs.environment == entry.environment
            or min(theirs.environment) >= max(entry.environment)
        )
        for theirs in plan.entries_of(rival.id)
        for entry in ours
    )


def long_build_times(plan: Plan) -> Iterable[Finding]:
    """Build times above a quarter of the run, which hint at a unit other than ticks."""
    slow = [name for name in plan.types if 4 * plan.build_ticks(name) > plan.setup.ticks]
    if slow:
        times = (f"{plan.title(name)} takes {plan.build_ticks(name):,} ticks" for name in slow)
        message = (
            f"Building takes over a quarter of the run of {plan.setup.ticks:,} ticks: "
            f"{listing(times, 4)}. If build times are in another unit, such as seconds, set "
            "time_per_tick in the scenario."
        )
        severity: Severity = "warning" if any(map(plan.is_paid, slow)) else "info"
        file = plan.types[slow[0]].file
        yield Finding(severity, "long-build-time", listing(slow, 3), message, file)


def orders_after_the_end(plan: Plan) -> Iterable[Finding]:
    """Orders and upgrades that never fall due, and so show in no measure."""
    ticks = plan.setup.ticks
    late = [
        name
        for name in plan.setup.buildings
        if any(due.min > ticks for _, due in plan.orders_of(name))
    ]
    if late:
        message = (
            f"The run ends in tick {ticks:,}, before the order for {plan.titles(late)} falls due. "
            "Lower its `at` or `upgrade_at`, or raise `ticks`."
        )
        yield Finding("info", "order-after-the-end", listing(late, 3), message, plan.setup.file)
