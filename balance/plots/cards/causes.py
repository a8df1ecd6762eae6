"""What is blocked and why, in a few lines."""

from collections import defaultdict
from itertools import zip_longest

from balance.cards.analysis.reachability import Reachability
from balance.formatting import counted
from balance.plots.drawing.words import SMALL, packed, told_apart, wrap

Lines = list[tuple[str, str]]

CAUSES_AT = 0.42  # of the width


def cause_lines(reach: Reachability, limit: int, width: float) -> list[Lines]:
    """For each of `limit` causes, lines of what is blocked (left) and why (right)."""
    causes = _causes(reach)
    if len(causes) > limit + 1:
        others = counted(len(causes) - limit, "more cause")
        causes = [*causes[:limit], ([others], "The table of this plot has them all.")]
    lines = []
    for members, reason in causes:
        what = packed(members, CAUSES_AT * width - 0.15, 3, SMALL)
        why = wrap(reason, (1 - CAUSES_AT) * width, SMALL)
        lines.append(list(zip_longest(what, why, fillvalue="")))
    return lines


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
