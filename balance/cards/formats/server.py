"""A source over HTTP: the documented server, the public backend, a hosted folder or one file."""

from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx

from balance.cards.formats.contents import Contents, is_refusal, leads_outside, outside_error
from balance.cards.formats.download import Client, parse_url, shown, without_login
from balance.cards.formats.layouts import INDEX_NAMES, KINDS, is_game
from balance.errors import DataError
from balance.files.reading import parse_json
from balance.files.tree import Node, Tree
from balance.montecarlo.progress import Progress, progress_bar


class _Routes(NamedTuple):
    """Where a server keeps things."""

    list_path: str
    indexes: tuple[str, ...]
    asset_lists: tuple[str, ...]
    by_id: bool = True


_ROUTES = (
    _Routes("{}/list.json", ("index.json", "index"), ("asset/list.json",)),
    _Routes("{}/list", ("index", "index.json"), ("asset/list",)),
    _Routes("{}s/list.json", INDEX_NAMES, ("assets/list.json", "assets/index.json"), by_id=False),
)


def read_server(address: str, progress: Progress, *, partial: bool) -> Contents:
    """What a server holds. Only a `partial` source may lack one of the three lists."""
    url = parse_url(address)
    contents, name = Contents(shown(url), url.host), PurePosixPath(url.path)
    is_file = name.suffix.lower() == ".json" or name.name == "index"
    with Client(url) as client:
        if not is_file and (routes := _find_routes(client, url)):
            return _read_listed(client, url, routes, contents, progress, partial)
        (body,) = client.get([url])
        # An address that names no file may as well be a site's front page.
        itself = _node(body, url) if is_file or (body and not _is_a_page(body)) else None
        if itself and is_game(itself.value):
            contents.name = name.stem or contents.name
            contents.take_game(itself)
            return contents
        root = _above(url, 2 if name.name == "list.json" else 1)
        is_index = name.name in (*INDEX_NAMES, "index", "list.json")
        if is_index and (routes := _find_routes(client, root)):
            contents.source = shown(root)
            return _read_listed(client, root, routes, contents, progress, partial)
        cause = "was not found" if is_file and not itself else "is not a card source"
        fix = "Expected card/list.json or card/list under it, or a whole game in one JSON file."
        raise DataError(cause, file=shown(url), fix=fix)


def _find_routes(client: Client, root: httpx.URL) -> _Routes | None:
    tries = ((routes, routes.list_path.format(kind)) for kind in KINDS for routes in _ROUTES)
    return next((routes for routes, path in tries if _first(client, root, path)), None)


def _read_listed(
    client: Client,
    root: httpx.URL,
    routes: _Routes,
    contents: Contents,
    progress: Progress,
    partial: bool,
) -> Contents:
    urls: dict[tuple[str, str], httpx.URL] = {}
    for kind in KINDS:
        if listed := _first(client, root, path := routes.list_path.format(kind)):
            with contents.faults.caught():
                for key, name in contents.take_list(kind, listed).items():
                    with contents.faults.caught():
                        urls[kind, key] = _under(root, _path_of(routes, kind, key, name, listed))
        elif not partial:
            fix = f"A source with no {kind}s still has their list, as {{}}."
            raise DataError("was not found", file=shown(_under(root, path)), fix=fix)
    if index := _first(client, root, *routes.indexes):
        with contents.faults.caught():
            contents.take_index(index)
    if assets := _first(client, root, *routes.asset_lists):
        with contents.faults.caught():
            contents.take_assets(assets)
    with progress_bar(progress, len(urls), "Downloading", "files") as advance:
        replies = client.get(list(urls.values()), advance)
    for ((kind, key), url), body in zip(urls.items(), replies, strict=True):
        with contents.faults.caught():
            if body is None:
                contents.note_absent(kind, key, shown(url), "is not on the server")
            else:
                contents.take_definition(kind, key, Tree(_value(body, url), shown(url)).top)
    return contents


def _path_of(routes: _Routes, kind: str, key: str, name: str, listed: Node) -> str:
    """That of a listed definition. An id of bare dots would be taken for a folder."""
    if routes.by_id:
        return f"{kind}/id/{key.replace('.', '%2E') if key in ('.', '..') else quote(key, safe='')}"
    if leads_outside(name):
        raise outside_error(name, listed.tree.file, key)
    steps = name.removesuffix(".json").replace("\\", "/")
    return f"{kind}s/{quote(steps)}.json"


def _first(client: Client, root: httpx.URL, *paths: str) -> Node | None:
    """The JSON at the first of these paths at which the server has something."""
    urls = (_under(root, path) for path in paths)
    return next(filter(None, (_node(client.get([url])[0], url) for url in urls)), None)


def _node(body: bytes | None, url: httpx.URL) -> Node | None:
    if body is None or is_refusal(value := _value(body, url)):
        return None
    return Tree(value, shown(url)).top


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


def _under(root: httpx.URL, path: str) -> httpx.URL:
    try:
        return root.copy_with(path=f"{_encoded_path(root).rstrip('/')}/{path}")
    except httpx.InvalidURL:
        raise DataError(f"{path!r:.60} is too long for a URL", file=shown(root)) from None


def _above(url: httpx.URL, levels: int) -> httpx.URL:
    return url.copy_with(path=_encoded_path(url).rstrip("/").rsplit("/", levels)[0] + "/")


def _encoded_path(url: httpx.URL) -> str:
    return url.raw_path.decode("ascii").partition("?")[0]
