from balance.fixes.harm import harm
from tests.economy.troubled import played, town


def harm_of(game, changes):
    changed = game.replace(changes)
    return harm(game, changed, played(game).estimate, played(changed).estimate)


def test_a_met_target_must_stay_met_and_a_missed_one_need_not():
    targets = {"penurie_rate.BAR": {"max": 0.1}, "produced.beer": {"min": 5000}}
    assert harm_of(town(targets=targets), {"BAR.count": 2}) == (
        "breaks the target for penurie_rate.BAR"
    )
    assert harm_of(town(targets=targets), {"PUMP.count": 2}) == ""


def test_only_a_new_error_is_harm():
    assert harm_of(town(), {"capacity.beer": 5}).startswith("adds an error (There is too little")
    assert harm_of(town(capacity={"water": 20, "beer": 5}), {"capacity.beer": 6}) == ""


def test_what_could_be_reached_must_stay_so():
    assert harm_of(town(), {"BREW.count": 0}) == "blocks BAR and BREW"
