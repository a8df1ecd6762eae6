"""Tries the mends for a root cause, and says what the best one does."""

import math
from collections.abc import Sequence

from balance.economy.analysis.evidence import Evidence
from balance.economy.analysis.links import Cause, Link
from balance.economy.analysis.mends import mends
from balance.economy.analysis.phrases import statement
from balance.economy.analysis.symptoms import NOTABLE_PENURIE, Symptom
from balance.economy.analysis.trials import mean
from balance.formatting import counted
from balance.montecarlo.estimate import Estimate
from balance.targets import Bounds

# Without a target, a mend is enough if it leaves this share of the trouble.
_RESIDUE = 0.15
# Less than this share of the trouble is not worth telling as a gain.
_LEAST_GAIN = 0.02


def tried_mend(evidence: Evidence, root: Link, symptoms: Sequence[Symptom]) -> str:
    """The smallest mend that cures these symptoms in a rerun, or else the one that helps most."""
    lead = symptoms[0]
    to_cure = [each for each in symptoms if each.target] or symptoms
    if root.cause in (Cause.THRESHOLD, Cause.UNAFFORDABLE):
        to_cure = [lead]  # These mends change the one building.
    outcomes: list[tuple[float, str]] = []
    for advice, setup in mends(evidence, root):
        trial = None
        if setup and evidence.trials_left > 0:
            trial = evidence.trial(setup, evidence.confirming_runs)
        if trial is None or math.isnan(mean(trial, lead.metric)):
            outcomes.append((1.0, f"{advice}."))
            continue
        outcome = _outcome(evidence, trial, lead.metric, lead.building)
        if all(_is_mended(evidence, each, trial) for each in to_cure):
            return f"{advice}: then {outcome}."
        left = _share_left(evidence, lead, trial)
        helps = left < 1 - _LEAST_GAIN
        effect = f"then {outcome}" if helps else _outcome_at_root(evidence, root, trial)
        outcomes.append((min(left, 1.0), f"{advice}, as a first step: {effect}."))
    least = min(left for left, _ in outcomes)
    return next(text for left, text in outcomes if left <= least + _RESIDUE / 2)


def _outcome(evidence: Evidence, trial: Estimate, metric: str, building: str) -> str:
    runs = "" if trial.simulation.deterministic else f", over {counted(trial.runs, 'trial run')}"
    return statement(evidence.plan, trial, metric, building) + runs


def _outcome_at_root(evidence: Evidence, root: Link, trial: Estimate) -> str:
    plan, metric = evidence.plan, f"shortage_rate.{root.building}.{root.key}"
    if mean(trial, metric) < evidence.value(metric) / 2:
        outcome = _outcome(evidence, trial, metric, root.building)
        return f"then {outcome}, but other shortages remain"
    if root.cause is Cause.NO_CONTAINER and not evidence.supply(root.key):
        return f"that is not enough, as nothing makes {root.key} either"
    for maker in plan.standing("add", root.key):
        for key in plan.needs(maker):
            metric = f"shortage_rate.{maker}.{key}"
            if mean(trial, metric) > evidence.value(metric) + NOTABLE_PENURIE:
                return f"that is not enough, as {plan.title(maker)} then lacks {key}"
    return "that is not enough"


def _is_mended(evidence: Evidence, symptom: Symptom, trial: Estimate) -> bool:
    if symptom.target:
        return symptom.target.holds(mean(trial, symptom.metric))
    return _share_left(evidence, symptom, trial) <= _RESIDUE


def _share_left(evidence: Evidence, symptom: Symptom, trial: Estimate) -> float:
    """How much of the distance to the target, or to no trouble at all, remains in the trial."""
    ideal = 1.0 if symptom.metric == f"built_rate.{symptom.building}" else 0.0
    bounds = symptom.target or Bounds(min=ideal, max=ideal)
    before, after = (
        max(bounds.low - value, value - bounds.high, 0.0)
        for value in (mean(evidence.estimate, symptom.metric), mean(trial, symptom.metric))
    )
    return after / before if before > 0 and after >= 0 else float(after != 0)
