import tomllib

import pytest

from balance.files.settings import edit_toml

TEXT = """\
Ticks = 10  # a short year

[start]
ore = { min = 1, max = 3 }  # luck

[[build]]  # first
id = "mine"
upgrade_at = [4, 9]
"""
BEFORE = {
    "ticks": 10,
    "start": {"ore": {"min": 1.0, "max": 3.0}},
    "build": [{"id": "mine", "upgrade_at": [4, 9]}],
}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_only_the_changed_values_differ(ending):
    after = {"ticks": 20, "start": {"ore": 2.0}, "build": [{"id": "mine", "upgrade_at": [4, 7]}]}
    expected = TEXT.replace("10", "20").replace("{ min = 1, max = 3 }", "2").replace("9", "7")
    assert edit_toml(TEXT.replace("\n", ending), BEFORE, after) == expected.replace("\n", ending)


def test_settings_are_added_and_removed_in_their_own_tables():
    builds = [{"id": "mine", "count": 2}, {"id": "酒馆"}]
    after = {"residents": 3, "capacity": {"bière": 5}, "build": builds}
    edited = edit_toml(TEXT, BEFORE, after)
    assert tomllib.loads(edited) == after
    assert "# first" in edited
