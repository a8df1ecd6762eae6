"""Graphviz has no wheel for every machine."""

import random
import sys
from itertools import combinations

import pytest

import balance
from balance.plots.drawing.layout import layered


@pytest.fixture(autouse=True)
def without_graphviz(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    layered.cache_clear()
    yield
    layered.cache_clear()


@pytest.mark.parametrize("downwards", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_boxes_stand_apart_and_each_arrow_joins_its_own(seed, downwards):
    draw = random.Random(seed)
    sizes = tuple((draw.uniform(0.2, 1), draw.uniform(0.2, 0.5)) for _ in range(12))
    edges = tuple((draw.randrange(12), draw.randrange(12)) for _ in range(2 * seed))
    layout = layered(sizes, edges, 0.3, downwards)

    def overlap(node, point, size=(0, 0)):
        axes = zip(layout.centres[node], sizes[node], point, size, strict=True)
        return min((own + other) / 2 - abs(at - there) for at, own, there, other in axes)

    for one, other in combinations(range(12), 2):
        assert overlap(one, layout.centres[other], sizes[other]) < 0
    for (tail, head), curve, tip in zip(edges, layout.curves, layout.tips, strict=True):
        assert len(curve) % 3 == 1
        assert (overlap(tail, curve[0]), overlap(head, tip)) == pytest.approx((0, 0), abs=1e-9)


def test_a_report_has_its_graphs(tmp_path):
    game = balance.load(balance.example("colony"))
    page = balance.report(game, tmp_path / "colony.html", runs=8, quick=True, progress=False)
    assert page.read_text(encoding="utf-8").count('"curve":') > 10
