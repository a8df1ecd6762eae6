"""The code at the end of a report, which runs as it is pasted where the report was written."""

import os
import platform
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from pprint import pformat
from typing import Any, NamedTuple

import tomlkit

import balance
from balance.captions import Captions
from balance.cards.model import CardGame
from balance.display import replace_call
from balance.economy.model import Economy
from balance.errors import DataError
from balance.examples import EXAMPLES, example
from balance.files.paths import is_url
from balance.formatting import exact
from balance.loading import load
from balance.model import Model
from balance.reporting.page import Block, Bullets, Code, Text

_LIBRARIES = ("numba", "numpy", "pandas", "scipy")


class _Loading(NamedTuple):
    """How to get a model back: the arguments of `balance.load` as code, then its edits."""

    arguments: list[str]
    edits: Mapping[str, float]

    @property
    def code(self) -> str:
        edits = replace_call(self.edits) if self.edits else ""
        return f"balance.load({', '.join(self.arguments)}){edits}"


def repeating(models: Mapping[str, Model[Any]], call: str, command: str = "") -> Iterator[Block]:
    """`call` uses the models by these names. `command` has the options of `balance report`."""
    loadings = {name: _loading(model) for name, model in models.items()}
    lines = [f"{name} = {each.code}" for name, each in loadings.items() if each]
    if absent := [f"`{name}`" for name, each in loadings.items() if each is None]:
        yield Text(
            f"No file holds {' or '.join(absent)} as it was played, so define that yourself. "
            "Its `export(folder)` writes it to files."
        )
    yield Code("\n".join(["import balance", "", *lines, call, f"# {_versions()}"]))
    only, *others = loadings.values()
    if command and not others and only and len(only.arguments) == 1 and not only.edits:
        source = next(iter(models.values())).source
        path = source if is_url(source) else _near(source)
        typed = f"~/{shlex.quote(path[2:])}" if path.startswith("~/") else shlex.quote(path)
        yield Code(f"balance report {typed} {command}", "From the command line")
    for name, model in models.items():
        yield from _provenance(model, f"{name.capitalize()}: " if len(models) > 1 else "")


def loading_code(model: Model[Any]) -> str | None:
    """An expression that loads this model, edits and all; None if no file holds it."""
    loading = _loading(model)
    return loading.code if loading else None


def _loading(model: Model[Any]) -> _Loading | None:
    """The shortest way that gives an equal model, which is tried; None if no way does."""
    if not model.source:
        return None
    mapping = _mapping(model)
    written = _near(mapping) if isinstance(mapping, str | Path) else mapping
    source, settings = _source_code(model.source), pformat(model.settings, 4, 96, sort_dicts=False)
    keywords = [] if mapping is None else [f"mapping={written!r}"]
    if is_url(model.source):  # A report does not call the server again.
        return _Loading([source, *[settings] * bool(model.settings), *keywords], model.edits)
    ways: list[tuple[Any, list[str]]] = [(None, []), (model.settings, [settings])]
    if model.settings_file:
        ways.insert(1, (model.settings_file, [repr(_near(model.settings_file))]))
    for given, code in ways:
        with suppress(DataError):
            loaded = load(model.source, given, progress=False, mapping=mapping)
            if loaded.replace(model.edits) == model:
                return _Loading([source, *code, *keywords], model.edits)
    return None


def _mapping(model: Model[Any]) -> Any:
    """The mapping that was given to read it, if any."""
    if isinstance(model, CardGame):
        return model.card_set.mapping
    origin = model.catalogue.origin if isinstance(model, Economy) else None
    return origin and origin.mapping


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


def _provenance(model: Model[Any], label: str) -> Iterator[Block]:
    """The edits and settings behind a model."""
    if model.edits:
        captions = Captions(model)
        edits = [
            f"{captions.setting(name)} = {exact(value)}" for name, value in model.edits.items()
        ]
        yield Bullets(edits, f"{label}Parameters changed after loading")
    if model.settings:
        yield Code(tomlkit.dumps(model.settings), f"{label}{model.settings_name}, as played")


def _versions() -> str:
    libraries = (f"{name} {version(name)}" for name in _LIBRARIES)
    python = f"Python {platform.python_version()}"
    return ", ".join([f"balance {balance.__version__}", python, *libraries])
