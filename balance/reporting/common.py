"""What the reports of both kinds of game share: the opening, the audit and the closing."""

import platform
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import tomlkit

import balance
from balance.display import replace_call, severity_text
from balance.files.reading import is_url
from balance.findings import grouped, serious, tally
from balance.formatting import counted, exact
from balance.model import Model
from balance.reporting.page import (
    Block,
    Bullets,
    Code,
    Issue,
    Issues,
    Page,
    Section,
    Table,
    Text,
    Tone,
)
from balance.result import Result

_LEADING_PROBLEMS = 3
_MAIN_PROBLEMS = 7
_LIBRARIES = ("numba", "numpy", "pandas", "scipy")


def game_page(
    model: Model[Any],
    result: Result | None,
    caveat: str,
    sections: Iterable[Section],
    how: str = "",
) -> Page:
    """The verdict and the main problems, then `sections`, then all that is needed to repeat it."""
    played = result.problems if result else model.findings.iloc[:0]
    problems = _by_gravity(played, model.findings)
    verdict = result.verdict if result else "No match could be played."
    if not model.findings.empty:
        verdict += f" The audit of the data has {tally(model.findings)}."
    return Page(
        title=model.name,
        subtitle=model.contents,
        verdict=verdict,
        tone=_tone(problems, result),
        method=result.method if result else model.unplayable or "",
        sections=[
            Section("Main problems", _main_problems(model, problems, caveat)),
            Section("Targets", _targets(result)),
            *sections,
            Section("Other findings", _other_findings(model, problems)),
            assumptions_section((result or model).assumptions),
            Section("To repeat this", [_command(model, result, how), *provenance(model)]),
        ],
    )


def measured(result: Result, table: pd.DataFrame, columns: Mapping[str, str]) -> pd.DataFrame:
    """The rows of `table` with each of `columns` (heading: column) in words, with its interval."""
    words = {
        heading: [result.describe(f"{column}.{subject}") for subject in table.index]
        for heading, column in columns.items()
    }
    names = {"name": table["name"]} if "name" in table and _names_add_something(table) else {}
    return pd.DataFrame(names | words, table.index)


def assumptions_section(assumptions: Sequence[str]) -> Section:
    if not assumptions:
        return Section("Assumptions", [Text("None: every setting was given.")])
    return Section("Assumptions", [Bullets(assumptions)])


def provenance(model: Model[Any], label: str = "") -> Iterator[Block]:
    """The edits and settings behind a model."""
    if model.edits:
        edits = [f"{name} = {exact(value)}" for name, value in model.edits.items()]
        yield Bullets(edits, f"{label}Parameters changed after loading")
    if model.settings:
        yield Code(tomlkit.dumps(model.settings), f"{label}{model.settings_name}, as played")


def versions() -> str:
    libraries = (f"{name} {version(name)}" for name in _LIBRARIES)
    return ", ".join(
        [f"balance {balance.__version__}", f"Python {platform.python_version()}", *libraries]
    )


def _names_add_something(table: pd.DataFrame) -> bool:
    return list(table["name"]) != list(table.index)


def _by_gravity(played: pd.DataFrame, audited: pd.DataFrame) -> pd.DataFrame:
    """Broken data first, as it spoils all else; then what play showed; then the audit's rest."""
    broken = audited["severity"] == "error"
    played = played[~played["code"].isin(audited["code"])]  # both may say that nothing happens
    ordered = pd.concat([audited[broken], played, audited[~broken]], ignore_index=True)
    return ordered.sort_values("severity", key=lambda level: level == "info", kind="stable")


def _main(problems: pd.DataFrame) -> pd.DataFrame:
    """The leading problems, and then the first of each other kind."""
    problems = serious(problems)
    leading = problems.index.isin(problems.index[:_LEADING_PROBLEMS])
    return problems[leading | ~problems["code"].duplicated()].head(_MAIN_PROBLEMS)


def _main_problems(model: Model[Any], problems: pd.DataFrame, caveat: str) -> Iterator[Block]:
    main = _main(problems)
    yield issues(model, main) if len(main) else Text("None was found.")
    if others := len(problems) - len(main):
        yield Text(f"{counted(others, 'lesser finding')} can be read under Other findings.")
    if caveat:
        yield Text(caveat, assumption=True)


def _other_findings(model: Model[Any], problems: pd.DataFrame) -> Iterator[Block]:
    others = problems.drop(_main(problems).index)
    if len(others):
        yield issues(model, grouped(others))


def issues(model: Model[Any], findings: pd.DataFrame) -> Issues:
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
    return f"{parameter.label or name}: {exact(parameter.value)} → {exact(value)}"


def _targets(result: Result | None) -> Iterator[Block]:
    if result is None or result.targets.empty:
        return
    yield Table("", result.describe_targets())
    if not result.targets["met"].all():
        yield Text("The command `balance tune` looks for the smallest change that meets them all.")


def _tone(problems: pd.DataFrame, result: Result | None) -> Tone:
    if (problems["severity"] == "error").any() or (result and not result.targets["met"].all()):
        return "bad"
    return "warning" if result is None or (problems["severity"] == "warning").any() else "good"


def _command(model: Model[Any], result: Result | None, how: str) -> Code:
    options = f" --runs {result.runs} --seed {result.seed}{how}" if result else ""
    command = f"balance report {shlex.quote(source_name(model))}{options}"
    return Code(f"{command}\n# {versions()}")


def source_name(model: Model[Any]) -> str:
    """A report is sent to others, so it tells nothing of the author's folders."""
    if is_url(model.source):
        return model.source
    return Path(model.source).name or "SOURCE"


def _short_path(model: Model[Any], file: str) -> str:
    if is_url(file):
        return file.partition("://")[2].partition("/")[2]
    path = Path(file)
    if not file or not (path.is_absolute() or path.exists()):
        return file
    source, path = Path(model.source).resolve(), path.resolve()
    return path.relative_to(source).as_posix() if source in path.parents else path.name
