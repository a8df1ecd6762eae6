"""The sentence for each measure, and for each cause."""

from balance.economy.diagnosis.causes import Cause, Waste, cause_of_waste, rival_for
from balance.economy.diagnosis.what_happened import Evidence, Want
from balance.economy.diagnosis.what_if import Abstaining, making
from balance.economy.names import Names, in_words, recipes_called, rough
from balance.economy.rules import bounds
from balance.economy.rules.triggers import SetResidents, Switch
from balance.economy.scenario import NEVER
from balance.formatting import counted, listing, number, percent

_STEPS_AT_EACH_END = 2
_OF_A_BUILDING = {
    "penurie_rate": "is short {value} of the time",
    "paused_rate": "stands paused for {value} of its time",
    "damaged_rate": "is broken for {value} of its time",
    "idle_rate": "waits for room for {value} of its time",
    "waiting_rate": "waits to be paid for in {value} of its time",
    "uptime": "works for {value} of its time",
    "bought": "is bought {value} times in a run",
    "cycles": "finishes {value} cycles",
    "built_rate": "is finished in {value} of its scheduled builds",
    "ready_tick": "is ready in tick {value}",
    "wait_ticks": "is kept waiting for {value} ticks in all",
    "shortage_rate": "lacks {key} {value} of the time",
}
_OF_A_KEY = {  # or of a goal
    "dry_rate": "some building lacks {key} in {value} of ticks",
    "waste_rate": "{value} of the {key} that is made is wasted",
    "wasted": "a run wastes {value} {key}",
    "saturation_rate": "the storage for {key} is full in {value} of ticks",
    "produced": "a run makes {value} {key}",
    "made_per_tick": "the colony makes {value} {key} a tick",
    "reached_rate": "the goal {key} is reached in {value} of runs",
    "reached_tick": "the goal {key} is reached in tick {value}",
    "final": "a run ends with {value} {key}",
}


def statement(names: Names, metric: str, value: str) -> str:
    """'Taverne is short 41 % of the time', given the metric's value in words."""
    # No column holds a dot; what follows it is looked up whole.
    column, _, subject = metric.partition(".")
    if column in _OF_A_KEY:
        return _OF_A_KEY[column].format(value=value, key=subject)
    building, key = names.split(subject)
    if not building or column not in _OF_A_BUILDING:
        return f"{metric} is {value}"
    return f"{names.title(building)} {_OF_A_BUILDING[column].format(value=value, key=key)}"


def abridged(steps: list[str], gap: str) -> list[str]:
    """The steps of a chain; of a long one only the ends, with `gap` between them."""
    if len(steps) <= 2 * _STEPS_AT_EACH_END + 1:
        return steps
    return [*steps[:_STEPS_AT_EACH_END], gap, *steps[-_STEPS_AT_EACH_END:]]


def explain_scarcity(evidence: Evidence, want: Want, cause: Cause) -> str:
    """Why a building does not find what it wants, for a cause that is a root."""
    building, key, need, room, _ = want
    rules, names = evidence.rules, evidence.names
    title, makers = names.title(building), names.titles(evidence.makers(key))
    start = number(min(rules.start(key), bounds.most_at_start(rules, key)))
    match cause:
        case Cause.NO_CONTAINER:
            return f"Nothing stores {key}, so there is never any to take."
        case Cause.STORAGE if need > room:
            return (
                f"The storage for {key} holds {number(room)}, and {title} needs {number(need)} "
                "at once."
            )
        case Cause.STORAGE:
            return _too_little_storage(evidence, key)
        case Cause.DECAY:
            return (
                f"{percent(evidence.setup.decay[key])} of the {key} in store spoils in each tick, "
                f"and a run wastes {evidence.text('wasted', key)} of it."
            )
        case Cause.RUN_ORDER:
            return f"There is enough {key}, but it is asked for before {makers} has made it."
        case Cause.THRESHOLD:
            return (
                f"{title} works only with {number(need)} {key} or more; {key} starts at "
                f"{start} and ends at {evidence.text('final', key)}."
            )
        case Cause.STOCK_RAN_OUT:
            return (
                f"Nothing makes {key}, and the {start} at the start runs out: "
                f"the first shortage is in tick {evidence.text('first_penurie', building)}."
            )
        case Cause.NO_PRODUCER:
            return f"Nothing in the scenario makes {key}, and there is none at the start."
        case Cause.NOT_BOUGHT:
            for_sale = names.titles(rules.standing("makes", key))
            return f"Only {for_sale} could make {key}, and no run buys any."
        case Cause.LOW_START:
            return f"{key} starts at {start}, too little to last until {makers} gets going."
        case Cause.RIVAL:
            return _taken_by_a_rival(evidence, want)
        case Cause.LOOP:
            return f"{key} comes from a loop that needs its own output, and stalls without it."
    return _too_little_production(evidence, key)


