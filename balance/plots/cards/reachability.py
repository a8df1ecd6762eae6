"""The whole reaction network at a glance: a square for each thing, by depth or as blocked."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from balance.cards.analysis.reachability import Reachability
from balance.formatting import counted
from balance.plots import inputs
from balance.plots.cards.networks import hand_text, neighbours, reachability_of, reaction_graph
from balance.plots.drawing import shapes
from balance.plots.drawing.frame import EDGE, GREEN, ORANGE, VERMILION, Frame, Heading, Key
from balance.plots.drawing.rows import row_limit
from balance.plots.drawing.text import MISSED, SMALL, packed, shorten, told_apart, wrap
from balance.plots.tidy import Tidy, drawn_from

# Everything is placed in inches, from the top left corner downwards.
_GUTTER = 0.75
_LEAST_COLUMN = 0.85
_GAP = 0.16
_BAND = 1.0
_ROOMY = 4.5
_LEAST_SQUARE, _LARGEST_SQUARE = 0.015, 0.13
_LINE = 0.16
_BETWEEN_CAUSES = 0.07
_NAME_LINES = 4
_USUAL_CAUSES = 7
_CAUSES_AT = 0.42  # of the width

_Lines = list[tuple[str, str]]


@dataclass(frozen=True)
class _Depths:
    """The depths from `first` to `last`; none for what is blocked."""

    first: int | None
    last: int | None = None

    @property
    def header(self) -> str:
        if self.first is None:
            return f"{MISSED} blocked"
        return f"depth {self.first}" if self.first == self.last else f"{self.first} to {self.last}"

    def holds(self, table: pd.DataFrame) -> np.ndarray:
        depths = table["depth"].to_numpy(float, na_value=np.nan)
        if self.first is None or self.last is None:
            return np.isnan(depths)
        return (depths >= self.first) & (depths <= self.last)


def _everything(data: object, focus: str | None = None, radius: int = 1) -> Tidy:
    """Every matter and every reaction, those that are blocked first."""
    reach = reachability_of(data)
    if focus is not None:
        return neighbours(reach, focus, radius)
    cards, matters, reactions = reach.card_set, reach.matters, reach.reactions
    hands = [
        hand_text(cards, each.composition) * bool(cards.cards) for each in cards.matters.values()
    ]
    rivals = reactions["shadowed_by"].map(reactions["name"] + " always fires first.")
    parts = {
        "matter": matters.assign(name=told_apart(matters["name"].to_dict()), cards=hands),
        "reaction": reactions.assign(
            reason=reactions["reason"].mask(reactions["reachable"], rivals.fillna("")), cards=""
        ),
    }
    both = pd.concat(
        part.assign(kind=kind).rename(index=f"{kind} {{}}".format) for kind, part in parts.items()
    )
    table = both[["name", "kind", "depth", "cards", "reason"]].astype({"depth": float})
    depths = table["depth"].to_dict()

    def depth(id: str) -> str:
        return f"{MISSED} blocked" if math.isnan(depths[id]) else f"{depths[id]:.0f}"

    table = table.rename(columns={"cards": "built from", "reason": "why"})
    score = table["depth"].isna() + 0.5 * (table["kind"] == "matter")
    return Tidy("Every matter and reaction", table, "depth", words={"depth": depth}, score=score)


@drawn_from(_everything)
def reaction_reachability(
    data: object,
    focus: str | None = None,
    *,
    radius: int = 1,
    ax: Axes | None = None,
    baseline: object = None,
    rows: int | None = None,
) -> Axes:
    """What can be reached at which depth, and what is blocked and why (in `rows` causes).

    With `focus`, a matter or a reaction, it draws `reaction_graph` instead.
    """
    reach = reachability_of(data)
    if focus is not None:
        return reaction_graph(reach, focus, radius, ax=ax, rows=rows)
    before = None if baseline is None else reachability_of(baseline)
    reach, frame = _changed_first(reach, before) if before else reach, Frame(ax)
    title, name = "Reachability: what a match can make, and how deep it lies", reach.card_set.name
    if reach.matters.empty and reach.reactions.empty:
        return frame.say(Heading(title), "This game has no matters and no reactions.")
    limit = row_limit(frame, rows, _USUAL_CAUSES, 0.9)
    columns = _columns([reach, before or reach], frame.width - 2 * EDGE - _GUTTER)
    squares = _Squares(
        frame, reach, before, columns, _cause_lines(reach, limit, frame.width - 2 * EDGE)
    )

    legend = [Key("one matter", GREEN), Key("one reaction", frame.theme.main)]
    if (reach.reactions["reachable"] & (reach.reactions["shadowed_by"] != "")).any():
        legend.append(Key("shadowed: another always fires first", ORANGE, marker="_"))
    if before:
        legend.append(Key("more in the baseline", frame.theme.baseline))
    footnote = f"{name}: exact. Depth 0 is what play starts from; each reaction goes one deeper."
    hint = "" if reach.start or reach.card_set.cards else " It has no cards to start from."
    frame.arrange(Heading(title, f"{reach.headline}.{hint}", footnote, legend), squares.height)
    frame.ax.set(xlim=(0, frame.width - 2 * EDGE), ylim=(squares.height, 0))
    frame.squeeze_text(0.8 * squares.height)
    squares.draw()
    return frame.ax


def _changed_first(reach: Reachability, before: Reachability) -> Reachability:
    """So that the few names which fit are of what a change blocked or freed."""

    def ordered(now: pd.DataFrame, then: pd.DataFrame) -> pd.DataFrame:
        same = now["reachable"] == then["reachable"].reindex(now.index)
        return now.iloc[same.to_numpy().argsort(kind="stable")]

    matters = ordered(reach.matters, before.matters)
    return replace(reach, matters=matters, reactions=ordered(reach.reactions, before.reactions))


def _columns(versions: list[Reachability], width: float) -> list[_Depths]:
    """A column for each depth, or for each range of depths if there are too many."""
    depths = pd.concat([t["depth"] for each in versions for t in (each.matters, each.reactions)])
    deepest = int(depths.fillna(0).max())
    step = math.ceil(deepest / max(1, int(width / _LEAST_COLUMN) - 2)) or 1
    deeper = [_Depths(at, min(at + step - 1, deepest)) for at in range(1, deepest + 1, step)]
    return [_Depths(0, 0), *deeper, _Depths(None)]


class _Squares:
    """Two bands of squares under the columns' headers, then the causes."""

    def __init__(
        self,
        frame: Frame,
        reach: Reachability,
        before: Reachability | None,
        columns: list[_Depths],
        causes: list[_Lines],
    ) -> None:
        self.frame, self.theme, self.reach, self.before = frame, frame.theme, reach, before
        self.columns, self.causes = columns, causes
        self.width = frame.width - 2 * EDGE
        self.step = (self.width - _GUTTER) / len(columns)
        most = {
            kind: max(
                int(column.holds(getattr(each, kind)).sum())
                for column in columns
                for each in (reach, before or reach)
            )
            for kind in ("matters", "reactions")
        }
        room = self.step - _GAP
        band, self.name_lines = (_BAND, _NAME_LINES) if frame.room > _ROOMY else (_BAND / 4, 0)
        self.side = min(_LARGEST_SQUARE, math.sqrt(room * band / max(1, *most.values())))
        self.across = max(1, int(room / self.side))
        bands = {kind: math.ceil(count / self.across) * self.side for kind, count in most.items()}
        self.reactions_top = 0.42
        self.matters_top = self.reactions_top + bands["reactions"] + 0.4
        self.names_top = self.matters_top + bands["matters"] + 0.28
        self.causes_top = self.names_top + self.name_lines * _LINE + 0.15
        listed = sum(len(lines) * _LINE + _BETWEEN_CAUSES for lines in causes)
        self.height = self.causes_top + (listed + _LINE) * bool(causes)

    def draw(self) -> None:
        write, theme = self.frame.write, self.theme
        for position, column in enumerate(self.columns):
            x, colour = self._left(position), theme.alarm if column.first is None else theme.text
            write(x, 0.1, column.header, colour=colour, role="depth")
            if 0 < position < len(self.columns) - 1:
                write(x - _GAP / 2, 0.1, "→", colour=theme.quiet, align="right")
        rules = [0.24, *[self.causes_top - 0.14] * bool(self.causes)]
        shapes.segments(self.frame.ax, (0, self.width), (rules, rules), theme.baseline, "rule")
        self._band("reactions", self.reactions_top, theme.main)
        self._band("matters", self.matters_top, GREEN)
        if self.name_lines:
            self._names()
        self._causes()

    def _left(self, position: int) -> float:
        return _GUTTER + position * self.step

    def _band(self, kind: str, top: float, colour: str) -> None:
        table, write = getattr(self.reach, kind), self.frame.write
        write(0, top, kind, colour=self.theme.quiet)
        shadowed = (table["shadowed_by"] != "").to_numpy() if "shadowed_by" in table else False
        for position, column in enumerate(self.columns):
            held, blocked = column.holds(table), column.first is None
            count, hidden = int(held.sum()), 0 if blocked else int((held & shadowed).sum())
            was = int(column.holds(getattr(self.before, kind)).sum()) if self.before else count
            text = f"{count:,}" + f" (was {was:,})" * (was != count)
            if count or was or blocked:
                write(self._left(position), top, shorten(text, self.step - 0.04), role=kind)
            fill, plain = VERMILION if blocked else colour, count - hidden
            self._squares(position, top, range(plain), fill, f"{kind} {column.header}")
            self._squares(position, top, range(plain, count), ORANGE, "shadowed", 0.45)
            self._squares(position, top, range(count, was), self.theme.baseline, "baseline")

    def _squares(
        self, position: int, top: float, places: range, colour: str, role: str, height: float = 0.82
    ) -> None:
        if places:
            down, along = np.divmod(places, self.across)
            x, y = self._left(position) + along * self.side, top + 0.13 + down * self.side
            firsts = lasts = np.arange(len(places))
            if self.side < _LEAST_SQUARE:  # No eye tells them apart, so each row is one bar.
                firsts = np.flatnonzero(np.diff(down, prepend=-1))
                lasts = np.append(firsts[1:], len(places)) - 1
            xs, ys = (
                (x[firsts], x[lasts] + 0.82 * self.side),
                (y[firsts], y[firsts] + height * self.side),
            )
            shapes.boxes(self.frame.ax, xs, ys, colour, role, snap=False)

    def _names(self) -> None:
        matters, room = self.reach.matters, self.step - _GAP / 2
        names = told_apart(matters["name"].to_dict())
        for position, column in enumerate(self.columns):
            held = [names[id] for id in matters.index[column.holds(matters)]]
            for number, line in enumerate(packed(held, room, _NAME_LINES, SMALL)):
                x, y = self._left(position), self.names_top + number * _LINE
                self.frame.write(x, y, line, size=SMALL, colour=self.theme.quiet, role="names")

    def _causes(self) -> None:
        write, y = self.frame.write, self.causes_top
        write(0, y, "Why they are blocked" * bool(self.causes), bold=True)
        for lines in self.causes:
            y += _BETWEEN_CAUSES
            for what, why in lines:
                y += _LINE
                write(0, y, what, size=SMALL, colour=self.theme.alarm, role="blocked")
                write(_CAUSES_AT * self.width, y, why, size=SMALL, role="cause")


