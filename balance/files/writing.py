"""Atomic writes: an output is whole or absent, and an interrupted write leaves the earlier one."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from balance.errors import DataError, Source


def write_file(path: Source, content: str | bytes, *, overwrite: bool = False) -> Path:
    """Write `content` (text as UTF-8). Only with `overwrite` is an existing file replaced."""
    target = Path(path).expanduser()
    if target.exists() and not overwrite:
        raise DataError("already exists", file=target, fix="Choose another name, or move it.")
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    with _draft(target) as draft:
        draft.write_bytes(data)
    return target


def file_stem(name: str) -> str:
    """A game's name as a file's. It comes from the data, so it may hold anything."""
    return re.sub(r"[^\w-]+", "-", name).strip("-")[:60] or "game"


def unused_folder(path: Source, *, outside: Source | None = None) -> Path:
    """`path`, provided that it is absent or empty, and not within the folder `outside`."""
    target = Path(path).expanduser().resolve()
    if outside and target.is_relative_to(Path(outside).expanduser().resolve()):
        cause = "is inside the game's own data, where each id would then be found twice"
        raise DataError(cause, file=path, fix="Choose a folder beside it.")
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise DataError("already exists", file=path, fix="Choose a new or empty folder.")
    return target


@contextmanager
def new_folder(path: Source, *, outside: Source | None = None) -> Iterator[Path]:
    """Yield a folder to fill, which becomes the `unused_folder` at `path` when all went well."""
    target = unused_folder(path, outside=outside)
    with _draft(target) as draft:
        draft.mkdir()
        yield draft
        if target.exists():
            target.rmdir()


@contextmanager
def _draft(target: Path) -> Iterator[Path]:
    # Beside the target, because a rename is atomic only within one file system.
    draft = target.parent / f".balance-{uuid4().hex[:8]}.part"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(target)
    except OSError as error:
        raise DataError(f"cannot be written ({error.strerror or error})", file=target) from None
    finally:
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        elif draft.exists():
            draft.unlink()
