"""An export can be copied back over the game with nothing lost."""

import shutil
from typing import NamedTuple

import pytest

import balance
from balance import DataError


class Game(NamedTuple):
    example: str
    main: str
    setting: str
    parameter: str


GAMES = [
    Game("outpost", "scenario.toml", "residents", "residents"),
    Game("chemistry", "rules.toml", "health", "rules.health"),
]


@pytest.fixture(params=GAMES, ids=lambda game: game.example)
def game(request, tmp_path):
    shutil.copytree(balance.example(request.param.example), tmp_path / "game")
    (tmp_path / "game" / request.param.main).write_text(f"{request.param.setting} = 7\n")
    return request.param


@pytest.mark.parametrize("edit", ["changed", "broken", "deleted", "made"])
def test_an_edit_made_after_loading_is_not_undone(game, tmp_path, edit):
    file = tmp_path / "game" / game.main
    if edit == "made":
        file.unlink()
    model = balance.load(tmp_path / "game").replace({game.parameter: 9})
    file.write_text("= 8" if edit == "broken" else f"{game.setting} = 8")
    if edit == "deleted":
        file.unlink()
    with pytest.raises(DataError, match=f"{game.main}: has changed since it was loaded"):
        model.export(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_comment_added_after_loading_is_kept(game, tmp_path):
    model = balance.load(tmp_path / "game").replace({game.parameter: 9})
    text = f"\ufeff{game.setting} = 7  # for now\r\n"
    (tmp_path / "game" / game.main).write_bytes(text.encode())
    model.export(tmp_path / "out")
    assert (tmp_path / "out" / game.main).read_bytes() == text.replace("7", "9").encode()


@pytest.mark.parametrize(
    ("given", "exported"),
    [
        ("game/hard.toml", "hard.toml"),
        ("game/modes/hard.toml", "modes/hard.toml"),
        ("elsewhere/hard.toml", "hard.toml"),
        ("hard/{}", "hard/{}"),
    ],
)
def test_other_settings_keep_their_name(game, tmp_path, given, exported):
    file = tmp_path / given.format(game.main)
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"{game.setting} = 2\n")
    out = (
        balance.load(tmp_path / "game", file).replace({game.parameter: 3}).export(tmp_path / "out")
    )
    assert (out / exported.format(game.main)).read_text() == f"{game.setting} = 3\n"
    assert (out / game.main).read_text() == f"{game.setting} = 7\n"


def test_the_rules_are_found_from_a_list_of_the_game(tmp_path):
    game = balance.example("chemistry")
    assert balance.load(game / "card" / "list.json").rules == balance.load(game).rules
