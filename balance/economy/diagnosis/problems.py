"""The problems that lead a report: each root cause once, worst first, with a tried fix."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from balance.economy.diagnosis.causes import STOPPAGES, Cause
from balance.economy.diagnosis.evidence import Evidence
from balance.economy.diagnosis.fixes import Fix, less_waste, propose
from balance.economy.diagnosis.symptoms import (
    Symptom,
    is_lifeless,
    notable_symptoms,
    symptom_behind,
    waste_behind,
    wasteful_keys,
)
from balance.economy.diagnosis.trying import best_fix
from balance.economy.diagnosis.why import Link, trace
from balance.economy.diagnosis.wording import (
    abridged,
    explain_waste,
    statement,
    too_few_residents,
    why_broken,
    why_full,
)
from balance.economy.trials import mean
from balance.findings import Finding
from balance.formatting import counted, listing
from balance.model import Model
from balance.montecarlo.estimate import Estimate
from balance.targets import Bounds

# Fixes are tried for the first problems only, which bounds the time taken.
_PROBLEMS_TRIED = 8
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
}
# The causes that lie in a building, and not in a key.
_OF_A_BUILDING = STOPPAGES - {Cause.UPSTREAM} | {Cause.ABSENT}


@dataclass
class _Problem:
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


def diagnose(estimate: Estimate, model: Model[Any]) -> list[Finding]:
    """What the runs show to be wrong: first what misses a target, then stoppages, then waste.

    `model` is the game that was played. It gives the targets, and the changed games to try.
    """
    evidence = Evidence(estimate)
    targets = {
        metric: bounds
        for metric, bounds in model.targets.items()
        if not bounds.holds(mean(estimate, metric))
    }
    behind = {metric: symptom_behind(evidence, metric, targets[metric]) for metric in targets}
    problems = _by_root(evidence, [*filter(None, behind.values()), *notable_symptoms(evidence)])
    told = list(_with_fixes(Evidence(estimate), model, problems))  # with reruns of its own
    urgent = sum(problem.misses_target for problem in problems)

    wastes: dict[str, list[str]] = {}
    unexplained = []
    for metric in (metric for metric in targets if not behind[metric]):
        sentence = f"{_measured(evidence, metric)}{_against(evidence, metric, targets[metric])}."
        if key := waste_behind(evidence, metric, targets[metric]):
            wastes.setdefault(key, []).append(sentence)
        else:
            unexplained.append(_missed_target(evidence, model, metric, sentence))
    explained = {*wastes, *_waste_told(evidence, problems)}
    found = [
        *([_nothing_happens(evidence)] if not problems and is_lifeless(evidence) else []),
        *told[:urgent],
        *(_waste(evidence, key, missed) for key, missed in wastes.items()),
        *unexplained,
        *told[urgent:],
        *(_waste(evidence, key, []) for key in wasteful_keys(evidence) if key not in explained),
    ]
    return list(map(evidence.names.tidied, found))


def _by_root(evidence: Evidence, symptoms: Iterable[Symptom]) -> list[_Problem]:
    problems: dict[tuple[str, str], _Problem] = {}
    by_scarce_key: dict[str, _Problem] = {}
    seen = set()
    for symptom in sorted(symptoms, key=lambda each: (each.target is None, -each.weight)):
        if not symptom.target and (symptom.building, symptom.trouble) in seen:
            continue
        seen.add((symptom.building, symptom.trouble))
        known = by_scarce_key if len(seen) > _TRACED_IN_FULL else {}
        if not (chain := trace(evidence, symptom.building, symptom.trouble, symptom.key, known)):
            continue
        if chain[-1].cause is Cause.UPSTREAM and chain[-1].key in known:
            problem = known[chain[-1].key]
        else:
            problem = problems.setdefault(_root(evidence, chain[-1]), _Problem(chain))
        problem.symptoms.append(symptom)
        for link in chain:
            by_scarce_key.setdefault(link.key, problem)
    return sorted(problems.values(), key=lambda each: (not each.misses_target, -each.weight))


def _root(evidence: Evidence, root: Link) -> tuple[str, str]:
    """Equal for roots that one change would fix."""
    if root.cause is Cause.UNSTAFFED:
        return root.cause, ""
    if root.cause is Cause.LOOP:
        # A loop is the same wherever it was entered.
        return root.cause, evidence.loops.get(root.key, root.key)
    if root.cause is Cause.OTHER_RECIPE:
        return root.cause, f"{root.building}.{root.key}"
    return root.cause, root.building if root.cause in _OF_A_BUILDING else root.key


def _waste_told(evidence: Evidence, problems: Iterable[_Problem]) -> Iterator[str]:
    """The keys whose waste is the other face of a shortage."""
    faces = (Cause.STORAGE, Cause.NO_CONTAINER, Cause.RUN_ORDER, Cause.DECAY)
    for root in (problem.chain[-1] for problem in problems):
        if root.cause in faces or root.key in evidence.rules.blueprints[root.building].stores:
            yield root.key


def _with_fixes(
    evidence: Evidence, model: Model[Any], problems: Sequence[_Problem]
) -> Iterator[Finding]:
    for place, problem in enumerate(problems):
        root = problem.chain[-1]
        fixes = propose(evidence, root)
        if place < _PROBLEMS_TRIED:
            yield _tell(evidence, problem, best_fix(evidence, model, fixes, root, problem.symptoms))
        else:
            yield _tell(evidence, problem, next(fixes))


def _tell(evidence: Evidence, problem: _Problem, fix: Fix) -> Finding:
    lead, *others = problem.symptoms
    root = problem.chain[-1]
    headline, *reasons = *_opening(evidence, problem), *_reasons(evidence, lead, problem.chain)
    reasons += [f"Likewise, {_symptom_text(evidence, each)}." for each in others if each.target]
    named = {link.building for link in problem.chain} | {e.building for e in others if e.target}
    if rest := [name for name in problem.buildings if name not in named]:
        reasons.append(f"The same cause holds back {evidence.names.titles(rest)}.")
    is_unpaid = problem.chain[0].cause is Cause.UNAFFORDABLE
    trouble = Cause.UNAFFORDABLE if is_unpaid else lead.trouble
    return Finding(
        "warning",
        _CODES[root.cause if root.cause in (Cause.UNSTAFFED, Cause.UNAFFORDABLE) else trouble],
        lead.building,
        headline,
        evidence.setup.catalogue.buildings[root.building].file,
        reason=" ".join(reasons),
        fix=f"{fix.advice}.",
        changes=fix.changes,
    )


def _opening(evidence: Evidence, problem: _Problem) -> list[str]:
    lead, root, count = problem.symptoms[0], problem.chain[-1], len(problem.buildings)
    symptom = f"{_symptom_text(evidence, lead)}."
    if count < _WIDESPREAD or lead.target:
        return [symptom]
    cause = f"A lack of {root.key}" if root.want else "One cause"
    return [f"{cause} holds back {count:,} buildings.", f"For one, {symptom}"]


def _symptom_text(evidence: Evidence, symptom: Symptom) -> str:
    title, metric = evidence.names.title(symptom.building), symptom.metric
    value, exact = mean(evidence.estimate, metric), evidence.estimate.simulation.deterministic
    if math.isnan(value):
        text = f"{title} never has a turn, so {metric} has no value"
    elif metric == f"built_rate.{symptom.building}" and not value and exact:
        text = f"{title} is never built"
    elif metric == f"paused_rate.{symptom.building}" and symptom.trouble is Cause.UNSTAFFED:
        text = f"{title} stands unstaffed for {evidence.text(metric)} of its time"
    else:
        text = statement(evidence.names, evidence.estimate, metric, symptom.building)
    return text + _against(evidence, metric, symptom.target)


def _reasons(evidence: Evidence, lead: Symptom, chain: list[Link]) -> Iterator[str]:
    """The way upstream in one sentence, then the root in its own words."""
    root = chain[-1]
    # Where the symptom is the root itself, it has been told already.
    if root.cause is Cause.UNSTAFFED and lead.metric == f"paused_rate.{root.building}":
        yield too_few_residents(evidence.rules)
        return
    if root.cause is Cause.BREAKDOWN and lead.metric == f"damaged_rate.{root.building}":
        yield why_broken(evidence, root.building)
        return
    if root.cause is Cause.NO_ROOM and lead.metric == f"idle_rate.{root.building}":
        yield why_full(evidence, root.key)
        return
    unpaid = {link.building for link in chain if link.cause is Cause.UNAFFORDABLE}
    wanting = (link for link in chain if link.cause not in _OF_A_BUILDING)
    wants = dict.fromkeys((link.building, link.key) for link in wanting)
    steps = [
        f"{'It' if name == lead.building and not at else evidence.names.title(name)} "
        f"{'waits for' if name in unpaid else 'lacks'} {key}"
        for at, (name, key) in enumerate(wants)
    ]
    is_plain = lead.key or root.cause in (Cause.UNAFFORDABLE, Cause.THRESHOLD)
    if steps and not (len(chain) == 1 and is_plain):
        yield f"{', because '.join(abridged(steps, 'its own suppliers are short'))}."
    title = evidence.names.title(lead.building)
    repeats = len(chain) == 1 and root.detail.startswith(f"{title} ")
    yield f"It{root.detail.removeprefix(title)}" if repeats else root.detail


def _waste(evidence: Evidence, key: str, missed: Sequence[str]) -> Finding:
    """`missed` holds a sentence for each target that this waste misses."""
    headline = f"{evidence.text('waste_rate', key)} of the {key} that is made is wasted"
    if evidence.value("capacity", key) and evidence.value("saturation_rate", key):
        headline += f", and its storage is full in {evidence.text('saturation_rate', key)} of ticks"
    reason, fix = explain_waste(evidence, key), less_waste(evidence, key)
    return Finding(
        "warning",
        "waste",
        key,
        f"{headline}.",
        evidence.setup.file,
        reason=" ".join([*missed, reason]),
        fix=f"{fix.advice}.",
        changes=fix.changes,
    )


def _missed_target(evidence: Evidence, model: Model[Any], metric: str, sentence: str) -> Finding:
    fix = "Check that the scenario builds what it measures."
    if likely := model.levers([metric])[:3]:
        fix = f"Try changing {listing(likely)}, or let `tune` find the smallest change."
    return Finding("warning", "missed-target", metric, sentence, evidence.setup.file, fix=fix)


def _nothing_happens(evidence: Evidence) -> Finding:
    ticks = counted(evidence.setup.ticks, "tick")
    return Finding(
        "warning",
        "nothing-happens",
        "scenario",
        "Nothing is ever made or used in this colony.",
        evidence.setup.file,
        reason=f"In {ticks}, no building took an input, paid a cost or finished an output.",
        fix="Check that `economy.effects` holds the amounts of your data, and that the scenario "
        "lets a building with an output work.",
    )


def _measured(evidence: Evidence, metric: str) -> str:
    if math.isnan(mean(evidence.estimate, metric)):
        return f"{metric} has no value, as what it measures never happens"
    return f"{metric} is {evidence.text(metric)}"


def _against(evidence: Evidence, metric: str, target: Bounds | None) -> str:
    if target is None:
        return ""
    share = evidence.estimate.simulation.metrics.is_share(metric)
    return f", against a target of {target.describe(share=share)}"
