import json
from pathlib import Path

import pytest

import balance
from tests.cards.analysis.games import chemistry, game, network, random_games

ROOT = Path(__file__).parents[3]


def water(*reactions, cards="H O Fire:1:IGNITE", matters="", **options):
    """A game with nothing wrong, and whatever is added to it."""
    defined = f"h2=H,H o2=O,O h2o=H,H,O {matters}"
    return game(cards, defined, "h2 o2 > h2o | IGNITE", *reactions, **options)


def h2o(**fields):
    return {"fields": {"h2o": fields}}


DECK = "H O Fire:1:IGNITE"
SMALL_HAND = {"hand_size": 3, "players": 4}
WORDY = {"H": {"name": "Hydrogen"}}

# For each code: a game where it alone fires, words of its message, and a near miss.
CASES = {
    "unknown-card": (water(matters="oh=O,Hh"), "'Hh'", water(matters="oh=O,H")),
    "unknown-matter": (water("h2o > h2 o2x"), "Did you mean 'o2'?", water("h2o > h2 o2")),
    "empty-side": (water("h2o >"), "no products", water("h2o > h2 o2")),
    "element-mismatch": (water("h2o > h2"), "O vanishes", water("h2o > h2 h2 o2")),
    "unchecked-elements": (
        water("h2o > ice", matters="ice"),
        "cannot check",
        water("h2o > ice", matters="ice=H,H,O"),
    ),
    "formula-mismatch": (
        water(**h2o(formula="(OH)₂")),
        "1 O in place of 2",
        water(**h2o(formula="H(OH)(l)")),
    ),
    "unreadable-formula": (water(**h2o(formula="H2O?")), "'?'", water(**h2o(formula="H₂O"))),
    "unchecked-formula": (
        water(fields={**WORDY, "h2o": {"formula": "H2O"}}),
        "cannot check",
        water(fields=WORDY),
    ),
    "damage-contradiction": (
        water(**h2o(categories=["cyanide"], damage_type=None)),
        "make it POISONING",
        water(**h2o(damage_type="GENERAL")),
    ),
    "unknown-category": (
        water(**h2o(categories=["corosive"])),
        "Did you mean 'corrosive'?",
        water(**h2o(categories=["Wet"]), categories={"wet": "harmless"}),
    ),
    "duplicate-reaction": (
        water("o2 h2 > h2o | IGNITE"),
        "r1 and r2 are the same",
        water("o2 h2 > h2o"),
    ),
    "missing-condition": (
        water("h2o > h2 o2 | LIGHT", "h2o h2o > h2 o2 | LIGHT"),
        "h2o → h2 + o2 [LIGHT] and h2o + h2o → h2 + o2 [LIGHT] can never fire",
        water("h2o > h2 o2 | LIGHT", cards=f"{DECK} Sun:1:LIGHT"),
    ),
    "too-few-copies": (
        water("o2 o2 o2 > o3", matters="o3=O,O,O"),
        "Raise the count of O to at least 6",
        water("o2 o2 > o3", matters="o3=O,O,O"),
    ),
    "no-source": (water(matters="gold silver"), "gold and silver", water(matters="gold=O")),
    "too-big-for-hand": (
        water(matters="o4=O,O,O,O", **SMALL_HAND),
        "a hand of 3 cards",
        water("o2 o2 > o4", matters="o4=O,O,O,O", **SMALL_HAND),
    ),
    "closed-circle": (
        water("o4 o2 > o4 o4", matters="o4=O,O,O,O", **SMALL_HAND),
        "needs it first",
        water("o4 o2 > o4 o4", matters="o4=O,O,O,O", cards="H O:6 Fire:1:IGNITE"),
    ),
    "useless-card": (
        water(cards=f"{DECK} Xe"),
        "Xe is in no matter",
        water(cards=f"{DECK} Xe:0 Take:1:EXTRACT"),
    ),
    "shadowed-reaction": (
        water("h2 o2 > oh | | 1", matters="oh=O,H"),
        "h2 + o2 → h2o [IGNITE] can never fire. h2 + o2 → oh",
        water("h2 o2 > oh | | -1", matters="oh=O,H"),
    ),
    "endless-loop": (
        water("h2o > h2 o2", "h2 o2 > h2o"),
        "cap of 32 rounds",
        water("h2o > h2 o2"),
    ),
    "idle-setting": (water(first_seat_deal=9), "deals only 8", water(first_seat_deal=8)),
    "nothing-happens": (
        water(hand_size=4),
        "No match can be won",
        water(hand_size=4, **h2o(categories=["toxic"])),
    ),
    "no-cards": (game("", "a b c", "a > b | HEAT", "b > c"), "has no cards", water()),
}


@pytest.mark.parametrize("code", CASES)
def test_fires_once(code):
    faulty, words, _ = CASES[code]
    findings = faulty.findings
    assert list(findings["code"]) == [code]
    assert words in findings["message"].iloc[0]


@pytest.mark.parametrize("code", CASES)
def test_stays_silent(code):
    assert list(CASES[code][2].findings["message"]) == []


@pytest.mark.parametrize("code", CASES)
def test_the_manual_gives_its_severity(code):
    manual = (ROOT / "docs" / "findings.md").read_text("utf-8")
    assert f"| `{code}` | {CASES[code][0].findings['severity'].iloc[0]} |" in manual


