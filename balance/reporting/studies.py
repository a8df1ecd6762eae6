"""The report of a comparison, a sweep, a sensitivity or a tuning."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from balance import plots
from balance.findings import grouped, serious
from balance.model import Model
from balance.reporting.common import (
    assumptions_section,
    issues,
    provenance,
    source_name,
    versions,
)
from balance.reporting.page import Block, Bullets, Code, Page, Picture, Section, Table, Text, Tone
from balance.studies import Comparison, Sweep, Tuning
from balance.studies.study import Study

_UNFOLDED_CHANGES = 25


def study_page(study: Study) -> Page:
    """What was changed and the targets come first; the long tables are folded."""
    return Page(
        title=study.model.name,
        subtitle=f"{type(study).__name__} · {study.model.contents}",
        verdict=study.verdict,
        tone=_tone(study),
        method=study.method,
        sections=[
            *_sections(study),
            assumptions_section(study.assumptions),
            Section("To repeat this", _repeat(study)),
        ],
    )


def _sections(study: Study) -> list[Section]:
    if isinstance(study, Comparison):
        return _of_comparison(study)
    if isinstance(study, Tuning):
        return _of_tuning(study)
    if isinstance(study, Sweep):
        caption = "Every point"
        pictures = [Picture(plots.sweep, study, metric=metric) for metric in study.shown]
    else:
        caption, pictures = "Every parameter tried", [Picture(plots.tornado, study)]
    tables = [Table(caption, table, folded=True) for table in study.describe().values()]
    return [Section("What was found", [*map(Text, study.details), *pictures, *tables])]


def _of_comparison(study: Comparison) -> list[Section]:
    edits = study.describe_changes()
    changes: list[Block] = [Table("", edits.head(_UNFOLDED_CHANGES))]
    if len(edits) > _UNFOLDED_CHANGES:
        changes.append(Table("More changes", edits.iloc[_UNFOLDED_CHANGES:], folded=True))
    moved = Table("Every metric that moved", study.describe_moved(), folded=True)
    return [
        Section("Changed data", changes),
        Section("Targets", [Table("", study.describe_targets())]),
        Section("New problems in the data", _problems_of_only(study.after, study.before)),
        Section("What moved", [*map(Text, study.details), Picture(plots.comparison, study), moved]),
    ]


def _of_tuning(study: Tuning) -> list[Section]:
    targets: list[Block] = [Table("", study.describe_targets()), Picture(plots.tuning, study)]
    search: list[Block] = [*map(Text, study.details)]
    if study.levers:
        search.append(Bullets(study.levers, "Every lever tried"))
    return [
        Section("Changes" if study.met else "Nearest miss", [Table("", study.describe_changes())]),
        Section("Targets", targets),
        Section("New problems in the data", _problems_of_only(study.model, study.original)),
        Section("The search", search),
    ]


def _problems_of_only(model: Model[Any], other: Model[Any]) -> Iterator[Block]:
    if len(new := _new_problems(model, other)):
        yield issues(model, grouped(new))


def _new_problems(model: Model[Any], other: Model[Any]) -> pd.DataFrame:
    """The audit's errors and warnings that `other` does not have."""
    found, key = serious(model.findings), ["severity", "code", "subject"]
    return found[~found.set_index(key).index.isin(other.findings.set_index(key).index)]


def _tone(study: Study) -> Tone:
    if isinstance(study, Tuning):
        return "good" if study.met else "bad"
    if not isinstance(study, Comparison):
        return "plain"
    before, after = study.targets["before_met"], study.targets["after_met"]
    broken = _new_problems(study.after, study.before)["severity"] == "error"
    if broken.any() or (before & ~after).any():
        return "bad"
    return "plain" if after.empty else "good" if after.all() else "warning"


def _loading(model: Model[Any]) -> str:
    edits = f".replace({dict(model.edits)!r})" if model.edits else ""
    return f"balance.load({source_name(model)!r}){edits}"


def _repeat(study: Study) -> Iterator[Block]:
    models = {"model": study.original if isinstance(study, Tuning) else study.model}
    if isinstance(study, Comparison):
        models = {"before": study.before, "after": study.after}
    loads = [f"{name} = {_loading(model)}" for name, model in models.items()]
    arguments = {**study.arguments, **study.options}
    keywords = [f"{name}={value!r}" for name, value in arguments.items()]
    call = f"balance.{study.function}({', '.join([*models, *keywords])})"
    yield Code("\n".join([*loads, call, f"# {versions()}"]))
    if any(model.settings for model in models.values()):
        yield Text("The settings beside the data must be those below.")
    for name, model in models.items():
        yield from provenance(model, f"{name.capitalize()}: " if len(models) > 1 else "")
