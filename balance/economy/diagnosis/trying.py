"""Plays the fixes that are proposed, and says what the best one does."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from balance.economy.diagnosis.causes import Cause
from balance.economy.diagnosis.evidence import Evidence
from balance.economy.diagnosis.fixes import Fix
from balance.economy.diagnosis.symptoms import NOTABLE_PENURIE, Symptom
from balance.economy.diagnosis.why import Link
from balance.economy.diagnosis.wording import statement
from balance.economy.trials import mean
from balance.formatting import counted
from balance.model import Model
from balance.montecarlo.estimate import Estimate
from balance.targets import Bounds

# Without a target, a fix is enough if it leaves this share of the trouble.
_RESIDUE = 0.15
# Less than this share of the trouble is not worth telling as a gain.
_LEAST_GAIN = 0.02


def best_fix(
    evidence: Evidence,
    model: Model[Any],
    fixes: Iterable[Fix],
    root: Link,
    symptoms: Sequence[Symptom],
) -> Fix:
    """The first that cures these symptoms in a rerun, or else the one that helps most.

    Its advice goes on to say what the rerun gave.
    """
    lead = symptoms[0]
    to_cure = [each for each in symptoms if each.target] or symptoms
    if root.cause in (Cause.THRESHOLD, Cause.UNAFFORDABLE):
        to_cure = [lead]  # These fixes change the one building.
    outcomes: list[tuple[float, Fix]] = []
    for fix in fixes:
        trial = _play(evidence, model, fix)
        if trial is None or math.isnan(mean(trial, lead.metric)):
            outcomes.append((1.0, fix))
            continue
        outcome = _outcome(evidence, trial, lead.metric, lead.building)
        if all(_is_cured(evidence, each, trial) for each in to_cure):
            return fix._replace(advice=f"{fix.advice}: then {outcome}")
        left = _share_left(evidence, lead, trial)
        helps = left < 1 - _LEAST_GAIN
        effect = f"then {outcome}" if helps else _outcome_at_root(evidence, root, trial)
        advice = f"{fix.advice}, as a first step: {effect}"
        outcomes.append((min(left, 1.0), fix._replace(advice=advice)))
    least = min(left for left, _ in outcomes)
    return next(fix for left, fix in outcomes if left <= least + _RESIDUE / 2)


def _play(evidence: Evidence, model: Model[Any], fix: Fix) -> Estimate | None:
    if fix.is_slow or evidence.left <= 0:
        return None
    if fix.changes:
        return evidence.play_changed(model, fix.changes, evidence.confirming_runs)
    return evidence.play(fix.setup, evidence.confirming_runs) if fix.setup else None


def _outcome(evidence: Evidence, trial: Estimate, metric: str, building: str) -> str:
    runs = "" if trial.simulation.deterministic else f", over {counted(trial.runs, 'trial run')}"
    return statement(evidence.names, trial, metric, building) + runs


def _outcome_at_root(evidence: Evidence, root: Link, trial: Estimate) -> str:
    metric = f"shortage_rate.{root.building}.{root.key}"
    if mean(trial, metric) < evidence.value(metric) / 2:
        outcome = _outcome(evidence, trial, metric, root.building)
        return f"then {outcome}, but other shortages remain"
    if root.cause is Cause.NO_CONTAINER and not evidence.supply(root.key):
        return f"that is not enough, as nothing makes {root.key} either"
    for maker in evidence.rules.standing("makes", root.key):
        for key in maker.needs:
            metric = f"shortage_rate.{maker.id}.{key}"
            if mean(trial, metric) > evidence.value(metric) + NOTABLE_PENURIE:
                return f"that is not enough, as {evidence.names.title(maker.id)} then lacks {key}"
    return "that is not enough"


def _is_cured(evidence: Evidence, symptom: Symptom, trial: Estimate) -> bool:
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