@pytest.mark.parametrize("code", CASES)
def test_a_finding_has_its_parts_and_its_changes_end_it(code):
    model = CASES[code][0]
    [finding] = model.findings.itertuples()
    assert finding.problem.endswith(".") and finding.reason.endswith(".")
    verbs = "Add Correct Give List Lower Name Put Raise Remove Write"
    assert finding.fix.split("? ")[-1].split()[0] in verbs.split()
    changeable = "useless-card shadowed-reaction idle-setting"
    assert bool(finding.changes) == (code in changeable.split())
    if finding.changes:
        assert model.replace(finding.changes).findings.empty


@pytest.mark.parametrize(
    ("order", "step", "word"), [("highest", 1, "above"), ("lowest", -1, "below")]
)
def test_the_priority_that_is_advised_ends_the_shadow(order, step, word):
    model = water(f"h2 o2 > oh | | {step}", matters="oh=O,H", priority=order)
    assert model.findings["message"].iloc[0].endswith(f"Give r1 a priority {word} {step}.")
    assert model.replace({"r1.priority": 2 * step}).findings.empty


@pytest.mark.parametrize("condition", ["IGNITE", "HEAT"])
def test_no_priority_is_advised_where_it_would_shadow_the_other(condition):
    model = water(f"h2 o2 > oh | {condition}", matters="oh=O,H", cards="H O Fire:1:IGNITE,HEAT")
    (message,) = model.findings["message"]
    assert message.endswith("Give r1 a reactant or a condition of its own, or remove r2.")
    assert list(model.replace({"r2.priority": 1}).findings["subject"]) == ["r1"]


def test_actions_for_a_seat_that_is_not_there_are_idle():
    rules = {"actions": {"seat3": {"attack": False}, "heal": False}}
    assert list(water(**rules).findings["subject"]) == ["actions.seat3"]
    assert water(players=3, **rules).findings.empty


def test_a_card_for_an_action_is_of_use_in_any_letter_case():
    assert water(cards=f"{DECK} Take:1:Extract").findings.empty


def test_a_card_for_a_condition_that_nothing_needs_is_useless():
    (message,) = water(cards=f"{DECK} Sun:1:LIGHT").findings["message"]
    assert "no reaction needs LIGHT" in message


def test_more_copies_are_not_advised_for_a_matter_that_no_hand_could_build():
    model = water("o2 > o9 | LIGHT", matters="o9=" + ",".join("O" * 9))
    (message,) = model.findings["message"]
    assert "supplies LIGHT. o2 → o9 [LIGHT] can never fire. That also blocks o9." in message


def test_a_card_may_stand_for_a_group_of_atoms():
    fields = {"lye": {"formula": "NaOH"}}
    model = game("Na:1 OH O H", "lye=Na,OH other=Na,O,H", "lye > other", fields=fields)
    assert model.findings.empty


def test_an_absent_file_is_one_finding(tmp_path):
    files = {
        "cards/list.json": {"A": "A"},
        "cards/A.json": {"name": "A"},
        "matters/list.json": {"a": "a", "b": "b"},
        "matters/a.json": {"composition": ["A"]},
        "reactions/list.json": {"r": "r"},
        "reactions/r.json": {"reactants": ["a"], "products": ["b"]},
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content), "utf-8")
    assert list(balance.load_cards(tmp_path).findings["code"]) == ["missing-definition"]


def test_a_loop_that_the_audit_reports_reaches_the_cap():
    reported = 0
    for model in random_games(300):
        findings = model.findings
        for id in findings.loc[findings["code"] == "endless-loop", "subject"]:
            assert model.react(model.card_set.reactions[id].reactants).capped
            reported += 1
    assert reported > 5


def test_the_bundled_game_has_just_its_known_problems():
    findings = chemistry().findings.drop_duplicates("code")
    assert dict(zip(findings["code"], findings["subject"], strict=True)) == {
        "missing-condition": "LIGHT",
        "too-few-copies": "card-p",
        "one-turn-kill": "attacks",
        "shadowed-reaction": "reaction-c-o2-to-co",
    }
    assert all(findings["file"])


def test_outside_games(outside):
    paper_chemis = balance.load_cards(outside / "paper-chemis" / "resources").findings
    assert list(paper_chemis["code"]) == [
        "unused-numbers",
        "missing-condition",
        "unchecked-elements",
    ]
    assert list(network(outside, "nucleogenesis")[0].findings["code"]) == ["no-cards"]


def test_a_decimal_formula_is_not_taken_for_a_hydrate():
    findings = balance.load(ROOT / "tests" / "cases" / "faults" / "decimal-formula").findings
    [finding] = findings[findings["code"].str.contains("formula")].itertuples()
    assert finding.code == "unreadable-formula"
    assert finding.reason == "1.5 is not a whole number of atoms."


def test_a_condition_in_full_width_letters_is_taken_for_a_slip():
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in "HEAT")
    found = game("A Fire:1:HEAT", "a=A b", f"a > b | {wide}").findings.set_index("code")
    assert "Did you mean 'HEAT'?" in found.at["missing-condition", "fix"]
