"""What `balance check` finds, as text for people and as JSON for scripts."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from balance.display import replace_call
from balance.findings import grouped, tally
from balance.model import Model
from balance.result import Result
from balance.targets import judge


@dataclass(frozen=True)
class Check:
    """The audit of a model and, if it has targets and can be played, a simulation."""

    model: Model[Any]
    result: Result | None

    @classmethod
    def of(cls, model: Model[Any], runs: int, **playing: Any) -> "Check":
        if model.unplayable:
            return cls(model, None)
        if not model.targets:
            model.prepare(detail=False)  # Refuses a game that is past the engine's limits.
            return cls(model, None)
        return cls(model, model.simulate(runs, **playing))

    @property
    def targets(self) -> pd.DataFrame:
        if self.result is not None:
            return self.result.targets
        unknown = pd.DataFrame(float("nan"), list(self.model.targets), ["mean", "low", "high"])
        return judge(self.model.targets, unknown)

    @property
    def passed(self) -> bool:
        has_error = (self.model.findings["severity"] == "error").any()
        return bool(not has_error and self.targets["met"].all())

    def as_json(self) -> str:
        def records(table: pd.DataFrame) -> Any:
            return json.loads(table.to_json(orient="records", double_precision=15))

        result = self.result
        document = {
            "name": self.model.name,
            "ok": self.passed,
            "findings": records(self.model.findings),
            "targets": records(self.targets.reset_index()),
            "problems": records(result.problems) if result else [],
            "unplayable": self.model.unplayable,
            "runs": result.runs if result else 0,
            "seed": result.seed if result else None,
            "assumptions": (result or self.model).assumptions,
        }
        return json.dumps(document, indent=2)

    def lines(self) -> Iterator[str]:
        model, result = self.model, self.result
        yield f"{model.name}: {model.contents}"
        yield from _listed(f"Audit: {tally(model.findings)}", model.findings)
        if result is not None:
            yield f"\nTargets ({result.method})"
            for metric, target, measured, status in result.describe_targets().itertuples():
                yield f"  {status}: {metric} is {measured}; wanted {target}"
            if not self.targets["met"].all():
                yield from _listed("Seen in play", result.problems)
            if result.assumptions:
                yield "\nAssumed"
                yield from (f"  {assumption}" for assumption in result.assumptions)
        elif model.targets:
            yield f"\nTargets: all missed, as nothing can be played. {model.unplayable}"
        yield f"\n{'Passed' if self.passed else 'Failed'}."


def _listed(title: str, findings: pd.DataFrame) -> Iterator[str]:
    yield f"\n{title}"
    for row in grouped(findings).itertuples():
        yield f"  {row.severity} [{row.code}] {row.problem}{_where(row.file)}"
        changes = replace_call(row.changes) if row.changes else ""
        parts = {"why": row.reason, "fix": row.fix, "try": changes and f"model{changes}"}
        yield from (f"    {label}: {text}" for label, text in parts.items() if text)


def _where(file: str) -> str:
    """The file in brackets, as one would type it in this folder."""
    path, here = Path(file), Path.cwd()
    return file and f" ({path.relative_to(here) if path.is_relative_to(here) else file})"
