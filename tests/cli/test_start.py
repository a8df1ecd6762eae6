import json

import balance
from tests.cards.analysis.games import game


def test_start_and_conditions_hold_for_check_and_report(run, tmp_path):
    model = game("", "ore coal bar nail", "ore coal > bar | HEAT", "bar > nail | HAMMER")
    source = model.save(tmp_path / "smithy.json")

    def codes(*options):
        _, printed = run("check", source, "--json", *options)
        return {finding["code"] for finding in json.loads(printed)["findings"]}

    assert codes() == {"no-cards"}
    assert codes("--start", "ore, coal") == set()
    assert codes("--start", "ore", "--conditions", "heat") == {"no-source", "missing-condition"}
    run("report", source, "--start", "bar", "-o", tmp_path / "page.html")
    assert "the start that was given: bar" in (tmp_path / "page.html").read_text("utf-8")
    assert run("check", source, "--start", "oer")[0] == 2
    assert run("check", balance.example("colony"), "--start", "ore")[0] == 2
