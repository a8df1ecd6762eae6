import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

import balance
from balance import plots
from balance.plots.drawing.text import Label, width_of, wrap
from tests.plots.reading import draw, text_faults, texts

pytestmark = pytest.mark.filterwarnings("error:Glyph", "ignore:No font")

PLOTS = {
    "colony": "pool_saturation penurie_rates shortage_causes pool_levels chain",
    "outpost": "state_shares state_timeline run_levels readiness",
    "matches": "reaction_reachability reaction_graph card_frequency seats match_length win_lift "
    "idle_cards card_zones matter_damage defences reactions_fired combos",
    "awkward": "penurie_rates pool_levels state_timeline chain",
}


@pytest.mark.parametrize(
    ("data", "name"), [(data, name) for data, names in PLOTS.items() for name in names.split()]
)
def test_no_text_is_clipped_and_the_svg_is_well_formed(request, data, name):
    ax = draw(getattr(plots, name), request.getfixturevalue(data))
    assert ax.get_title()
    assert text_faults(ax.figure) == []
    svg = plots.picture(getattr(plots, name), request.getfixturevalue(data), format="svg")
    assert ax.get_title() in ElementTree.fromstring(svg).itertext()


@pytest.mark.parametrize("layout", [None, "constrained", "tight"])
def test_plots_keep_to_their_own_part_of_a_figure(colony, layout):
    figure = Figure((11, 4.5), layout=layout)
    FigureCanvasAgg(figure)
    left, right = figure.subplots(1, 2)
    plots.penurie_rates(colony, ax=left)
    plots.pool_saturation(colony, ax=right)
    assert list(figure.get_size_inches()) == [11, 4.5]
    assert text_faults(figure) == []


@pytest.mark.parametrize("name", ["reaction_reachability", "card_frequency", "card_zones"])
def test_a_plot_fits_small_axes(matches, name):
    figure = Figure((5.5, 3.8))
    FigureCanvasAgg(figure)
    getattr(plots, name)(matches, ax=figure.subplots())
    figure.tight_layout()
    assert text_faults(figure) == []


@pytest.mark.parametrize("name", sorted(set(plots.__all__) - {"picture", "route", "table"}))
def test_the_wrong_data_is_refused(name):
    with pytest.raises(balance.DataError, match=r"this plot is for .*not for a str"):
        getattr(plots, name)("data/colony")


def test_the_other_kind_of_game_is_refused(colony):
    with pytest.raises(
        balance.DataError, match="for a card game, not for the result of an economy"
    ):
        plots.card_frequency(colony)


def test_names_stay_text_and_are_told_apart(awkward):
    names = texts(draw(plots.penurie_rates, awkward), "row")
    assert names[:5] == ["$5 a_b $", "_hidden", "<b>&amp;</b>", "Même (B3)", "Même (B4)"]
    assert len(set(names)) == 9
    for plot in (plots.penurie_rates, plots.chain):
        svg = ElementTree.fromstring(plots.picture(plot, awkward, format="svg"))
        written = {text.text.strip() for text in svg.iter("{http://www.w3.org/2000/svg}text")}
        assert {"$5 a_b $", "_hidden", "酒馆"} <= written
        assert not [element for element in svg.iter() if element.tag.endswith("}b")]


@pytest.mark.parametrize("format", ["png", "svg"])
def test_any_thread_gives_the_same_bytes_and_leaves_the_settings(awkward, format):
    def take(plot):
        return plots.picture(plot, awkward, format=format)

    settings, both = matplotlib.rcParams.copy(), [plots.chain, plots.pool_saturation]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(take, both * 3)) == list(map(take, both)) * 3
    assert all(
        matplotlib.rcParams[name] == settings[name] for name in settings.find_all("svg|font")
    )


def test_a_picture_has_its_width_its_theme_and_the_height_of_its_rows(town):
    def image(**options):
        return Image.open(BytesIO(plots.picture(plots.penurie_rates, town, dpi=50, **options)))

    few, many = image(rows=3, width=6), image(rows=23, width=6, dark=True)
    assert (few.width, many.height - few.height) == (300, 20 * 0.25 * 50)
    assert (few.getpixel((0, 0)), many.getpixel((0, 0))) == ((255,) * 4, (17, 17, 17, 255))
    title = np.asarray(many.convert("L"))[:20]
    assert title.max() > 200


def test_pyplot_is_used_only_without_axes():
    script = """
import sys, balance
game = balance.load_cards({"cards": [{"id": "A"}], "matters": [{"id": "M", "composition": ["A"]}]})
balance.plots.picture(balance.plots.reaction_reachability, game)
assert "matplotlib.pyplot" not in sys.modules
import matplotlib; matplotlib.use("agg")
ax = balance.plots.reaction_reachability(game)
from matplotlib import pyplot
assert [pyplot.figure(number) for number in pyplot.get_fignums()] == [ax.figure]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("align", ["left", "center", "right"])
def test_a_label_lands_where_matplotlib_would_put_it(align):
    def ink(draw_with):
        figure = Figure((3, 1))
        label = figure.add_artist(Label(0.5, 0.5, "Égypte 41 %", size=12, ha=align))
        renderer = FigureCanvasAgg(figure).get_renderer()
        draw_with(label, renderer)
        rows, columns = np.nonzero(np.asarray(renderer.buffer_rgba())[..., 3] > 100)
        return [rows.min(), rows.max(), columns.min(), columns.max()]

    assert ink(Label.draw) == pytest.approx(ink(Text.draw), abs=3)


@pytest.mark.parametrize("align", ["left", "center", "right"])
def test_a_label_lands_there_in_a_vector_format_too(align):
    def origin(label):
        figure, file = Figure((3, 1)), BytesIO()
        figure.add_artist(label)
        figure.savefig(file, format="svg")
        place = re.search(r"translate\((\S+) (\S+)\) scale", file.getvalue().decode())
        return [float(number) for number in place.groups()]

    label, text = (kind(0.5, 0.3, "eau 41 %", size=12, ha=align) for kind in (Label, Text))
    assert origin(label) == pytest.approx(origin(text), abs=1.5)


def test_labels_share_a_baseline_whatever_their_letters():
    def foot_of_the_first_letter(text):
        figure = Figure((2, 1))
        renderer = FigureCanvasAgg(figure).get_renderer()
        figure.add_artist(Label(0.1, 0.5, text, size=9)).draw(renderer)
        return np.nonzero(np.asarray(renderer.buffer_rgba())[:, :28, 3] > 100)[0].max()

    assert len({foot_of_the_first_letter(f"n  {rest}") for rest in ("a", "gÉ", "(t)", "酒")}) == 1


@given(st.text("ab -_%é酒\n", max_size=60), st.floats(0.3, 3))
def test_wrapped_text_fits_and_loses_nothing(text, width):
    lines = wrap(text, width, most=100)
    assert all(width_of(line) <= width + 1e-6 for line in lines)
    assert "".join("".join(lines).split()) == "".join(text.split())
