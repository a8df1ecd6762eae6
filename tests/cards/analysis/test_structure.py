import pytest

from tests.cards.analysis.games import game, random_games


def test_hubs_count_reactions_and_partners():
    hubs = game("A", "a=A b c d idle", "a b > c", "a c > d", "d > a", "a ghost > b").hubs()
    assert list(hubs.index) == ["a", "c", "d", "b"]
    assert list(hubs.loc["a", ["reactions", "used_by", "made_by", "partners"]]) == [3, 2, 1, 2]


def test_dead_ends_are_reachable_and_used_by_nothing_that_fires():
    reactions = "a > b acid", "b > c | LIGHT"
    model = game("A", "a=A acid! salt=A b c", *reactions, fields={"salt": {"special": ["heal"]}})
    uses = model.dead_ends()["use"]
    assert list(uses.items()) == [("b", ""), ("acid", "damage"), ("salt", "heal")]


@pytest.mark.parametrize(
    ("reactions", "expected"),
    [
        (["a > b", "b > a"], [{"r1", "r2"}]),
        (["a > a b"], [{"r1"}]),
        (["a x > b", "b y > a c", "c > x y"], [{"r1", "r2", "r3"}]),
        (["a > b", "b > a | HEAT"], []),  # the card is spent
        (["a x > b", "b > a"], []),  # x runs out
        (["a > b", "b > a", "b > c | | 1"], []),  # the way out wins
    ],
)
def test_loops_are_those_that_reach_the_cap(reactions, expected):
    loops = game("A Fire:9:HEAT", "a=A x=A y=A b c", *reactions).loops()
    assert list(map(set, loops["reactions"])) == expected


def test_each_loop_can_be_repeated_and_none_from_a_reactions_own_reactants_is_missed():
    found = 0
    for model in random_games(120):
        loops = model.loops()
        assert all(model.react(zone).capped for zone in loops["zone"])
        if any(model.react(each.reactants).capped for each in model.card_set.reactions.values()):
            assert len(loops)
        found += len(loops)
    assert found > 20


def test_competitions_name_the_closest_rival():
    reactions = "a b > x | HEAT | 2", "a b > y | | 1", "a b > z | | 1", "a c > z", "x > z"
    table = game("A", "a b c x y z", *reactions).competitions()
    assert list(table[["relation", "winner", "tie", "rivals"]].itertuples(name=None)) == [
        ("r3", "shadowed", "r2", True, 2),
        ("r2", "same reactants", "r1", False, 1),
        ("r4", "shared reactant", "r1", False, 3),
    ]


@pytest.mark.parametrize(
    "analysis",
    [
        "hubs",
        "dead_ends",
        "loops",
        "competitions",
        "knockouts",
        "blocked",
        "counters",
        "undefended",
    ],
)
def test_an_empty_table_keeps_its_columns(analysis):
    empty = getattr(game("A:0"), analysis)()
    assert empty.empty
    assert list(empty.columns) == list(getattr(next(random_games(1)), analysis)().columns)
