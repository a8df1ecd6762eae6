"""A source over HTTP: the documented server, the public backend, a hosted folder or one file."""

import asyncio
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx

from balance.cards.formats import download
from balance.cards.formats.contents import INDEX_NAMES, KINDS, Contents, is_refusal
from balance.cards.formats.download import Client, naming_the_proxy, parse_url, shown, without_login
from balance.cards.formats.single import is_game, read_game
from balance.cards.formats.source_files import leads_outside, outside_error
from balance.errors import DataError
from balance.files.reading import parse_json
from balance.files.tree import Node, Tree
from balance.montecarlo.progress import Progress, progress_bar


class _Layout(NamedTuple):
    """Where a server keeps things."""

    list_path: str
    indexes: tuple[str, ...]
    asset_lists: tuple[str, ...]
    by_id: bool = True


_LAYOUTS = (
    _Layout("{}/list.json", ("index.json", "index"), ("asset/list.json",)),
    _Layout("{}/list", ("index", "index.json"), ("asset/list",)),
    _Layout("{}s/list.json", INDEX_NAMES, ("assets/list.json", "assets/index.json"), by_id=False),
)


class _Entry(NamedTuple):
    kind: str
    listed_id: str
    url: httpx.URL


def read_server(address: str, progress: Progress, *, partial: bool) -> Contents:
    """What a server holds. Only a `partial` source may lack one of the three lists."""
    url = parse_url(address)
    with naming_the_proxy(url):
        return _download(url, progress, partial)


def _download(url: httpx.URL, progress: Progress, partial: bool) -> Contents:
    contents = Contents(shown(url), url.host)
    entries = download.run(_read_lists(url, contents, partial))
    replies: dict[_Entry, bytes | None] = {}
    counted = 0
    with progress_bar(progress, len(entries), "Downloading", "files") as advance:

        def show_progress() -> None:
            nonlocal counted
            done = len(replies)
            advance(done - counted)
            counted = done

        if entries:
            download.run(_fetch_all(url, entries, replies), show_progress)
    for entry in entries:
        with contents.faults.caught():
            _take(entry, replies[entry], contents)
    return contents


async def _read_lists(url: httpx.URL, contents: Contents, partial: bool) -> list[_Entry]:
    """Read all but the listed definitions, and say where those are."""
    name = PurePosixPath(url.path)
    is_file = name.suffix.lower() == ".json" or name.name == "index"
    async with Client(url) as client:
        if not is_file and (layout := await _find_layout(client, url)):
            return await _read_layout(client, url, layout, contents, partial)
        itself = await _look(client, url) if is_file else await _look_for_game(client, url)
        if itself and is_game(itself.value):
            contents.name = name.stem or contents.name
            read_game(itself, contents)
            return []
        root = _above(url, 2 if name.name == "list.json" else 1)
        is_index = name.name in (*INDEX_NAMES, "index", "list.json")
        if is_index and (layout := await _find_layout(client, root)):
            contents.source = shown(root)
            return await _read_layout(client, root, layout, contents, partial)
    cause = "was not found" if is_file and not itself else "is not a card source"
    fix = "Expected card/list.json or card/list under it, or a whole game in one JSON file."
    raise DataError(cause, file=shown(url), fix=fix)


async def _find_layout(client: Client, root: httpx.URL) -> _Layout | None:
    for kind in KINDS:
        for layout in _LAYOUTS:
            if await _look(client, _under(root, layout.list_path.format(kind))):
                return layout
    return None


async def _read_layout(
    client: Client, root: httpx.URL, layout: _Layout, contents: Contents, partial: bool
) -> list[_Entry]:
    entries: list[_Entry] = []
    for kind in KINDS:
        url = _under(root, layout.list_path.format(kind))
        if listed := await _look(client, url):
            with contents.faults.caught():
                entries += _entries(root, layout, kind, listed, contents)
        elif not partial:
            fix = f"A source with no {kind}s still has their list, as {{}}."
            raise DataError("was not found", file=shown(url), fix=fix)
    if index := await _first(client, root, layout.indexes):
        with contents.faults.caught():
            contents.take_index(index)
    if assets := await _first(client, root, layout.asset_lists):
        with contents.faults.caught():
            contents.take_assets(assets)
    return entries


