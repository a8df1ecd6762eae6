"""The outline that the reports of both kinds of game share: problems first, assumptions last."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from balance.captions import Captions
from balance.display import replace_call, severity_text
from balance.files.paths import is_url
from balance.findings import grouped, serious, tally
from balance.formatting import counted, exact
from balance.model import Model
from balance.plots.exhibits import Exhibit
from balance.reporting.page import (
    Block,
    Bullets,
    Code,
    Issue,
    Issues,
    Page,
    Picture,
    Section,
    Table,
    Text,
    Tone,
)
from balance.reporting.repeating import Origin
from balance.result import Result

_LEADING_PROBLEMS = 3
_MAIN_PROBLEMS = 7


class Outline:
    """The report of a game. Make it first: it does at once all that needs no result."""

    def __init__(self, model: Model[Any]) -> None:
        self.model, self.audited, self.origin = model, model.findings, Origin(model)

    def page(
        self,
        result: Result | None,
        caveat: str,
        sections: Iterable[Section],
        repeat: Iterable[Block],
        output: Iterable[Block] = (),
        searched: pd.DataFrame | None = None,
    ) -> Page:
        """The verdict and the main problems, then `sections`, then how to repeat it.

        `output` is what the game makes, which comes early. `searched` are findings from searches,
        which count as those of play.
        """
        model, audited, more = self.model, self.audited, ""
        played = result.problems if result else audited.iloc[:0]
        if searched is not None:
            searched = searched[~searched["code"].isin(audited["code"])]
            played = pd.concat([searched, played], ignore_index=True)
            more = f" The search for the best plans has {tally(searched)}."
        problems = _by_gravity(played, audited)
        verdict = result.verdict if result else "No match could be played."
        others = problems.drop(_main(problems).index)
        return Page(
            title=model.name,
            subtitle=model.contents,
            verdict=verdict,
            remarks=more + audit_sentence(audited),
            tone=_tone(problems, result),
            method=result.method if result else model.unplayable or "",
            sections=[
                Section("Main problems", _main_problems(model, problems, caveat)),
                Section("All the fixes together", _together(result)),
                Section("Throughput", output),
                Section("Targets", _targets(result)),
                *sections,
                Section("Other findings", audit_blocks(model, others)),
                assumptions_section((result or model).assumptions),
                Section("To repeat this", repeat),
            ],
        )


def exhibited(
    exhibits: Iterable[Exhibit], data: Model[Any] | Result, *topics: str
) -> Iterator[Block]:
    """Those plots on these topics that have something to tell, each under its caption."""
    played = isinstance(data, Result)
    model = data.model if isinstance(data, Result) else data
    for each in exhibits:
        drawable = each.topic in topics and (played or not each.needs_play)
        if drawable and each.applies(model) and each.reported(data):
            graph = each.graph(data) if each.graph else None
            if graph is None or graph.nodes:
                yield from [Text(each.caption)] * bool(each.caption)
                yield Picture(each.plot, data, graph)


def audit_sentence(findings: pd.DataFrame) -> str:
    return "" if findings.empty else f" The audit of the data has {tally(findings)}."


def named(table: pd.DataFrame, captions: Captions, title: str = "metric") -> pd.DataFrame:
    """A table by metric or by setting, in the game's words. The name to type comes last."""
    words = table.index.map(captions.metric if title == "metric" else captions.setting)
    return table.assign(**{"in code": table.index}).set_axis(words.rename(title))


def assumptions_section(assumptions: Sequence[str]) -> Section:
    if not assumptions:
        return Section("Assumptions", [Text("None: every setting was given.")])
    return Section("Assumptions", [Bullets(assumptions)])


def _by_gravity(played: pd.DataFrame, audited: pd.DataFrame) -> pd.DataFrame:
    """Broken data first, as it spoils all else; then what play showed; then the audit's rest."""
    broken = audited["severity"] == "error"
    played = played[~played["code"].isin(audited["code"])]  # both may say that nothing happens
    ordered = pd.concat([audited[broken], played, audited[~broken]], ignore_index=True)
    # The audit and play may both show that nothing happens.
    ordered = ordered[~(ordered["code"].duplicated() & (ordered["code"] == "nothing-happens"))]
    return ordered.sort_values("severity", key=lambda level: level == "info", kind="stable")


def _main(problems: pd.DataFrame) -> pd.DataFrame:
    """The leading problems, and then the first of each other kind."""
    problems = serious(problems)
    leading = problems.index.isin(problems.index[:_LEADING_PROBLEMS])
    return problems[leading | ~problems["code"].duplicated()].head(_MAIN_PROBLEMS)


def _main_problems(model: Model[Any], problems: pd.DataFrame, caveat: str) -> Iterator[Block]:
    main = _main(problems)
    yield _issues(model, main) if len(main) else Text("None was found.")
    if others := len(problems) - len(main):
        yield Text(f"See also {counted(others, 'smaller finding')}, under Other findings.")
    if caveat:
        yield Text(caveat, assumption=True)


def _together(result: Result | None) -> Iterator[Block]:
    """One set of changes, unless a single problem has said it all."""
    if result and len(serious(result.symptoms)) > 1 and (fix := result.fix).changes:
        yield Text(fix.text)
        yield Code(f"model{replace_call(fix.changes)}")


def audit_blocks(model: Model[Any], findings: pd.DataFrame) -> Iterator[Block]:
    """The first findings of each kind and, if that leaves any out, a table of them all."""
    shown = grouped(findings)
    if len(shown):
        yield _issues(model, shown)
    if len(shown) < len(findings):
        table = findings[["subject", "code", "problem", "reason", "fix"]]
        yield Table("Every one of these findings", table.reset_index(drop=True), folded=True)


def _issues(model: Model[Any], findings: pd.DataFrame) -> Issues:
    """Findings as a numbered list, without the author's folders."""
    return Issues(
        [
            Issue(
                severity_text(row.severity),
                row.code,
                row.problem,
                row.reason,
                row.fix,
                [_change(model, *change) for change in (row.changes or {}).items()],
                f"model{replace_call(row.changes)}" if row.changes else "",
                _short_path(model, row.file),
            )
            for row in findings.itertuples(index=False)
        ]
    )


def _change(model: Model[Any], name: str, value: float) -> str:
    parameter = model.parameter_specs[name]
    return f"{parameter.label or name}, {exact(parameter.value)} → {exact(value)}"


def _targets(result: Result | None) -> Iterator[Block]:
    if result is None or result.targets.empty:
        return
    yield Table("", named(result.describe_targets(), Captions(result.model)))
    if not result.targets["met"].all():
        yield Text("The command `balance tune` looks for the smallest change that meets them all.")


def tone_of(findings: pd.DataFrame) -> Tone:
    severities = set(findings["severity"])
    return "bad" if "error" in severities else "warning" if "warning" in severities else "good"


def _tone(problems: pd.DataFrame, result: Result | None) -> Tone:
    if result is None:
        return "bad" if tone_of(problems) == "bad" else "warning"
    return tone_of(problems) if result.targets["met"].all() else "bad"


def _short_path(model: Model[Any], file: str) -> str:
    if is_url(file):
        return file.partition("://")[2].partition("/")[2]
    path = Path(file)
    if not file or not (path.is_absolute() or path.exists()):
        return file
    source, path = Path(model.source).resolve(), path.resolve()
    return path.relative_to(source).as_posix() if source in path.parents else path.name
