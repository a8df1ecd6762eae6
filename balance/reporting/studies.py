"""The report of a comparison, a sweep, a sensitivity or a tuning."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from balance.captions import Captions
from balance.cards.model import CardGame
from balance.errors import DataError
from balance.findings import serious
from balance.model import Model
from balance.plots import studies as plots
from balance.plots.cards import reaction_reachability
from balance.plots.tidy import Tidy, measures, whole
from balance.reporting.outline import assumptions_section, audit_blocks, named
from balance.reporting.page import Block, Bullets, Page, Picture, Section, Table, Text, Tone
from balance.reporting.repeating import Origin, repeating
from balance.studies import Comparison, Sweep, Tuning
from balance.studies.comparison import OUTCOMES, UNIT_COSTS
from balance.studies.study import Study


def study_page(study: object) -> Page:
    """The targets and what the game is for come first; the long tables are folded."""
    if not isinstance(study, Study):
        fix = "Pass a model, as balance.load(path) gives, a result or a study."
        raise DataError(f"there is no report of a {type(study).__name__}", fix=fix)
    captions = Captions(study.model, _first_version(study))
    details: list[Block] = [
        Text(captions.told(line, study.metrics.names)) for line in study.details
    ]
    return Page(
        title=study.model.name,
        subtitle=f"{type(study).__name__} · {study.model.contents}",
        verdict=captions.told(study.verdict, study.metrics.names),
        remarks="",
        tone=_tone(study),
        method=study.method,
        sections=[
            *_sections(study, captions, details),
            assumptions_section(study.assumptions),
            Section("To repeat this", _repeat(study)),
        ],
    )


def _first_version(study: Study) -> Model[Any]:
    if isinstance(study, Comparison):
        return study.before
    return study.original if isinstance(study, Tuning) else study.model


def _sections(study: Study, captions: Captions, details: list[Block]) -> list[Section]:
    if isinstance(study, Sweep):
        metrics = study.shown if len(study.axes) > 1 else [None]
        pictures = [Picture(plots.sweep, study, metric=metric) for metric in metrics]
        return [Section("What was found", [*details, *pictures])]
    if isinstance(study, Comparison):
        return _of_comparison(study, captions, details)
    if isinstance(study, Tuning):
        return _of_tuning(study, captions, details)
    return [Section("What was found", [*details, Picture(plots.tornado, study)])]


def _of_comparison(study: Comparison, captions: Captions, details: list[Block]) -> list[Section]:
    edits, costs = named(study.describe_changes(), captions, "what"), study.describe_unit_costs()
    kinds = study.rankings["kind"].unique()
    return [
        Section("Targets", [Table("", named(study.describe_targets(), captions))]),
        Section("New among the old", [Picture(plots.newcomers, study, kind=k) for k in kinds]),
        Section(OUTCOMES, [Table("", named(study.describe_outcomes(), captions))]),
        Section(UNIT_COSTS, [Table("", costs.reset_index("material"))]),
        Section("Changed data", [Table("", edits)]),
        *_side_effects(study.before, study.after),
        Section("What moved", [*details, Picture(plots.comparison, study)]),
    ]


def _of_tuning(study: Tuning, captions: Captions, details: list[Block]) -> list[Section]:
    edits = named(study.describe_changes().drop(columns="label"), captions, "what")
    targets = Table("", named(study.describe_targets(), captions))
    levers = list(map(captions.setting, study.levers))
    return [
        Section("Changes" if study.met else "Nearest miss", [Table("", edits)]),
        Section("Targets", [targets, Picture(plots.tuning, study)]),
        *_side_effects(study.original, study.model),
        Section("The search", [*details, *[Bullets(levers, "Every lever tried")] * bool(levers)]),
    ]


def _side_effects(before: Model[Any], after: Model[Any]) -> list[Section]:
    return [
        Section("New problems in the data", audit_blocks(after, _new_problems(after, before))),
        Section("Exact odds and reach", _exact_changes(before, after)),
    ]


def _exact_changes(before: Model[Any], after: Model[Any]) -> Iterator[Block]:
    """What a change to a deck does that needs no play to tell."""
    if not (isinstance(before, CardGame) and isinstance(after, CardGame)):
        return
    if before.card_set.deck_size and after.card_set.deck_size:
        old, new = before.odds(), after.odds()
        cards, matters = (_odds(new.cards, old.cards), _odds(new.matters, old.matters))
        yield _changed("Opening hands that hold each card", cards, folded=False)
        yield _changed("Opening hands that can build each matter", matters, folded=True)
    depths = whole(reaction_reachability, after, baseline=before)
    yield _changed("What is blocked, freed, or at another depth", depths, folded=True)


def _changed(caption: str, table: Tidy, *, folded: bool) -> Table:
    rows = table.data.loc[table.frame().query("changed").index]
    return Table(caption, replace(table, data=rows), folded=folded)


def _odds(after: pd.DataFrame, before: pd.DataFrame) -> Tidy:
    now, then = (
        Tidy("", measures(table, {"now": "probability"}), "now", shares=["now"])
        for table in (after, before)
    )
    return now.against(then)


def _new_problems(model: Model[Any], other: Model[Any]) -> pd.DataFrame:
    """The audit's errors and warnings that `other` does not have."""
    found, key = serious(model.findings), ["severity", "code", "subject"]
    return found[~found.set_index(key).index.isin(other.findings.set_index(key).index)]


def _tone(study: Study) -> Tone:
    if isinstance(study, Tuning):
        return "good" if study.sure else "warning" if study.met else "bad"
    if not isinstance(study, Comparison):
        return "plain"
    before, after = study.targets["before_met"], study.targets["after_met"]
    broken = _new_problems(study.after, study.before)["severity"] == "error"
    if broken.any() or (before & ~after).any():
        return "bad"
    return "plain" if after.empty else "good" if after.all() else "warning"


def _repeat(study: Study) -> Iterator[Block]:
    models = {"model": _first_version(study)}
    if isinstance(study, Comparison):
        models = {"before": study.before, "after": study.after}
    keywords = [f"{name}={value!r}" for name, value in {**study.arguments, **study.options}.items()]
    origins = {name: Origin(model) for name, model in models.items()}
    return repeating(origins, f"balance.{study.function}({', '.join([*models, *keywords])})")
