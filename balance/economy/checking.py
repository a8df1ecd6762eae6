"""What is wrong with a scenario for these buildings: unknown names, and names used twice."""

from collections import Counter
from collections.abc import Iterable

from balance.economy.scenario import Build, Conditions, Scenario, event_names
from balance.economy.spec import PRODUCE, Catalogue
from balance.errors import Faults, suggest


def check_scenario(catalogue: Catalogue, scenario: Scenario, file: str) -> None:
    """Raise a `DataError` with every fault."""
    buildings, keys = catalogue.buildings.keys(), set(catalogue.keys)
    groups = {building.category for building in catalogue.buildings.values()} - {""} | buildings

    with Faults(file) as faults:

        def require(names: Iterable[str], known: Iterable[str], what: str, place: str) -> None:
            for name in names:
                if name not in known:
                    cause = f"the data has no {what} {name!r}"
                    faults.add(cause, place=place, fix=suggest(name, known))

        def require_conditions(asker: Conditions, place: str) -> None:
            require((*asker.at_least, *asker.below, *asker.short), keys, "resource", place)
            require(asker.built, buildings, "building", place)

        require(scenario.start, keys, "resource", "start")
        require(scenario.capacity, keys, "resource", "capacity")
        require(scenario.decay, keys, "resource", "decay")
        require(scenario.supplied or (), keys, "resource", "supplied")
        for position, build in enumerate(scenario.build or (), 1):
            require([build.id], buildings, "building", f"build {position}")
            if build.id in buildings:
                _check_build(catalogue, build, f"build {position}", faults)
        for position, event in enumerate(scenario.event, 1):
            place = f"event {position}"
            require(event.add, keys, "resource", place)
            require(event.tech, groups, "category or building", place)
            require((*event.pause, *event.resume, *event.damage), buildings, "building", place)
            require(filter(None, [event.buy]), buildings, "building", place)
            require_conditions(event, place)
        for position, goal in enumerate(scenario.goal, 1):
            require_conditions(goal, f"goal {position}")
        if player := scenario.player:
            require(dict.fromkeys(player.plan or ()), buildings, "building", "player, plan")
            require(player.may_buy or (), buildings, "building", "player, may_buy")
        _check_ids(catalogue, scenario, faults)


def _check_build(catalogue: Catalogue, build: Build, place: str, faults: Faults) -> None:
    chain = catalogue.chain(build.id)
    if len(build.upgrade_at) >= len(chain):
        cause = f"lists {len(build.upgrade_at)} upgrades, but {build.id} has {len(chain) - 1}"
        faults.add(cause, place=f"{place}, upgrade_at")
    known = [name for level in chain for name in catalogue.buildings[level].recipes if name]
    for name in build.recipes:
        if name not in known:
            fix = suggest(name, known) if known else "Its data names no recipe: leave this out."
            faults.add(f"{build.id} has no recipe {name!r}", place=f"{place}, recipes", fix=fix)


def _check_ids(catalogue: Catalogue, scenario: Scenario, faults: Faults) -> None:
    """Ids begin the names of parameters, so each must lead to one number."""
    names, fix = event_names(scenario.event), "Give it another id."
    for kind, ids in (("event", names), ("goal", [goal.id for goal in scenario.goal])):
        for name in (name for name, count in Counter(ids).items() if count > 1):
            faults.add(f"two {kind}s have the id {name!r}", place=kind, fix=fix)
    taken = {(goal.id, *path) for goal in scenario.goal for path, _ in goal.numbers()}
    if scenario.player:
        taken.add(("player", "every"))
    for position, (name, event) in enumerate(zip(names, scenario.event, strict=True), 1):
        if event.id in catalogue.buildings:
            taken |= {
                (name, PRODUCE, key) for key in catalogue.buildings[name].amounts(PRODUCE, "")
            }
        for path in sorted(taken & {(name, *path) for path, _ in event.numbers()}):
            cause = f"{'.'.join(path)} would name two numbers"
            faults.add(cause, place=f"event {position}", fix=fix)
