"""`balance lab`: the notebooks, copied to where they can be edited, and JupyterLab on them."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import nbformat

from balance.cards.formats.download import URL_VARIABLE, parse_url, shown
from balance.cli import CRASHED
from balance.errors import DataError, without_secrets
from balance.examples import bundled
from balance.files.paths import is_url, user_path
from balance.files.writing import write_file
from balance.loading import load

FIRST = "01-start.ipynb"

_SOURCE_LINE = re.compile(r"^SOURCE *=.*$", re.MULTILINE)
_STATE_FOLDERS = (
    "JUPYTER_CONFIG_DIR",
    "JUPYTER_DATA_DIR",
    "JUPYTER_RUNTIME_DIR",
    "IPYTHONDIR",
    "MPLCONFIGDIR",
    "NUMBA_CACHE_DIR",
)


def split_arguments(arguments: list[str]) -> tuple[str | None, list[str]]:
    """The source, wherever it stands, and JupyterLab's options, as in `--port 9000 game.json`."""
    for position, word in enumerate(arguments):
        if not word.startswith("-") and not (position and _takes_value(arguments[position - 1])):
            return word, arguments[:position] + arguments[position + 1 :]
    return None, arguments


def _takes_value(word: str) -> bool:
    if not word.startswith("-") or "=" in word:
        return False
    from jupyterlab.labapp import LabApp

    return word.lstrip("-") not in LabApp.flags


def open_lab(source: str | None, options: list[str], mapping: Path | None = None) -> int:
    """Run JupyterLab with these options until it is stopped, and return its exit status.

    A URL's login and query reach the notebook's kernel in the environment, and are not saved.
    """
    if stray := next((option for option in options if _has_secrets(option)), None):
        raise DataError("would be passed to JupyterLab", file=stray, fix="Give one source only.")
    notebook = copy_notebooks(source, mapping)
    print(f"Opening {notebook}", flush=True)
    whole_url = {URL_VARIABLE: source} if source and _has_secrets(source) else {}
    status = _run(lab_command(notebook, options), os.environ | whole_url)
    return CRASHED if status == 1 else status


def _has_secrets(source: str) -> bool:
    return is_url(source) and without_secrets(source) != source


def lab_command(notebook: Path, options: list[str]) -> list[str]:
    """The default URL makes the address that JupyterLab prints open the notebook too."""
    address = [f"--LabApp.default_url=/lab/tree/{quote(notebook.name)}"]
    if any(re.search("default_url|root_dir|notebook.dir", option) for option in options):
        address = []
    return [sys.executable, "-m", "jupyterlab", str(notebook), *address, *options]


def copy_notebooks(source: str | None, mapping: Path | None = None) -> Path:
    """Copy the missing notebooks into `notebooks` here, and return the one to open."""
    originals, here = bundled("notebooks"), Path.cwd()
    folder = here if here.name == "notebooks" else here / "notebooks"
    first = (
        folder / FIRST if source is None else _first_notebook(originals, folder, source, mapping)
    )
    for original in sorted(originals.glob("*.ipynb")):
        if not (folder / original.name).exists():
            # The bytes alone: an installed file may be read-only, and its copy must not be.
            write_file(folder / original.name, original.read_bytes())
    return first


def _first_notebook(originals: Path, folder: Path, source: str, mapping: Path | None) -> Path:
    """The first notebook on this game: one that is there already, or else a new one."""
    if is_url(source):
        source = shown(parse_url(source.strip()))
    else:
        load(source, mapping=mapping)  # Data that cannot be used is refused before a browser opens.
        source = user_path(source).resolve().as_posix()
    line = f"SOURCE = {source!r}"
    if mapping:
        line = f"SOURCE, MAPPING = {source!r}, {user_path(mapping).resolve().as_posix()!r}"
    for number in count(1):
        path = folder / (FIRST if number == 1 else f"{Path(FIRST).stem}-{number}.ipynb")
        if not path.exists():
            write_file(path, _with_source(originals / FIRST, line))
            break
        if _sets(path, line):
            break
    return path


def _read(path: Path) -> nbformat.NotebookNode:
    return nbformat.reads(path.read_text(encoding="utf-8"), as_version=4)


def _with_source(path: Path, line: str) -> str:
    notebook = _read(path)
    for cell in notebook.cells if line.startswith("SOURCE, MAPPING") else ():
        cell.source = cell.source.replace("load(SOURCE)", "load(SOURCE, mapping=MAPPING)")
    for cell in notebook.cells:
        if "source" in cell.metadata.get("tags", ()):
            cell.source = _SOURCE_LINE.sub(lambda _: line, cell.source)
            return nbformat.writes(notebook) + "\n"
    raise DataError("has no cell tagged 'source'", file=path, fix="Install the package again.")


def _sets(path: Path, line: str) -> bool:
    try:
        return any(line in cell.source.splitlines() for cell in _read(path).cells)
    except (OSError, ValueError, AttributeError, nbformat.ValidationError):
        return False  # Whatever it is, it is the user's, and is left alone.


def _run(command: list[str], environment: dict[str, str]) -> int:
    with subprocess.Popen(command, env=environment) as lab:
        # Ctrl-C reaches JupyterLab too, which asks before it stops.
        earlier = {
            signal.SIGINT: signal.signal(signal.SIGINT, lambda *_: None),
            signal.SIGTERM: signal.signal(signal.SIGTERM, lambda *_: lab.terminate()),
        }
        try:
            return lab.wait()
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)


@contextmanager
def jupyter_state() -> Iterator[None]:
    """Where the home folder cannot be written, as in a container, Jupyter gets temporary ones."""
    if os.access(os.path.expanduser("~"), os.W_OK):  # noqa: PTH111, as Path.home() may raise
        yield
        return
    unset = [name for name in _STATE_FOLDERS if name not in os.environ]
    with TemporaryDirectory(prefix="balance-", ignore_cleanup_errors=True) as folder:
        os.environ.update({name: str(Path(folder, name.lower())) for name in unset})
        try:
            yield
        finally:
            for name in unset:
                del os.environ[name]
