"""The problems that lead a report: each root cause once, worst first, with a tried mend."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from balance.economy.analysis.advice import tried_mend
from balance.economy.analysis.causes import trace
from balance.economy.analysis.evidence import Evidence, evidence_of
from balance.economy.analysis.explanations import too_few_residents
from balance.economy.analysis.links import Cause, Link
from balance.economy.analysis.mends import mends
from balance.economy.analysis.phrases import abridged, statement
from balance.economy.analysis.symptoms import (
    Symptom,
    notable_symptoms,
    symptom_behind,
)
from balance.economy.analysis.trials import mean
from balance.economy.analysis.waste import overflowing_pool, waste_problem, wasteful_pools
from balance.findings import Finding
from balance.formatting import listing
from balance.targets import Bounds, require_metrics

if TYPE_CHECKING:
    from balance.economy.result import EconomyResult

# Mends are tried for the first problems only, which bounds the time taken.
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
    Cause.UNAFFORDABLE: "unaffordable",
    Cause.NOT_BUILT: "not-built",
    Cause.ABSENT: "not-built",
}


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


def diagnose(result: "EconomyResult") -> list[Finding]:
    """What the runs show to be wrong: first what misses a target, then stoppages, then waste."""
    evidence = evidence_of(result)
    require_metrics(result.model.targets, result.summary.index, result.setup.file, "targets")
    targets = {
        metric: bounds
        for metric, bounds in result.model.targets.items()
        if not bounds.holds(mean(result.estimate, metric))
    }
    behind = {metric: symptom_behind(evidence, metric, targets[metric]) for metric in targets}
    problems = _by_root(evidence, [*filter(None, behind.values()), *notable_symptoms(evidence)])
    mending = evidence_of(result)  # With reruns of its own, however many the causes took.
    told = [_tell(mending, each, at < _PROBLEMS_TRIED) for at, each in enumerate(problems)]
    urgent = sum(problem.misses_target for problem in problems)

    overflows: dict[str, dict[str, str]] = {}
    unexplained = []
    for metric in (metric for metric in targets if not behind[metric]):
        sentence = f"{_measured(evidence, metric)}{_against(evidence, metric, targets[metric])}."
        if key := overflowing_pool(evidence, metric, targets[metric]):
            overflows.setdefault(key, {})[metric] = sentence
        else:
            unexplained.append(_missed_target(result, metric, sentence))
    explained = {*overflows, *_overflows_told(evidence, problems)}
    found = [
        *told[:urgent],
        *(waste_problem(evidence, key, missed) for key, missed in overflows.items()),
        *unexplained,
        *told[urgent:],
        *(
            waste_problem(evidence, key, {})
            for key in wasteful_pools(evidence)
            if key not in explained
        ),
    ]
    return [each.reworded(evidence.plan.ids_once) for each in found]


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
    """Equal for roots that one change would mend."""
    if root.cause is Cause.UNSTAFFED:
        return root.cause, ""
    if root.cause is Cause.LOOP:
        # A loop is the same wherever it was entered.
        return root.cause, evidence.loops.get(root.key, root.key)
    by_building = root.cause in (Cause.PAUSED, Cause.BREAKDOWN, Cause.NOT_BUILT, Cause.ABSENT)
    return root.cause, root.building if by_building else root.key


def _overflows_told(evidence: Evidence, problems: Iterable[_Problem]) -> Iterator[str]:
    """The pools whose waste is the other face of a shortage."""
    for root in (problem.chain[-1] for problem in problems):
        is_container = evidence.plan.amount(root.building, "keep", root.key) > 0
        if is_container or root.cause in (Cause.STORAGE, Cause.NO_CONTAINER, Cause.RUN_ORDER):
            yield root.key


def _tell(evidence: Evidence, problem: _Problem, tried: bool) -> Finding:
    lead, *others = problem.symptoms
    root = problem.chain[-1]
    sentences = [*_opening(evidence, problem), *_reasons(evidence, lead, problem.chain)]
    sentences += [f"Likewise, {_symptom_text(evidence, each)}." for each in others if each.target]
    named = {link.building for link in problem.chain} | {e.building for e in others if e.target}
    if rest := [name for name in problem.buildings if name not in named]:
        sentences.append(f"The same cause holds back {evidence.plan.titles(rest)}.")
    if tried:
        sentences.append(tried_mend(evidence, root, problem.symptoms))
    else:
        sentences.append(f"{next(mends(evidence, root)).advice}.")
    is_unpaid = problem.chain[0].cause is Cause.UNAFFORDABLE
    trouble = Cause.UNAFFORDABLE if is_unpaid else lead.trouble
    code = _CODES[root.cause if root.cause in (Cause.UNSTAFFED, Cause.UNAFFORDABLE) else trouble]
    file = evidence.plan.types[root.building].file
    return Finding("warning", code, lead.building, " ".join(sentences), file)


def _opening(evidence: Evidence, problem: _Problem) -> list[str]:
    lead, root, count = problem.symptoms[0], problem.chain[-1], len(problem.buildings)
    symptom = f"{_symptom_text(evidence, lead)}."
    if count < _WIDESPREAD or lead.target:
        return [symptom]
    cause = f"A lack of {root.key}" if root.want else "One cause"
    return [f"{cause} holds back {count:,} buildings.", f"For one, {symptom}"]


def _symptom_text(evidence: Evidence, symptom: Symptom) -> str:
    title, metric = evidence.plan.title(symptom.building), symptom.metric
    value, exact = mean(evidence.estimate, metric), evidence.estimate.simulation.deterministic
    if math.isnan(value):
        text = f"{title} never has a turn, so {metric} has no value"
    elif metric == f"built_rate.{symptom.building}" and not value and exact:
        text = f"{title} is never built"
    elif metric == f"paused_rate.{symptom.building}" and symptom.trouble is Cause.UNSTAFFED:
        text = f"{title} stands unstaffed for {evidence.text(metric)} of its time"
    else:
        text = statement(evidence.plan, evidence.estimate, metric, symptom.building)
    return text + _against(evidence, metric, symptom.target)


def _reasons(evidence: Evidence, lead: Symptom, chain: list[Link]) -> Iterator[str]:
    """The way upstream in one sentence, then the root in its own words."""
    plan, root = evidence.plan, chain[-1]
    # Where the symptom is the root itself, it has been told already.
    if root.cause is Cause.UNSTAFFED and lead.metric == f"paused_rate.{root.building}":
        yield too_few_residents(plan)
        return
    if root.cause is Cause.BREAKDOWN and lead.metric == f"damaged_rate.{root.building}":
        return
    unpaid = {link.building for link in chain if link.cause is Cause.UNAFFORDABLE}
    stopped = set(_CODES) - {Cause.UPSTREAM, Cause.UNAFFORDABLE}
    wants = dict.fromkeys((link.building, link.key) for link in chain if link.cause not in stopped)
    steps = [
        f"{'It' if name == lead.building and not at else plan.title(name)} "
        f"{'waits for' if name in unpaid else 'lacks'} {key}"
        for at, (name, key) in enumerate(wants)
    ]
    is_plain = lead.key or root.cause in (Cause.UNAFFORDABLE, Cause.THRESHOLD)
    if steps and not (len(chain) == 1 and is_plain):
        yield f"{', because '.join(abridged(steps, 'its own suppliers are short'))}."
    title = plan.title(lead.building)
    repeats = len(chain) == 1 and root.detail.startswith(f"{title} ")
    yield f"It{root.detail.removeprefix(title)}" if repeats else root.detail


def _missed_target(result: "EconomyResult", metric: str, sentence: str) -> Finding:
    if likely := result.model.levers([metric])[:3]:
        sentence += f" Try changing {listing(likely)}, or let `tune` find the smallest change."
    else:
        sentence += " Check that the scenario builds what it measures."
    return Finding("warning", "missed-target", metric, sentence, result.setup.file)


def _measured(evidence: Evidence, metric: str) -> str:
    if math.isnan(mean(evidence.estimate, metric)):
        return f"{metric} has no value, as what it measures never happens"
    return f"{metric} is {evidence.text(metric)}"


def _against(evidence: Evidence, metric: str, target: Bounds | None) -> str:
    if target is None:
        return ""
    share = evidence.estimate.simulation.metrics.is_share(metric)
    return f", against a target of {target.describe(share=share)}"
