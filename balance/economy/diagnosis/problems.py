"""The problems that lead a report: each root cause once, worst first, with what would cure it."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from balance.economy.diagnosis.adviser import rewrite_for
from balance.economy.diagnosis.causes import STOPPAGES, Cause, Waste, cause_of_waste
from balance.economy.diagnosis.sentences import (
    abridged,
    explain_waste,
    statement,
    too_few_residents,
    why_broken,
    why_full,
)
from balance.economy.diagnosis.symptoms import (
    Shortages,
    Symptom,
    cure_of,
    is_lifeless,
    notable_symptoms,
    symptom_behind,
    waste_behind,
    waste_cure,
    wasteful_keys,
)
from balance.economy.diagnosis.what_happened import Evidence
from balance.economy.diagnosis.why import Link, trace
from balance.findings import Finding
from balance.formatting import counted, listing
from balance.montecarlo.estimate import Estimate
from balance.problems import Aim, Problem, aims_of, untried
from balance.targets import Bounds

# Past this many symptoms, a key is taken to be scarce for the reason first found.
_TRACED_IN_FULL = 30
# A cause that holds back this many buildings is told before any one of them.
_WIDESPREAD = 5

_CODES = {
    Cause.UPSTREAM: "shortage",
    Cause.UNSTAFFED: "unstaffed",
    Cause.PAUSED: "paused",
    Cause.BREAKDOWN: "breakdown",
    Cause.NO_ROOM: "blocked",
    Cause.UNAFFORDABLE: "unaffordable",
    Cause.NOT_BUILT: "not-built",
    Cause.ABSENT: "not-built",
    Cause.NOT_BOUGHT: "not-built",
}
_TOO_LITTLE = ("produced.", "made_per_tick.", "final.")
# The causes that lie in a building, and not in a key.
_OF_A_BUILDING = STOPPAGES - {Cause.UPSTREAM} | {Cause.ABSENT}


@dataclass
class _SharedRoot:
    """The symptoms that share a root. The first is the one told in full."""

    chain: list[Link]
    symptoms: list[Symptom] = field(default_factory=list)

    @property
    def buildings(self) -> list[str]:
        return list(dict.fromkeys(symptom.building for symptom in self.symptoms))

    @property
    def misses_target(self) -> bool:
        return any(symptom.target for symptom in self.symptoms)

    @property
    def weight(self) -> float:
        return sum(symptom.weight for symptom in self.symptoms)


def diagnose(estimate: Estimate, targets: Mapping[str, Bounds]) -> list[Problem]:
    """What the runs show to be wrong: first what misses a target, then stoppages, then waste.

    A target that is met overrules our own line for that metric.
    """
    evidence = Evidence(estimate)
    missed = {
        metric: bounds
        for metric, bounds in targets.items()
        if not all(aim.holds(estimate) for aim in aims_of({metric: bounds}))
    }
    behind = {metric: symptom_behind(evidence, metric, missed[metric]) for metric in missed}
    notable = [each for each in notable_symptoms(evidence) if each.metric not in targets]
    symptoms = [*filter(None, behind.values()), *notable]
    shortages = _shortages(evidence, symptoms, missed)
    spare = [each for each in notable if _is_shortage(each) and each.building in shortages.spare]
    problems = _by_root(evidence, shortages, (each for each in symptoms if each not in spare))
    told = [_tell(evidence, shortages, problem) for problem in problems]
    urgent = sum(problem.misses_target for problem in problems)

    wastes: dict[str, list[Aim]] = {}
    unexplained = []
    for aim in (Aim(*target) for target in missed.items() if not behind[target[0]]):
        if key := waste_behind(evidence, aim.metric, aim.bounds):
            wastes.setdefault(key, []).append(aim)
        else:
            unexplained.append(_missed_target(evidence, aim))
    explained = {*wastes, *_waste_told(evidence, problems)}
    wasteful = (key for key in wasteful_keys(evidence) if f"waste_rate.{key}" not in targets)
    found = [
        *([_nothing_happens(evidence)] if not problems and is_lifeless(evidence) else []),
        *told[:urgent],
        *(_waste(evidence, key, aims) for key, aims in wastes.items()),
        *unexplained,
        *told[urgent:],
        *(_waste(evidence, key, []) for key in wasteful if key not in explained),
        *([_spare_capacity(evidence, spare)] if spare else []),
    ]
    return [each._replace(finding=evidence.names.tidied(each.finding)) for each in found]


def _is_shortage(symptom: Symptom) -> bool:
    return symptom.trouble is Cause.UPSTREAM


def _shortages(evidence: Evidence, symptoms: list[Symptom], missed: Iterable[str]) -> Shortages:
    short = {each.building for each in symptoms if _is_shortage(each)}
    needy = {each.building for each in symptoms if each.target and _is_shortage(each)}
    needy |= {metric.partition(".")[2] for metric in missed if metric.startswith(_TOO_LITTLE)}
    return Shortages(evidence, short, needy)


def _by_root(
    evidence: Evidence, shortages: Shortages, symptoms: Iterable[Symptom]
) -> list[_SharedRoot]:
    def urgency(symptom: Symptom) -> tuple[bool, bool, float]:
        is_passed_on = _is_shortage(symptom) and bool(shortages.passed_on(symptom.building))
        return symptom.target is None, is_passed_on, -symptom.weight

    problems: dict[tuple[str, str], _SharedRoot] = {}
    by_scarce_key: dict[str, _SharedRoot] = {}
    seen = set()
    for symptom in sorted(symptoms, key=urgency):
        if not symptom.target and (symptom.building, symptom.trouble) in seen:
            continue
        seen.add((symptom.building, symptom.trouble))
        known = by_scarce_key if len(seen) > _TRACED_IN_FULL else {}
        if not (chain := trace(evidence, symptom.building, symptom.trouble, symptom.key, known)):
            continue
        if chain[-1].cause is Cause.UPSTREAM and chain[-1].key in known:
            problem = known[chain[-1].key]
        else:
            problem = problems.setdefault(_root(evidence, chain[-1]), _SharedRoot(chain))
        problem.symptoms.append(symptom)
        for link in chain:
            by_scarce_key.setdefault(link.key, problem)
    return sorted(problems.values(), key=lambda each: (not each.misses_target, -each.weight))


def _root(evidence: Evidence, root: Link) -> tuple[str, str]:
    """Equal for roots that one change would fix."""
    if root.cause is Cause.UNSTAFFED:
        return root.cause, ""
    if root.cause is Cause.BREAKDOWN and evidence.breaks_alike:
        return root.cause, ""
    if root.cause is Cause.LOOP:
        # A loop is the same wherever it was entered.
        return root.cause, evidence.loops.get(root.key, root.key)
    if root.cause is Cause.OTHER_RECIPE:
        return root.cause, f"{root.building}.{root.key}"
    return root.cause, root.building if root.cause in _OF_A_BUILDING else root.key


def _waste_told(evidence: Evidence, problems: Iterable[_SharedRoot]) -> Iterator[str]:
    """The keys whose waste is the other face of a shortage."""
    faces = (Cause.STORAGE, Cause.NO_CONTAINER, Cause.RUN_ORDER, Cause.DECAY)
    for root in (problem.chain[-1] for problem in problems):
        if root.cause in faces or root.key in evidence.rules.blueprints[root.building].stores:
            yield root.key


def _cure(evidence: Evidence, shortages: Shortages, problem: _SharedRoot) -> tuple[Aim, ...]:
    """Its targets; or else the final demand, since what lies upstream need only keep up with it."""
    felt = [each for each in problem.symptoms if each.target] or [
        each
        for each in problem.symptoms
        if not (_is_shortage(each) and shortages.passed_on(each.building))
    ]
    if not felt:
        further = (shortages.passed_on(each.building) for each in problem.symptoms)
        return tuple({aim.metric: aim for aim in further if aim}.values())
    return tuple(aim for symptom in felt for aim in cure_of(evidence, symptom))


def _tell(evidence: Evidence, shortages: Shortages, problem: _SharedRoot) -> Problem:
    lead, *others = problem.symptoms
    root = problem.chain[-1]
    headline, *reasons = *_opening(evidence, problem), *_reasons(evidence, lead, problem.chain)
    reasons += [f"Likewise, {_symptom_text(evidence, each)}." for each in others if each.target]
    named = {link.building for link in problem.chain} | {e.building for e in others if e.target}
    if rest := [name for name in problem.buildings if name not in named]:
        reasons.append(f"The same cause holds back {evidence.names.titles(rest)}.")
    is_unpaid = problem.chain[0].cause is Cause.UNAFFORDABLE
    trouble = Cause.UNAFFORDABLE if is_unpaid else lead.trouble
    finding = Finding(
        "warning",
        _CODES[root.cause if root.cause in (Cause.UNSTAFFED, Cause.UNAFFORDABLE) else trouble],
        lead.building,
        headline,
        evidence.setup.catalogue.buildings[root.building].file,
        reason=" ".join(reasons),
    )
    return Problem(finding, _cure(evidence, shortages, problem), rewrite_for(evidence, root))


def _opening(evidence: Evidence, problem: _SharedRoot) -> list[str]:
    lead, root, count = problem.symptoms[0], problem.chain[-1], len(problem.buildings)
    symptom = f"{_symptom_text(evidence, lead)}."
    if count < _WIDESPREAD or lead.target:
        return [_opened(symptom)]
    cause = f"A lack of {root.key}" if root.want else "One cause"
    return [f"{cause} holds back {count:,} buildings.", f"For one, {symptom}"]


def _symptom_text(evidence: Evidence, symptom: Symptom) -> str:
    title, metric = evidence.names.title(symptom.building), symptom.metric
    value, exact = evidence.estimate.mean(metric), evidence.estimate.simulation.deterministic
    if math.isnan(value):
        text = f"{title} is never active, so {metric} has no value"
    elif metric == f"built_rate.{symptom.building}" and not value and exact:
        text = f"{title} is never built"
    elif metric == f"paused_rate.{symptom.building}" and symptom.trouble is Cause.UNSTAFFED:
        text = f"{title} stands unstaffed for {evidence.text(metric)} of its time"
    else:
        text = _measured(evidence, metric, symptom.target)
    return text + _against(evidence, metric, symptom.target)


def _reasons(evidence: Evidence, lead: Symptom, chain: list[Link]) -> Iterator[str]:
    """The way upstream in one sentence, then the root in its own words."""
    root = chain[-1]
    # Where the symptom is the root itself, it has been told already.
    if root.cause is Cause.UNSTAFFED and lead.metric == f"paused_rate.{root.building}":
        yield too_few_residents(evidence)
        return
    if root.cause is Cause.BREAKDOWN and lead.metric == f"damaged_rate.{root.building}":
        yield why_broken(evidence, root.building)
        return
    if root.cause is Cause.NO_ROOM and lead.metric == f"idle_rate.{root.building}":
        yield why_full(evidence, root.key)
        return
    unpaid = {link.building for link in chain if link.cause is Cause.UNAFFORDABLE}
    wanting = (link for link in chain if link.cause not in _OF_A_BUILDING and link.key)
    wants = dict.fromkeys((link.building, link.key) for link in wanting)
    steps = [
        f"{'It' if name == lead.building and not at else evidence.names.title(name)} "
        f"{'waits for' if name in unpaid else 'lacks'} {key}"
        for at, (name, key) in enumerate(wants)
    ]
    is_plain = lead.key or root.cause in (Cause.UNAFFORDABLE, Cause.THRESHOLD)
    if steps and not (len(chain) == 1 and is_plain):
        yield f"{', because '.join(abridged(steps, 'its own suppliers are short'))}."
    yield from (link.detail for link in chain[:-1] if link.cause is Cause.NOT_BUILT)
    title = evidence.names.title(lead.building)
    repeats = len(chain) == 1 and root.detail.startswith(f"{title} ")
    yield f"It{root.detail.removeprefix(title)}" if repeats else root.detail


def _waste(evidence: Evidence, key: str, missed: Sequence[Aim]) -> Problem:
    """`missed` holds the targets that this waste misses."""
    headline = f"{evidence.text('waste_rate', key)} of the {key} that is made is wasted"
    if evidence.value("capacity", key) and evidence.value("saturation_rate", key):
        headline += f", and its storage is full in {evidence.text('saturation_rate', key)} of ticks"
    reason = " ".join([*(_miss(evidence, aim) for aim in missed), explain_waste(evidence, key)])
    finding = Finding("warning", "waste", key, f"{headline}.", evidence.setup.file, reason=reason)
    if not missed and cause_of_waste(evidence, key) is Waste.USERS_HELD_BACK:
        fix = "No fix was tried for this: first fix what holds back its users."
        return Problem(replace(finding, fix=fix))
    if not evidence.rules.is_drained(key):
        finding = replace(finding, fix=untried("Give it a use."))
    return Problem(finding, tuple(missed) or (waste_cure(key),))


def _missed_target(evidence: Evidence, aim: Aim) -> Problem:
    aims = tuple(aims_of({aim.metric: aim.bounds}))
    sentence = _miss(evidence, next(each for each in aims if not each.holds(evidence.estimate)))
    finding = Finding("warning", "missed-target", aim.metric, sentence, evidence.setup.file)
    return Problem(finding, aims)


def _spare_capacity(evidence: Evidence, spare: Sequence[Symptom]) -> Problem:
    buildings = [each.building for each in sorted(spare, key=lambda each: -each.weight)]
    first, is_alone = buildings[0], len(buildings) == 1
    waits = (
        f"waits for {listing(evidence.missing(first), 3)} "
        f"{evidence.text('penurie_rate', first)} of the time"
    )
    finding = Finding(
        "info",
        "spare-capacity",
        listing(buildings, 3),
        f"{evidence.names.titles(buildings)} {'has' if is_alone else 'have'} spare capacity.",
        evidence.setup.catalogue.buildings[first].file,
        reason=f"{'It' if is_alone else f'For one, {evidence.names.title(first)}'} {waits}, "
        "but its customers have enough of what it makes.",
    )
    return Problem(finding)


def _nothing_happens(evidence: Evidence) -> Problem:
    ticks = counted(evidence.setup.ticks, "tick")
    finding = Finding(
        "warning",
        "nothing-happens",
        "scenario",
        "Nothing is ever made or used in this colony.",
        evidence.setup.file,
        reason=f"In {ticks}, no building took an input, paid a cost or finished an output.",
        fix="Check that `economy.effects` holds the amounts of your data, and that the scenario "
        "lets a building with an output work.",
    )
    return Problem(finding)


def _miss(evidence: Evidence, aim: Aim) -> str:
    measured = _opened(_measured(evidence, aim.metric, aim.bounds))
    return f"{measured}{_against(evidence, aim.metric, aim.bounds)}."


def _measured(evidence: Evidence, metric: str, target: Bounds | None) -> str:
    if math.isnan(evidence.estimate.mean(metric)):
        return f"{metric} has no value, as what it measures never happens"
    marks = (target.low, target.high) if target else ()
    return statement(evidence.names, metric, evidence.estimate.describe(metric, marks))


def _opened(sentence: str) -> str:
    """With a capital, unless it opens with a name from the data."""
    first, space, rest = sentence.partition(" ")
    return f"{first.capitalize()}{space}{rest}" if first in ("a", "the", "some") else sentence


def _against(evidence: Evidence, metric: str, target: Bounds | None) -> str:
    if target is None:
        return ""
    share = evidence.estimate.simulation.metrics.is_share(metric)
    return f", against a target of {target.describe(share=share)}"