def explain_stoppage(evidence: Evidence, building: str, cause: Cause, key: str) -> str:
    """Why a building stands still, or does not give `key`."""
    title = evidence.names.title(building)
    match cause:
        case Cause.UNSTAFFED:
            crew = evidence.rules.blueprints[building].operators
            lack = "has no operator" if crew == 1 else f"lacks its crew of {crew:,}"
            share = evidence.text("paused_rate", building)
            return f"{title} {lack} for {share} of its time. {too_few_residents(evidence)}"
        case Cause.PAUSED:
            return (
                f"An event pauses {title} for {evidence.text('paused_rate', building)} of its time."
            )
        case Cause.BREAKDOWN:
            return f"{title} is broken for {evidence.text('damaged_rate', building)} of its time."
        case Cause.NO_ROOM:
            share = evidence.text("idle_rate", building)
            return f"{title} waits for room for {share} of its time. {why_full(evidence, key)}"
        case Cause.OTHER_RECIPE:
            return _busy(evidence, building, key)
        case Cause.ABSENT:
            return f"{title} is not in the scenario."
        case Cause.NOT_BOUGHT if building in evidence.unbought:
            return f"{title} is for sale, but no run buys it."
        case Cause.NOT_BOUGHT:
            ready = evidence.value("ready_tick", building)
            when = f"in tick {evidence.text('ready_tick', building)}" if ready else "after the end"
            return f"{title} has to be bought, and is ready {when}."
    return _not_built(evidence, building)


def explain_price(evidence: Evidence, building: str, key: str) -> str:
    """What an order costs, against what the colony has to spare."""
    rules = evidence.rules
    spare = evidence.supply(key) - evidence.demand(key)
    income = f"about {rough(spare)} a tick" if spare > 0 else "nothing"
    start = min(rules.start(key), bounds.most_at_start(rules, key))
    wait = counted(round(evidence.wait(building)), "tick")
    rises = " at first" * (rules.blueprints[building].data.cost_growth != 1)
    return (
        f"{evidence.names.title(building)} costs {number(rules.blueprints[building].price[key])} "
        f"{key}{rises}, and a build waits about {wait} for "
        f"it: the colony starts with {number(start)} and has {income} to spare for all its builds."
    )


def explain_waste(evidence: Evidence, key: str) -> str:
    supply, demand = rough(evidence.supply(key)), rough(evidence.demand(key))
    makers = evidence.names.titles(evidence.makers(key)) or "events"
    users = evidence.rules.standing("takes", key)
    use = f"its users could take {demand}" if users else "no building uses any"
    flows = f"About {supply} a tick comes from {makers}, and {use}"
    match cause_of_waste(evidence, key):
        case Waste.NO_CONTAINER:
            return "Nothing stores it."
        case Waste.SPOILS:
            decay = percent(evidence.setup.decay[key])
            return f"{flows}. {decay} of what is in store spoils in each tick."
        case Waste.UNEVEN:
            return "It comes faster than it can be stored, and is missed at other times."
        case Waste.USERS_HELD_BACK:
            taken = rough(evidence.value("consumed", key) / evidence.setup.ticks)
            return (
                f"Its users are held back, and take {taken} of the {demand} a tick that they could."
            )
    return f"{flows}. More storage would only fill up."


