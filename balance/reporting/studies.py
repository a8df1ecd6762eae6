"""The report of a comparison, a sweep, a sensitivity or a tuning."""

from collections.abc import Iterator

from balance import plots
from balance.reporting.common import assumptions_section, provenance, source_name, versions
from balance.reporting.page import Block, Code, Page, Picture, Section, Table, Text, Tone
from balance.studies import Comparison, Sweep, Tuning
from balance.studies.study import Study


def study_page(study: Study) -> Page:
    tables = [Table(caption, table) for caption, table in study.describe().items()]
    return Page(
        title=study.model.name,
        subtitle=f"{type(study).__name__} · {study.model.contents}",
        verdict=study.verdict,
        tone=_tone(study),
        method=study.method,
        sections=[
            Section("What was found", [*map(Text, study.details), *_pictures(study), *tables]),
            assumptions_section(study.assumptions),
            Section("To repeat this", _repeat(study)),
        ],
    )


def _pictures(study: Study) -> Iterator[Picture]:
    if isinstance(study, Comparison):
        yield Picture(plots.comparison, study)
    elif isinstance(study, Tuning):
        yield Picture(plots.tuning, study)
    elif isinstance(study, Sweep):
        yield from (Picture(plots.sweep, study, metric=metric) for metric in study.shown)
    else:
        yield Picture(plots.tornado, study)


def _tone(study: Study) -> Tone:
    if isinstance(study, Tuning):
        return "good" if study.met else "bad"
    if not isinstance(study, Comparison) or study.targets.empty:
        return "plain"
    before, after = study.targets["before_met"], study.targets["after_met"]
    return "good" if after.all() else "bad" if (before & ~after).any() else "warning"


def _repeat(study: Study) -> Iterator[Block]:
    models = {"": study.original if isinstance(study, Tuning) else study.model}
    if isinstance(study, Comparison):
        models = {"Before: ": study.before, "After: ": study.after}
    sources = [f"{label or 'Data: '}{source_name(model)}" for label, model in models.items()]
    settings = {"runs": study.runs, "seed": study.seed, **study.options}
    keywords = ", ".join(f"{name}={value!r}" for name, value in settings.items())
    yield Code("\n".join([*sources, keywords, versions()]))
    for label, model in models.items():
        yield from provenance(model, label)