def _cause_lines(reach: Reachability, limit: int, width: float) -> list[_Lines]:
    """For each of `limit` causes, lines of what is blocked (left) and why (right)."""
    causes = _causes(reach)
    if len(causes) > limit + 1:
        others = counted(len(causes) - limit, "more cause")
        causes = [*causes[:limit], ([others], "The table of this plot has them all.")]
    lines = []
    for members, reason in causes:
        what = packed(members, _CAUSES_AT * width - 0.15, 3, SMALL)
        why = wrap(reason, (1 - _CAUSES_AT) * width, SMALL)
        lines.append(list(zip_longest(what, why, fillvalue="")))
    return lines


@inputs.shared
def _causes(reach: Reachability) -> list[tuple[list[str], str]]:
    """Things grouped by their reason: causes of their own first, then what follows from them."""
    cards, names = reach.card_set, told_apart(reach.matters["name"].to_dict())
    matters = reach.matters.loc[~reach.matters["reachable"], "reason"]
    reactions = reach.reactions.loc[~reach.reactions["reachable"], ["name", "reason"]]
    yielded = {matter for each in cards.reactions.values() for matter in each.products}
    groups: dict[tuple[bool, str, str], list[str]] = defaultdict(list)
    for id, reason in matters.items():
        if id in yielded and not (cards.matters[id].composition and reach.start):
            groups[True, "matter", "Yielded only by reactions that are blocked."].append(names[id])
        else:
            groups[id in yielded, "matter", reason].append(names[id])
    for id, name, reason in reactions.itertuples():
        reaction = cards.reactions[id]
        starved = any(matter in matters.index for matter in reaction.reactants)
        follows = starved and reach.conditions.issuperset(reaction.conditions)
        groups[
            follows, "reaction", "One of the reactants is blocked." if follows else reason
        ].append(name)
    ranked = sorted(groups.items(), key=lambda group: (group[0][0], -len(group[1])))
    return [(members, reason) for (_, _, reason), members in ranked]
