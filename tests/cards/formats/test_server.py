import _thread
import asyncio
import gzip
import json
import socket
import threading
import time

import pytest

import balance
from balance import limits
from balance.cards.formats import download
from balance.cards.formats.saving import one_file
from balance.cards.formats.sources import read_card_set
from tests.cards.formats.games import (
    as_bytes,
    backend_files,
    cache_files,
    codes,
    refusal,
    server_files,
    small_game,
)
from tests.cards.formats.servers import (
    backend_routes,
    cut_short,
    dripping,
    endless,
    silent,
    status,
)

CLEAN = read_card_set(small_game())
CARD = "card/id/card-o"


def with_card(route):
    return server_files(small_game()) | {CARD: route}


@pytest.mark.parametrize(
    ("layout", "ending"),
    [
        (server_files, ""),
        (server_files, "/index.json"),
        (server_files, "/card/list.json"),
        (backend_routes, "/"),
        (backend_routes, "/index"),
        (cache_files, ""),
        (backend_files, "/description.json"),
    ],
)
def test_every_server_gives_the_same_set(serve, layout, ending):
    server = serve({f"jeux/化 学/{name}": value for name, value in layout(small_game()).items()})
    cards = read_card_set(f"{server.url}/jeux/化 学{ending}")
    assert cards == CLEAN
    assert list(cards.matters) == list(CLEAN.matters)
    assert not codes(cards)


@pytest.mark.parametrize("name", ["game.json", "index.json", "raw/17"])
def test_one_file(serve, name):
    assert read_card_set(f"{serve({name: small_game()}).url}/{name}") == CLEAN


def test_the_recorded_public_backend(serve, outside):
    replies = json.loads((outside / "paper-chemis" / "replies.json").read_bytes())
    routes = {path[1:]: status(reply["status"], reply["body"]) for path, reply in replies.items()}
    cards = read_card_set(serve(routes).url)
    on_disk = read_card_set(outside / "paper-chemis" / "resources")
    assert cards == on_disk
    assert (cards.info, cards.assets, codes(cards)) == (
        on_disk.info,
        on_disk.assets,
        codes(on_disk),
    )


def test_ids_with_reserved_characters(serve):
    ids = ["a/b", "a?b=c#d", "50%", "%41", "a b+c", ".", "..", "../x", "点燃·升温"]
    game = {"name": "x", "cards": [{"id": key} for key in ids], "matters": [], "reactions": []}
    server = serve(server_files(game))
    assert read_card_set(server.url) == read_card_set(game)
    assert {"/card/id/a%2Fb", "/card/id/%2E%2E", "/card/id/%2541"} <= set(server.paths)


@pytest.mark.parametrize("route", [status(404), {"message": "No Card card-o"}])
def test_a_definition_that_the_server_lacks_is_a_finding(serve, route):
    server = serve(with_card(route))
    cards = read_card_set(server.url)
    assert codes(cards) == [("missing-definition", "card-o")]
    assert cards.findings[0].file == f"{server.url}/{CARD}"
    assert len(cards.cards) == 2


@pytest.mark.parametrize(
    ("route", "expected", "requests"),
    [
        (status(500), "500 Internal Server Error", 3),
        (status(429), "429 Too Many Requests", 3),
        (status(403), "403 Forbidden", 1),
        (cut_short, "cut short", 3),
        (status(200, b"junk", Content_Encoding="gzip"), "damaged", 3),
        (status(200, gzip.compress(b"{}")[:-4], Content_Encoding="gzip"), "cut short", 3),
        (status(302, Location=f"/{CARD}"), "redirects more than 5 times", 6),
        (b"<!doctype html>", "is a web page", 1),
        (b"", "is empty", 1),
        ({"code": "500", "message": "No database"}, "No database", 1),
        (endless, "more than the limit", 1),
        (status(200, Content_Length=10**10), "more than the limit", 1),
        (status(200, gzip.compress(b" " * 2**24), Content_Encoding="gzip"), "the limit", 1),
    ],
)
def test_a_failed_request_is_an_error_that_names_the_url(serve, route, expected, requests):
    server = serve(with_card(route))
    message = refusal(server.url)
    assert message.startswith(f"{server.url}/{CARD}: ")
    assert expected in message
    assert server.paths.count(f"/{CARD}") == requests


@pytest.mark.parametrize(
    ("route", "limit"), [(silent, "SILENCE_SECONDS"), (dripping, "REQUEST_SECONDS")]
)
def test_a_slow_server_is_given_up(serve, monkeypatch, route, limit):
    monkeypatch.setattr(download, limit, 0.2)
    assert "took too long" in refusal(serve({}, other=route).url)


@pytest.mark.parametrize("path", ["index.json", "asset/list.json", "matter/list.json"])
def test_a_failure_is_never_taken_for_an_absent_file(serve, path):
    server = serve(server_files(small_game()) | {path: status(503)})
    assert refusal(server.url).startswith(f"{server.url}/{path}: ")


def test_a_port_where_nothing_listens(serve):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{unused.getsockname()[1]}"
        assert refusal(address).startswith(f"{address}/card/list.json: the request failed 3 times")


