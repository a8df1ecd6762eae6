"""Small games for panels, and ways to read and handle a panel as a user does."""

from functools import cache
from xml.etree import ElementTree

import pandas as pd
from matplotlib import font_manager

import balance

# Markup, mathematics, and what a legend or a spreadsheet would treat as special.
NASTY = '_<img src=x onerror="window.hacked=1"> $a$ & $b$'


def village(tavern="Taverne fraîche", **scenario):
    """Two wells give 10 water a tick, and the tavern wants 14."""
    buildings = [
        {"id": "WELL", "nom": "Puits", "effets": [_effect("add", 5), _effect("keep", 20)]},
        {"id": "BAR", "nom": tavern, "effets": [_effect("sup", 14)]},
    ]
    settings = {
        "ticks": 40,
        "build": [{"id": "WELL", "count": 2}, {"id": "BAR"}],
        "chance": {"breakdown": 0.0123},
        "targets": {"penurie_rate.BAR": {"max": 0.1}},
    }
    return balance.load_economy(buildings, settings | scenario)


def shop():
    """A stall pays for itself on the way to the goal, and a statue does not."""
    buildings = {
        "Building": ["Hand", "Stall", "Statue"],
        "Output": ["1 coin", "1 coin", "0.1 coin"],
        "Cost": ["", "10 coin", "50 coin"],
    }
    goals = [{"id": "rich", "at_least": {"coin": 60}}]
    scenario = {"ticks": 100, "goal": goals, "player": {"bot": "greedy"}}
    return balance.load_economy(pd.DataFrame(buildings), scenario)


def _effect(operation, amount):
    return {"cible": "water", "type_objet": "x", "operation": operation, "valeur": amount}


def forget_fonts():
    """As on a machine with no font but matplotlib's own."""
    fonts = font_manager.fontManager.ttflist
    fonts[:] = [font for font in fonts if font.name.startswith("DejaVu")]
    font_manager.findSystemFonts = list


@cache
def bundled(name):
    return balance.load(balance.example(name))


def words_in_picture(panel):
    return " ".join(ElementTree.fromstring(bytes(panel.stage.image.value)).itertext())


def widgets_in(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from widgets_in(child)


def labels(buttons):
    return [item.label for item in buttons.items]


def submit(basket, typed):
    """Type into a basket's search box, and press Enter."""
    basket.search.field.value = typed
    basket.search.field._handle_custom_msg({"event": "submit"}, [])


def click(buttons, label):
    buttons.children[labels(buttons).index(label)].click()
