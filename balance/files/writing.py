"""Atomic writes: an output is whole or absent, and an interrupted write leaves the earlier one."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from balance.errors import DataError, Source
from balance.files.paths import is_url, user_path


def write_file(path: Source, content: str | bytes, *, overwrite: bool = False) -> Path:
    """Write `content` (text as UTF-8). Only with `overwrite` is an existing file replaced."""
    target = user_path(path)
    if os.path.lexists(target) and not overwrite:
        raise DataError("already exists", file=target, fix="Choose another name, or move it.")
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    with _draft(target) as draft:
        draft.write_bytes(data)
    return target


def changed_since_loaded(file: Source, why: DataError | None = None) -> DataError:
    """The refusal of an export that would undo what the user has saved since."""
    cause = "has changed since it was loaded" + (f" ({why.faults[0]})" if why else "")
    return DataError(cause, file=file, fix="Load it again, and repeat the change.")


def require_writable(target: Path) -> None:
    """Refuse now, rather than after a long simulation, a place where nothing can be made."""
    folder = next((each for each in target.absolute().parents if each.exists()), None)
    if folder is None or not folder.is_dir():
        raise DataError(f"cannot be written ({folder or target.anchor} is no folder)", file=target)
    if not os.access(folder, os.W_OK):
        cause = f"cannot be written (no permission in {folder})"
        raise DataError(cause, file=target, fix="Choose another folder.")


def file_stem(name: str) -> str:
    """A game's name as a file's. It comes from the data, so it may hold anything."""
    encoding = sys.getfilesystemencoding()
    name = name.encode(encoding, "ignore").decode(encoding)
    return re.sub(r"[^\w-]+", "-", name).strip("-")[:60] or "game"


def unity_folder_around(path: Path) -> Path | None:
    """The folder above `path` from which Unity imports every file, if there is one."""
    named = (each for each in reversed(path.parents) if each.name in ("Assets", "Packages"))
    return next((each for each in named if any(each.rglob("*.meta"))), None)


def unused_folder(path: Source, *, outside: Source | None = None) -> Path:
    """`path`, provided that it is absent or empty, and within neither `outside` nor Unity's."""
    target = user_path(path).resolve()
    if outside and not is_url(outside) and target.is_relative_to(user_path(outside).resolve()):
        cause = "is inside the game's own data, where each id would then be found twice"
        raise DataError(cause, file=path, fix="Choose a folder beside it.")
    if assets := unity_folder_around(target):
        cause = f"is inside {assets.name}, where Unity would find each guid and script twice"
        raise DataError(cause, file=path, fix=f"Choose a folder outside {assets}.")
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise DataError("already exists", file=path, fix="Choose a new or empty folder.")
    require_writable(target)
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
