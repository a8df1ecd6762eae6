"""The password and the key of a URL are never shown or stored."""

import json
import pickle
import sys
import traceback
from pathlib import Path

import pytest

import balance
from balance.cli import lab
from balance.errors import without_secrets
from balance.graphml import save_graphml
from tests.cards.formats.games import server_files, small_game
from tests.cards.formats.servers import status

PASSWORD, KEY = "s3cret", "t0ken"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level("DEBUG", "httpx")
    caplog.set_level("DEBUG", "httpcore")


@pytest.fixture
def url(serve):
    """A protected game. The server redirects, lacks a card, and quotes the key in saying so."""
    game = small_game()
    for card in game["cards"]:
        card["count"] = 12
    files = server_files(game)
    files["card/list.json"]["lost"] = "lost"
    files["card/id/lost"] = {"message": f"No card for {KEY}"}
    files["moved"] = files["index.json"]
    files["index.json"] = status(302, Location=f"/moved?key={KEY}")

    def guarded(route):
        def answer(handler):
            if KEY not in handler.path or not (handler.headers["Authorization"] or route is moved):
                return handler.reply(401)
            return route(handler) if callable(route) else handler.reply(200, route)

        return answer

    moved = files["moved"]
    server = serve({path: guarded(route) for path, route in files.items()})
    return server.url.replace("//", f"//me:{PASSWORD}@") + f"/?key={KEY}"


def assert_no_secret(*texts):
    paths = list(Path().rglob("*"))
    written = [path.read_bytes().decode("latin-1") for path in paths if path.is_file()]
    for text in (*texts, *written, *map(str, paths)):
        assert PASSWORD not in text
        assert KEY not in text


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("check URL", 1),
        ("check URL --json", 1),
        ("report URL --quick --runs 5", 0),
        ("compare URL URL --runs 5", 0),
        ("init URL", 0),
        ("tune URL", 2),
        ("check URL --rules URL", 2),
        ("report URL -o URL", 2),
        ("demo -o URL", 2),
        ("check URL URL", 2),
        ("check URL --runs URL", 2),
        ("lab URL --port 9999 URL", 2),
        ("URL", 2),
    ],
)
def test_no_command_shows_or_stores_it(run, url, caplog, command, expected):
    found, printed = run(*(url if word == "URL" else word for word in command.split()))
    assert found == expected, printed
    assert_no_secret(printed, caplog.text)


def test_a_tuned_url_is_written_here_under_the_games_name(run, url):
    Path("mine.toml").write_text("[targets]\nrounds = { max = 2 }")
    options = ["--rules", "mine.toml", "--vary", "rules.max_rounds=1:50", "--runs", 10]
    found, printed = run("tune", url, *options, "--report", "tuning.html")
    assert found == 0, printed
    assert Path("Petit-jeu-化学-tuned/game.json").is_file()
    assert_no_secret(printed)


def test_a_model_does_not_hold_it(url):
    game = balance.load(url)
    game.save("game.json")
    game.export("exported")
    save_graphml(game, "game.graphml")
    balance.save_tables(game.findings, "findings.csv")
    assert_no_secret(pickle.dumps(game).decode("latin-1"), repr(game), game._repr_html_())


@pytest.mark.parametrize(
    "mistype",
    [
        lambda url: url.replace("/?", "/absent?"),
        lambda url: url.partition("?")[0],
        lambda url: url.replace("http", "htp"),
        lambda url: url.replace("://", ":/"),
        lambda url: url.removeprefix("http://"),
        lambda url: url.replace("me:", "me:a/b"),
        Path,
    ],
)
@pytest.mark.parametrize("load", [balance.load, balance.load_economy])
def test_no_error_holds_it(url, mistype, load):
    source = mistype(url)
    with pytest.raises(balance.DataError) as caught:
        load(source)
    error = caught.value
    assert_no_secret(repr(error), repr(error.faults), *traceback.format_exception(error))


def test_a_notebook_loads_a_protected_source_without_holding_it(run, url, monkeypatch):
    def kernel(notebook, _):
        cells = json.loads(notebook.read_bytes())["cells"]
        (cell,) = (cell for cell in cells if "source" in cell["metadata"].get("tags", ()))
        code = "".join(cell["source"])
        return [sys.executable, "-c", f"import balance\n{code}\nbalance.load(SOURCE)"]

    monkeypatch.setattr(lab, "lab_command", kernel)
    found, printed = run("lab", url)
    assert found == 0
    assert_no_secret(printed)


def test_the_login_in_the_environment_goes_to_its_own_address_alone(url, serve, monkeypatch):
    monkeypatch.setenv("BALANCE_URL", url)
    other = serve({"game.json": small_game()})
    balance.load(f"{other.url}/game.json")
    assert other.paths == ["/game.json"]
    assert other.requests[0].headers["Authorization"] is None


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("https://me:p@ss word@host/a?key=1&b=2", "https://host/a"),
        ("https://me:a b@host/a?token", "https://host/a"),
        ("see https://token@host:8000/a#key and stop", "see https://host:8000/a and stop"),
        (r"https:\me:pw@host\a?key=1", r"https:\host\a"),
        ("http://host:8000/repo@main/game.json", None),
        (r"C:\Users\me@work\game: line 1: is it 2? Write to me@example.org", None),
    ],
)
def test_what_is_cut_from_a_text(text, safe):
    assert without_secrets(text) == (safe or text)
