"""The sentence behind each link of a chain."""

from balance.economy.analysis.evidence import Evidence
from balance.economy.analysis.links import Cause
from balance.economy.analysis.plan import Plan
from balance.economy.scenario import exactly
from balance.formatting import counted, number


def explain_scarcity(evidence: Evidence, building: str, key: str, cause: Cause, need: float) -> str:
    """Why `building` does not find `need` of `key`, for a cause that is a root."""
    plan = evidence.plan
    title, makers = plan.title(building), plan.titles(plan.standing("add", key))
    match cause:
        case Cause.NO_CONTAINER:
            return f"Nothing stores {key}, so there is never any to take."
        case Cause.STORAGE if need > plan.most_capacity(key):
            room = number(plan.most_capacity(key))
            return f"The storage for {key} holds {room}, and {title} needs {number(need)} at once."
        case Cause.STORAGE:
            return _too_little_storage(evidence, key)
        case Cause.RUN_ORDER:
            return f"There is enough {key}, but it is asked for before {makers} has made it."
        case Cause.THRESHOLD:
            return (
                f"{title} works only with {number(need)} {key} or more; {key} starts at "
                f"{number(plan.start(key))} and ends at {evidence.text('final', key)}."
            )
        case Cause.STOCK_RAN_OUT:
            return (
                f"Nothing makes {key}, and the {number(plan.start(key))} at the start runs out: "
                f"the first shortage is in tick {evidence.text('first_penurie', building)}."
            )
        case Cause.NO_PRODUCER:
            return f"Nothing in the scenario makes {key}, and there is none at the start."
        case Cause.LOW_START:
            start = number(plan.start(key))
            return f"{key} starts at {start}, too little to last until {makers} gets going."
        case Cause.LOOP:
            return f"{key} comes from a loop that needs its own output, and stalls without it."
    return _too_little_production(evidence, key)


def explain_stoppage(evidence: Evidence, building: str, cause: Cause) -> str:
    """Why a building takes no turn."""
    plan = evidence.plan
    title = plan.title(building)
    match cause:
        case Cause.UNSTAFFED:
            share = evidence.text("paused_rate", building)
            return f"{title} has no operator for {share} of its time. {too_few_residents(plan)}"
        case Cause.PAUSED:
            return (
                f"An event pauses {title} for {evidence.text('paused_rate', building)} of its time."
            )
        case Cause.BREAKDOWN:
            return f"{title} is broken for {evidence.text('damaged_rate', building)} of its time."
        case Cause.ABSENT:
            return f"{title} is not in the scenario."
    return _not_built(evidence, building)


def explain_price(evidence: Evidence, building: str, key: str) -> str:
    """What an order costs, against what the colony has to spare."""
    plan = evidence.plan
    spare = evidence.supply(key) - evidence.demand(key)
    income = f"about {rough(spare)} a tick" if spare > 0 else "nothing"
    return (
        f"{plan.title(building)} costs {number(plan.amount(building, 'cost', key))} {key}, and an "
        f"order waits about {counted(round(evidence.wait(building)), 'tick')} for it: the colony "
        f"starts with {number(plan.start(key))} and has {income} to spare for all its orders."
    )


def too_few_residents(plan: Plan) -> str:
    setup = plan.setup
    residents = counted(plan.fewest_residents or 0, "resident")
    if any(event.residents for event in setup.events) or not (setup.residents or exactly(0)).fixed:
        residents = f"as few as {residents}"
    posts = counted(setup.posts, "post")
    return f"Posts are filled in listed order, and the colony has {posts} for {residents}."


def _not_built(evidence: Evidence, building: str) -> str:
    plan = evidence.plan
    title = plan.title(building)
    due = min((tick.middle for _, tick in plan.orders_of(building)), default=1)
    timing = (
        f"{title} is ordered from tick {number(max(due, 1))} and takes "
        f"{counted(plan.build_ticks(building), 'tick')} to build"
    )
    if not evidence.value("built_rate", building):
        return f"{timing}, so it is not ready when the run ends in tick {plan.setup.ticks:,}."
    return f"{timing}; it is ready in tick {evidence.text('ready_tick', building)}."


def _too_little_storage(evidence: Evidence, key: str) -> str:
    held = f"The storage for {key} holds only {number(evidence.plan.capacity(key))}"
    if not evidence.value("waste_rate", key):
        return f"{held}, too little to last until more comes."
    lost = evidence.text("waste_rate", key)
    return f"{held}, so {lost} of what is made overflows, and is missed later."


def _too_little_production(evidence: Evidence, key: str) -> str:
    plan = evidence.plan
    makers = plan.titles(plan.standing("add", key)) or "events"
    supply, demand = evidence.supply(key), evidence.demand(key)
    flows = f"about {rough(supply)} a tick comes from {makers}, for a demand of {rough(demand)}"
    if supply >= demand:
        return f"The supply of {key} has too little slack for its lean times: {flows}."
    return f"Too little {key} is made: {flows}."


def rough(amount: float) -> str:
    """To three figures, as these flows carry no interval."""
    return number(float(f"{amount:.3g}"))