def test_only_an_expansion_may_lack_a_list(serve):
    server = serve({"matter/list": {"o3": "o3"}, "matter/id/o3": {"composition": ["O"] * 3}})
    assert "card/list: was not found" in refusal(server.url)
    assert read_card_set(server.url, base=CLEAN).matters["o3"].needs == {"card-o": 3}


def test_a_passing_failure_is_retried_and_a_redirect_followed(serve):
    answers = [status(503), cut_short, status(307, Location="/moved")]
    packed = gzip.compress(as_bytes(small_game()["cards"][1]))
    routes = with_card(lambda handler: answers.pop(0)(handler))
    routes["moved"] = status(200, packed, Content_Encoding="gzip")
    assert read_card_set(serve(routes).url) == CLEAN


def test_credentials_go_to_their_server_alone_and_are_never_shown(serve, caplog):
    caplog.set_level("INFO")
    elsewhere = serve({}, other=status(401))
    server = serve(with_card(status(302, Location=elsewhere.url)))
    address = server.url.replace("//", "//name:s3cret@") + "/?key=t0ken"
    message = refusal(address)
    assert "401" in message
    assert "s3cret" not in message + caplog.text
    assert "t0ken" not in message + caplog.text
    assert all(request.headers["Authorization"] for request in server.requests)
    assert all(path.endswith("?key=t0ken") for path in server.paths)
    assert [request.headers["Authorization"] for request in elsewhere.requests] == [None]
    server.routes[CARD] = status(404)
    kept = repr(read_card_set(address))
    assert "s3cret" not in kept
    assert "t0ken" not in kept


def test_addresses_that_hold_no_game(serve):
    server = serve({"": b"<html>", "other.json": [1]})
    assert "is not a card source" in refusal(server.url)
    assert "is not a card source" in refusal(f"{server.url}/other.json")
    assert "was not found" in refusal(f"{server.url}/game.json")
    assert "needs http(s)://" in refusal(server.url.replace("http", "ftp"))
    assert "not a valid URL" in refusal(f"{server.url}x")


def test_a_hosted_list_cannot_name_a_file_outside(serve):
    server = serve(cache_files(small_game()) | {"cards/list.json": {"x": "../../secret"}})
    assert "outside the source" in refusal(server.url)
    assert not any("secret" in path for path in server.paths)


def test_the_size_of_all_replies_is_limited(serve, monkeypatch):
    monkeypatch.setattr(limits, "CARD_SOURCE_BYTES", 500)
    assert "bytes of replies" in refusal(serve(server_files(small_game())).url)


def test_a_few_requests_run_at_a_time_and_are_counted(serve):
    together = threading.Barrier(download.AT_ONCE, timeout=20)
    connections = set()

    def card(handler):
        connections.add(handler.client_address)
        together.wait()
        handler.reply(200, {})

    lists = {"card/list.json": dict.fromkeys(range(4 * download.AT_ONCE), "x")}
    routes = lists | {"matter/list.json": {}, "reaction/list.json": {}}
    routes |= {f"card/id/{key}": card for key in lists["card/list.json"]}
    steps = []
    cards = read_card_set(serve(routes).url, progress=steps.append)
    assert len(cards.cards) == sum(steps) == 4 * download.AT_ONCE
    assert len(connections) == download.AT_ONCE


def test_inside_a_running_event_loop(serve):
    async def cell():
        return read_card_set(serve(server_files(small_game())).url)

    assert asyncio.run(cell()) == CLEAN


def test_ctrl_c_ends_the_download(serve):
    hung_up = threading.Event()

    def interrupt(handler):
        time.sleep(0.1)
        _thread.interrupt_main()
        handler.rfile.read(1)
        hung_up.set()

    server = serve(with_card(interrupt))
    with pytest.raises(KeyboardInterrupt):
        read_card_set(server.url)
    assert hung_up.wait(download.SILENCE_SECONDS / 2)
    assert server.paths.count(f"/{CARD}") == 1


def test_a_500_is_blamed_on_the_file(serve):
    message = refusal(serve(with_card(status(500))).url)
    assert "Check that the file exists" in message
    assert "that the server is running" not in message


@pytest.mark.parametrize(
    ("scheme", "answer"), [("http", 502), ("http", 407), ("http", 404), ("https", 407)]
)
def test_a_proxy_is_named_without_its_password(serve, monkeypatch, scheme, answer):
    server, proxy = serve({}), serve({}, other=status(answer))
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv(f"{scheme}_proxy", proxy.url.replace("//", "//me:s3cret@"))
    message = refusal(server.url.replace("http", scheme))
    assert f"through the proxy 127.0.0.1:{proxy.server_port}" in message
    assert "s3cret" not in message
    assert proxy.requests and not server.requests
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert "proxy" not in refusal(server.url)


def test_the_order_of_a_servers_lists_changes_no_number(serve):
    on_disk = balance.load_cards(balance.example("chemistry"))
    game = json.loads(one_file(on_disk.card_set))
    backwards = game | {key: game[key][::-1] for key in ("cards", "matters", "reactions")}
    served = balance.load_cards(f"{serve({'g.json': backwards}).url}/g.json", on_disk.settings)
    assert list(served.cards.index) == list(on_disk.cards.index)[::-1]
    assert served.simulate(100).summary.equals(on_disk.simulate(100).summary)
    assert served.levers() == on_disk.levers()