def _entries(
    root: httpx.URL, layout: _Layout, kind: str, listed: Node, contents: Contents
) -> Iterator[_Entry]:
    for key, name in contents.take_list(kind, listed).items():
        with contents.faults.caught():
            if layout.by_id:
                path = f"{kind}/id/{_segment(key)}"
            elif leads_outside(name):
                raise outside_error(name, listed.tree.file, key)
            else:
                parts = name.removesuffix(".json").replace("\\", "/").split("/")
                path = f"{kind}s/{'/'.join(quote(part, safe='') for part in parts)}.json"
            yield _Entry(kind, key, _under(root, path))


async def _fetch_all(
    url: httpx.URL, entries: Sequence[_Entry], replies: dict[_Entry, bytes | None]
) -> None:
    """Fill `replies`. The first request that fails for good ends the others."""
    waiting = iter(entries)

    async def work(client: Client) -> None:
        for entry in waiting:
            replies[entry] = await client.get(entry.url)

    try:
        async with Client(url) as client, asyncio.TaskGroup() as group:
            for _ in range(download.AT_ONCE):
                group.create_task(work(client))
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


def _take(entry: _Entry, body: bytes | None, contents: Contents) -> None:
    file = shown(entry.url)
    if body is None:
        contents.note_absent(entry.kind, entry.listed_id, file, "is not on the server")
    else:
        contents.take_definition(
            entry.kind, entry.listed_id, Tree(_value(body, entry.url), file).top
        )


async def _first(client: Client, root: httpx.URL, paths: Sequence[str]) -> Node | None:
    for path in paths:
        if reply := await _look(client, _under(root, path)):
            return reply
    return None


async def _look(client: Client, url: httpx.URL) -> Node | None:
    """The JSON at an address, or None if the server has nothing there."""
    body = await client.get(url)
    if body is None:
        return None
    value = _value(body, url)
    return None if is_refusal(value) else Tree(value, shown(url)).top


async def _look_for_game(client: Client, url: httpx.URL) -> Node | None:
    """As `_look`, for an address that may as well be a site's front page."""
    body = await client.get(url)
    if not body or _is_a_page(body):
        return None
    return Tree(parse_json(body, shown(url)), shown(url)).top


def _value(body: bytes, url: httpx.URL) -> Any:
    file = shown(url)
    if _is_a_page(body):
        fix = "Give the address of the data itself (its raw form, on a code host)."
        raise DataError("is a web page, not JSON", file=file, fix=fix)
    value = parse_json(body, file)
    if not is_refusal(value):
        return value
    value["message"] = without_login(str(value["message"]), url)
    # The backend's replies may carry a status of their own, under an HTTP status of 200.
    code = str(value.get("code", value.get("status")))
    if code.startswith(("4", "5")) and code not in ("404", "410"):
        raise DataError(f"the server answered {code:.20}: {value['message']!r:.100}", file=file)
    return value


def _is_a_page(body: bytes) -> bool:
    return body.lstrip().startswith(b"<")


def _segment(listed_id: str) -> str:
    """An id as one step of a path. Bare dots would be taken for folders."""
    return listed_id.replace(".", "%2E") if listed_id in (".", "..") else quote(listed_id, safe="")


def _under(root: httpx.URL, path: str) -> httpx.URL:
    try:
        return root.copy_with(path=f"{_encoded_path(root).rstrip('/')}/{path}")
    except httpx.InvalidURL:
        raise DataError(f"{path!r:.60} is too long for a URL", file=shown(root)) from None


def _above(url: httpx.URL, levels: int) -> httpx.URL:
    return url.copy_with(path=_encoded_path(url).rstrip("/").rsplit("/", levels)[0] + "/")


def _encoded_path(url: httpx.URL) -> str:
    return url.raw_path.decode("ascii").partition("?")[0]
