"""The code at the end of a report, which runs as it is pasted where the report was written."""

import os
import platform
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from pprint import pformat
from typing import Any

import tomlkit

from balance.captions import Captions
from balance.display import replace_call
from balance.errors import DataError
from balance.examples import EXAMPLES, example
from balance.files.paths import is_url
from balance.formatting import exact
from balance.loading import load
from balance.model import Model
from balance.reporting.page import Block, Bullets, Code, Text
from balance.result import Result

_LIBRARIES = ("numba", "numpy", "pandas", "scipy")


class Origin:
    """How to get a model back. The shortest way is tried, and taken if it gives an equal model."""

    def __init__(self, model: Model[Any]) -> None:
        self.model = model
        self.arguments = _arguments(model) if model.source else []  # of `balance.load`, as code
        self.settings = tomlkit.dumps(model.settings)

    @property
    def code(self) -> str:
        """An expression that loads the model, edits and all; nothing if no file holds it."""
        edits = replace_call(self.model.edits) if self.model.edits else ""
        return f"balance.load({', '.join(self.arguments)}){edits}" if self.arguments else ""


def luck_of(result: Result) -> tuple[str, str]:
    """Its runs and its seed, as keywords and as options of the command."""
    return f"runs={result.runs}, seed={result.seed}", f"--runs {result.runs} --seed {result.seed}"


def repeating_report(
    origin: Origin, keywords: str = "", options: str = "--quick", remarks: Iterable[str] = ()
) -> Iterator[Block]:
    """`keywords` are those of `balance.report`, and `options` those of the command, if it can."""
    call = f'balance.report(model, "report.html"{keywords and ", "}{keywords})'
    return repeating({"model": origin}, "\n".join([*remarks, call]), options)


def repeating(origins: Mapping[str, Origin], call: str, options: str = "") -> Iterator[Block]:
    """`call` uses the models by these names. `options` are those of `balance report`."""
    lines = [f"{name} = {each.code}" for name, each in origins.items() if each.code]
    if absent := [f"`{name}`" for name, each in origins.items() if not each.code]:
        yield Text(
            f"No file holds {' or '.join(absent)} as it was played, so define that yourself. "
            "Its `export(folder)` writes it to files."
        )
    yield Code("\n".join(["import balance", "", *lines, call, f"# {_versions()}"]))
    first, *others = origins.values()
    if options and len(first.arguments) == 1 and not first.model.edits:
        source = first.model.source
        path = source if is_url(source) else _near(source)
        typed = f"~/{shlex.quote(path[2:])}" if path.startswith("~/") else shlex.quote(path)
        yield Code(f"balance report {typed} {options}", "From the command line")
    for name, each in origins.items():
        yield from _provenance(each, f"{name.capitalize()}: " if others else "")


def _arguments(model: Model[Any]) -> list[str]:
    mapping = _mapping(model)
    written = _near(mapping) if isinstance(mapping, str | Path) else mapping
    keywords = [] if mapping is None else [f"mapping={written!r}"]

    def arguments(settings: Any) -> list[str]:
        given = [] if settings is None else [pformat(settings, width=96, sort_dicts=False)]
        if isinstance(settings, Path):
            given = [repr(_near(settings))]
        return [_source_code(model.source), *given, *keywords]

    if is_url(model.source):  # A report does not call the server again.
        return arguments(model.settings or None)
    for settings in (None, *[model.settings_file] * bool(model.settings_file), model.settings):
        with suppress(DataError):
            loaded = load(model.source, settings, progress=False, mapping=mapping)
            if loaded.replace(model.edits) == model:
                return arguments(settings)
    return []


def _mapping(model: Any) -> Any:
    """The mapping that was given to read it, if any."""
    if model.kind == "cards":
        return model.card_set.mapping
    return model.catalogue.origin and model.catalogue.origin.mapping


def _source_code(source: str) -> str:
    if is_url(source):
        return repr(source)
    bundled = (name for name in EXAMPLES if example(name) == Path(source).resolve())
    return next((f"balance.example({name!r})" for name in bundled), repr(_near(source)))


def _near(file: str | Path) -> str:
    """A report is sent to others, so a path starts at the current folder or the home folder."""
    path, here, home = Path(file).resolve(), Path.cwd().resolve(), Path.home().resolve()
    if not path.is_relative_to(here) and path.is_relative_to(home):
        return f"~/{path.relative_to(home).as_posix()}"
    return Path(os.path.relpath(path, here) if path.drive == here.drive else path).as_posix()


def _provenance(origin: Origin, label: str) -> Iterator[Block]:
    """The edits and settings behind a model."""
    model = origin.model
    if model.edits:
        captions = Captions(model)
        edits = [
            f"{captions.setting(name)} = {exact(value)}" for name, value in model.edits.items()
        ]
        yield Bullets(edits, f"{label}Parameters changed after loading")
    if model.settings:
        yield Code(origin.settings, f"{label}{model.settings_name}, as played")


def _versions() -> str:
    libraries = (f"{name} {version(name)}" for name in _LIBRARIES)
    python = f"Python {platform.python_version()}"
    return ", ".join([f"balance {version('game-balance')}", python, *libraries])
