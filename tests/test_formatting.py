import math

import pytest

from balance.formatting import counted, estimate, listing, number, percent


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (1234.567, 0, "1,235"),
        (1234.567, 0.04, "1,234.57"),
        (0.1, 0, "0.1"),
        (100.0, 0, "100"),
        (-0.001, 0.5, "0.0"),
        (0.000001, 0, "0.000001"),
        (math.nan, 0, "–"),
        (math.inf, 0, "∞"),
    ],
)
def test_a_number_is_rounded_to_its_error(value, error, text):
    assert number(value, error) == text


def test_a_rare_event_does_not_read_as_never_nor_a_near_certainty_as_always():
    assert percent(0.00003, 0.01) == "0.003 %"
    assert percent(0.9996, 0.01) == "99.96 %"
    assert (percent(0), percent(0.05), percent(1)) == ("0 %", "5 %", "100 %")


def test_an_estimate_shows_its_interval_unless_it_is_exact():
    assert estimate(0.312, 0.29, 0.333, share=True) == "31 % (29–34 %)"
    assert estimate(0.0031, 0.0030, 0.0032, share=True) == "0.3 % (0.3–0.4 %)"
    assert estimate(0, 0, 0.00368, share=True) == "0 % (0–0.4 %)"
    assert estimate(206.017, 206.009, 206.025) == "206.0 (206.0–206.1)"
    assert estimate(-1.26, -2.0, -0.5) == "-1.3 (-2.0 to -0.5)"
    assert estimate(5, 5, 5) == "5"


def test_a_mean_near_a_target_gets_just_the_digits_that_tell_them_apart():
    def near(mean):
        return estimate(mean, 0.048, 0.052, share=True, marks=[0.05]).partition(" (")[0]

    assert [near(0.049901), near(0.04996), near(0.05004)] == ["4.99 %", "4.996 %", "5.004 %"]


def test_lists_and_counts():
    assert [listing("abc"[:size]) for size in range(4)] == ["", "a", "a and b", "a, b and c"]
    assert listing(range(10), most=3) == "0, 1 and 8 more"
    assert (counted(1, "card"), counted(2000, "match", "matches")) == ("1 card", "2,000 matches")
