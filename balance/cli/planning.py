"""`balance plan`."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import pandas as pd

from balance.display import replace_call
from balance.economy.model import Economy
from balance.errors import DataError
from balance.findings import tally
from balance.model import Model


def print_plans(
    model: Model[Any],
    goal: str | None,
    seed: int,
    budget: int | None,
    without: Sequence[str],
    *,
    findings: bool,
) -> bool:
    """Each timeline, as soon as it is found. Returns whether every goal was reached."""
    if not isinstance(model, Economy):
        raise DataError("is a card game, and plans are for an economy", file=model.source)
    progress, missed = sys.stderr.isatty(), []
    for each in [goal] if goal is not None or not model.setup.goals else model.setup.goals:
        best = model.best_plan(each, seed, budget=budget, without=without, progress=progress)
        print(f"{model.name}: {best}\n", flush=True)
        missed += [best.goal] * math.isinf(best.tick)
    for line in best.model.assumptions:
        print(f"Assumed: {line}")
    if findings:
        found = model.strategy_findings(seed, progress=progress)
        print(f"Findings: {tally(found)}")
        _print_findings(found)
    elif missed:
        audit = model.played_by(bot="greedy").findings
        _print_findings(
            audit[(audit["code"] == "goal-out-of-reach") & audit["subject"].isin(missed)]
        )
    return not missed


def _print_findings(findings: pd.DataFrame) -> None:
    for row in findings.itertuples():
        print(f"  {row.code}: {row.message}")
        if row.changes:
            print(f"    {replace_call(row.changes)}")
