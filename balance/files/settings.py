"""The file that a scenario or rules came from, and their way back into a copy of it."""

import os
import tomllib
from collections.abc import Callable, Mapping, MutableMapping
from pathlib import Path
from typing import Any, NamedTuple

from balance.errors import DataError, Source
from balance.files.paths import absolute, file_beside, is_url, root_of, user_path
from balance.files.reading import Settings, read_bytes, read_text, read_toml, splice
from balance.files.writing import changed_since_loaded, write_file
from balance.formatting import whole_if_possible


class SettingsOrigin(NamedTuple):
    """A settings file as it was when the game was loaded."""

    path: Path
    text: str | None  # None if it was looked for beside the data, and not found


def find_settings(
    given: Settings | None, name: str, *sources: Any
) -> tuple[Settings, SettingsOrigin | None]:
    """The settings that were given, or else the file called `name` beside one of the sources."""
    on_disk = [source for source in sources if _folder_of(source)]
    if given is None:
        given = next(filter(None, (file_beside(each, name) for each in on_disk)), None)
    if given is not None:
        return given, origin_of(given)
    if not on_disk:
        return {}, None
    return {}, SettingsOrigin(root_of(user_path(on_disk[0])).resolve() / name, None)


def origin_of(settings: Settings) -> SettingsOrigin | None:
    """Where settings come from, if from a file."""
    if isinstance(settings, Mapping):
        return None
    path = user_path(settings)
    return SettingsOrigin(absolute(path), read_text(path))


def export_settings(
    wanted: Mapping[str, Any],
    origin: SettingsOrigin | None,
    read: Callable[[Path], Mapping[str, Any]],
    source: Source,
    target: Path,
) -> None:
    """Write `wanted` as the least edit of its file, whose settings `read` gives in like form.

    `target` is the place of the game's main settings. Any other file keeps its own name, so that
    an export can be copied back over the game.
    """
    if origin is not None:
        _require_unchanged(origin, target.name)
    if origin is None or origin.text is None:
        if wanted:
            import tomlkit

            write_file(target, tomlkit.dumps(wanted))
        return
    folder = _folder_of(source)
    main = file_beside(folder, target.name) if folder and folder.is_dir() else None
    if main and main.samefile(origin.path):
        name = Path(main.name)
    else:
        name = _own_name(origin.path, folder, main)
        if main:
            write_file(target.with_name(main.name), read_bytes(main))
    old = read_text(origin.path)
    new = edit_toml(old, read(origin.path), wanted)
    write_file(target.parent / name, splice(read_bytes(origin.path), {(0, len(old)): new}))


def _require_unchanged(origin: SettingsOrigin, name: str) -> None:
    if origin.text is None:
        if origin.path.parent.is_dir() and (made := file_beside(origin.path.parent, name)):
            raise changed_since_loaded(made)
        return
    try:
        tables = read_toml(origin.path)
    except DataError as error:
        raise changed_since_loaded(origin.path, error) from None
    if tables != tomllib.loads(origin.text):
        raise changed_since_loaded(origin.path)


def _own_name(path: Path, folder: Path | None, main: Path | None) -> Path:
    if folder and path.is_relative_to(folder):
        return path.relative_to(folder)
    is_taken = main and main.name.casefold() == path.name.casefold()
    return Path(path.parent.name or "other", path.name) if is_taken else Path(path.name)


def _folder_of(source: object) -> Path | None:
    if not isinstance(source, str | os.PathLike) or source == "" or is_url(source):
        return None
    return root_of(user_path(source)).resolve()


def edit_toml(text: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    """`text`, which means `before`, edited to mean `after`."""
    import tomlkit

    document = tomlkit.parse(text.replace("\r\n", "\n"))
    _edit_table(document, before, after)
    return tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")


def _edit_table(
    table: MutableMapping[str, Any], before: Mapping[str, Any], after: Mapping[str, Any]
) -> None:
    spelling = {name: _spelling(table, name) for name in before}
    for name in before.keys() - after.keys():
        table.pop(spelling[name], None)
    for name, value in after.items():
        written = spelling.get(name, name)
        if not _edit_in_place(table.get(written), before.get(name), value):
            table[written] = _plain(value)


def _edit_in_place(node: Any, before: Any, after: Any) -> bool:
    """Whether `node` now means `after`; if not, it has to be replaced whole."""
    if before == after:
        return True
    if all(isinstance(each, Mapping) for each in (node, before, after)):
        changed = (name for name in before if before[name] != after.get(name))
        if any(_spelling(node, name) not in node for name in changed):
            return False
        _edit_table(node, before, after)
        return True
    if all(isinstance(each, list) for each in (node, before, after)) and len(before) <= len(after):
        for position, value in enumerate(after):
            if position >= len(before):
                node.append(_plain(value))
            elif not _edit_in_place(node[position], before[position], value):
                node[position] = _plain(value)
        return True
    return False


def _spelling(table: Mapping[str, Any], name: str) -> str:
    """Settings are read in any letter case."""
    if name in table:
        return name
    return next((key for key in table if key.casefold() == name.casefold()), name)


def _plain(value: Any) -> Any:
    """`whole_if_possible`, through tables and lists."""
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return whole_if_possible(value) if isinstance(value, float) else value
