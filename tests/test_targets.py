import math

import pandas as pd
import pytest

from balance import DataError
from balance.targets import judge, read_targets


@pytest.mark.parametrize(
    ("values", "met", "sure"),
    [
        ((0.01, 0.0, 0.02), True, True),
        ((0.04, 0.02, 0.06), True, False),
        ((0.06, 0.04, 0.08), False, False),
        ((0.3, 0.2, 0.4), False, True),
        ((math.nan,) * 3, False, True),
    ],
)
def test_the_mean_decides_and_the_interval_says_how_surely(values, met, sure):
    summary = pd.DataFrame([values], ["rate"], ["mean", "low", "high"])
    row = judge(read_targets({"rate": {"max": 0.05}}), summary).loc["rate"]
    assert (row["met"], row["sure"]) == (met, sure)


def test_a_name_without_quotes_in_toml_is_the_same_name():
    assert read_targets({"a": {"b": {"max": 1}}}) == read_targets({"a.b": {"max": 1}})


@pytest.mark.parametrize(
    ("bounds", "cause"),
    [({}, "needs a min"), ({"min": 2, "max": 1}, "above max"), ({"maximum": 1}, "mean 'max'")],
)
def test_unusable_bounds_are_refused(bounds, cause):
    with pytest.raises(DataError, match=cause):
        read_targets({"rate": bounds})


def test_an_unknown_metric_suggests_the_nearest():
    summary = pd.DataFrame(0.0, ["rounds"], ["mean", "low", "high"])
    with pytest.raises(DataError, match="Did you mean 'rounds'"):
        judge(read_targets({"round": {"max": 1}}), summary)


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((0.04, 0.0312, 0.0496), "4.00 % (3.12–4.96 %)"),
        ((0.05004, 0.05004, 0.05004), "5.004 %"),
        ((0.2, 0.15, 0.25), "20 % (15–25 %)"),
    ],
)
def test_no_figure_is_rounded_onto_the_bound(numbers, text):
    assert read_targets({"x": {"max": 0.05}})["x"].measured(*numbers, share=True) == text