def why_broken(evidence: Evidence, building: str) -> str:
    entries = [unit.entry for unit in evidence.rules.units_of(building)]
    risk = max(entry.breakdown.middle for entry in entries)
    causes = [f"it breaks down in {percent(risk)} of ticks"] * (risk > 0)
    if any(switch.kind == "damage" for _, switch in evidence.rules.actions(Switch, building)):
        causes.append("an event damages it")
    repair = max(entry.repair_ticks.middle for entry in entries)
    lasts = "never ends" if repair >= NEVER else f"takes {counted(round(repair), 'tick')}"
    return f"{listing([*causes, f'a repair {lasts}']).capitalize()}."


def too_few_residents(evidence: Evidence) -> str:
    rules = evidence.rules
    residents, given = counted(rules.fewest_residents or 0, "resident"), rules.setup.residents
    if rules.actions(SetResidents) or (given and not given.fixed):
        residents = f"as few as {residents}"
    posts = counted(evidence.posts, "post")
    return f"Posts are filled in listed order, and the colony has {posts} for {residents}."


def why_full(evidence: Evidence, key: str) -> str:
    """Why held output of this pool does not get away."""
    users = evidence.names.titles(evidence.rules.standing("takes", key))
    if not evidence.value("capacity", key):
        return f"Nothing stores the {key} that it makes."
    if not users:
        return f"The storage for {key} fills up, as no building uses any."
    taken = evidence.value("consumed", key) / evidence.setup.ticks
    flow = f"only about {rough(taken)} a tick" if taken else "none"
    return f"The storage for {key} fills up, as {flow} goes to {users}."


def _busy(evidence: Evidence, building: str, key: str) -> str:
    units = evidence.rules.units_of(building)
    unit = next(each for each in units if len(each.modes) > 1 and key in each.makes)
    wanted = making(unit, key)[0]
    earlier = [recipe.name or "unnamed" for recipe in unit.recipes[: unit.recipes.index(wanted)]]
    hindrance = (
        f"comes after {listing(earlier)}"
        if earlier
        else f"starts only with {in_words(wanted.needs)}"
    )
    return (
        f"{evidence.names.title(building)} spends its time on other recipes. It makes {key} with "
        f"its {recipes_called([wanted.name])}, which {hindrance}."
    )


def _not_built(evidence: Evidence, building: str) -> str:
    timing = (
        f"{evidence.names.title(building)} is due at tick "
        f"{number(max(evidence.due(building), 1))} and takes "
        f"{counted(evidence.rules.blueprints[building].build_ticks, 'tick')} to build"
    )
    if not evidence.value("built_rate", building):
        return f"{timing}, so it is not ready when the run ends in tick {evidence.setup.ticks:,}."
    return f"{timing}; it is ready in tick {evidence.text('ready_tick', building)}."


def _taken_by_a_rival(evidence: Evidence, want: Want) -> str:
    names, key = evidence.names, want.key
    rival = rival_for(evidence, want.building, key)
    taken, supply = evidence.taken(rival, key), evidence.supply(key)
    text = (
        f"{names.title(rival)} takes the {key} first: about {rough(taken)} a tick, where "
        f"{rough(supply)} is made."
    )
    metric = f"ready_tick.{want.building}" if want.is_price else want.metric
    if (without := evidence.reruns.outcome(Abstaining(rival), key)) and without.mean(metric) >= 0:
        text += f" Without that, {statement(names, metric, without.describe(metric))}."
    return text


def _too_little_storage(evidence: Evidence, key: str) -> str:
    held = f"The storage for {key} holds only {number(evidence.capacity(key))}"
    if idle := [name for name in evidence.makers(key) if evidence.blocking(name, key) == key]:
        return (
            f"{held}, so {evidence.names.titles(idle)} waits for room, and {key} is missed later."
        )
    if not evidence.value("waste_rate", key):
        return f"{held}, too little to last until more comes."
    lost = evidence.text("waste_rate", key)
    return f"{held}, so {lost} of what is made overflows, and is missed later."


def _too_little_production(evidence: Evidence, key: str) -> str:
    makers = evidence.names.titles(evidence.makers(key)) or "events"
    supply, demand = evidence.supply(key), evidence.demand(key)
    flows = (
        f"about {rough(supply)} a tick comes from {makers}, and its users could take "
        f"{rough(demand)}"
    )
    if supply >= demand:
        return f"There is too little spare {key} for the bad times: {flows}."
    return f"Too little {key} is made: {flows}."
