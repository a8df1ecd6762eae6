"""What matters and reactions do in play, and what one hand can do with them."""

import pandas as pd
from matplotlib.axes import Axes

from balance.formatting import counted, one_in, percent
from balance.plots import inputs
from balance.plots.drawing.frame import ORANGE, Frame, Heading, Key
from balance.plots.drawing.rows import Ranking, draw_ranking
from balance.plots.drawing.text import MISSED
from balance.plots.tidy import Tidy, compared, drawn_from, measures


@inputs.shared
def _damage(result: object) -> Tidy:
    played = inputs.match_result(result)
    matters = played.matters
    columns = {"damage": "damage", "built": "built", "answered": "answered_rate"}
    columns |= {"defended": "defended_rate", "cleared": "cleared_rate"}
    return Tidy(
        "Every matter, in a match",
        measures(matters, columns, type=matters["damage_type"].fillna("harmless").str.lower()),
        "damage",
        shares=["answered", "defended", "cleared"],
        score=matters["damage"] + 1e-9 * matters["built"],
        targets=inputs.targets_on(played, "damage", matters.index),
    )


@drawn_from(_damage)
def matter_damage(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """Each matter's damage in a match, how often it is built, and how often answered."""
    played = inputs.match_result(result)
    frame, table = Frame(ax), compared(_damage, played, baseline)
    heading = Heading("Damage by matter", "", inputs.footnote(played))
    if not (table.data["damage"] > 0).any():
        return frame.say(heading, "No matter did any damage in these matches.")
    ranking = Ranking(table, ["damage", "built", "answered", "type"], "damage in a match")
    return draw_ranking(frame, heading, ranking, rows)


@inputs.shared
def _firing(result: object) -> Tidy:
    played = inputs.match_result(result)
    reactions = played.reactions
    columns = {"matches": "fire_rate", "times a match": "fired", "possible in": "possible_rate"}
    return Tidy(
        "Every reaction, in a match",
        measures(reactions, columns, status=reactions["status"]),
        "matches",
        shares=["matches", "possible in"],
        score=reactions["fire_rate"],
        targets=inputs.targets_on(played, "fire_rate", reactions.index),
    )


@drawn_from(_firing)
def reactions_fired(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """The share of matches in which each reaction fires, the most frequent first."""
    played = inputs.match_result(result)
    frame, table = Frame(ax), compared(_firing, played, baseline)
    fired = int((table.data["matches"] > 0).sum())
    subtitle = f"{fired:,} of {counted(len(table.data), 'reaction')} fired at least once."
    silent = table.data["status"].value_counts().drop("fired", errors="ignore")
    if len(silent):
        subtitle += f" The rest: {', '.join(f'{n:,} {why}' for why, n in silent.items())}."
    heading = Heading("Reactions that fire in play", subtitle, inputs.footnote(played))
    if not fired:
        return frame.say(heading, "No reaction fired in these matches.")
    axis = "share of matches in which it fires"
    ranking = Ranking(table, ["matches", "times a match", "possible in"], axis, name_room=0.4)
    return draw_ranking(frame, heading, ranking, rows)


def _attacks(game: object) -> Tidy:
    return _attack_table(inputs.card_game(game).undefended())


def _attack_table(attacks: pd.DataFrame) -> Tidy:
    shares = {"can defend": "defence_probability", "can attack": "attack_probability"}
    best = [
        f"{MISSED} " * open_ + (defence or "none")
        for open_, defence in zip(attacks["undefended"], attacks["best_defence"], strict=True)
    ]
    return Tidy(
        "Every attack",
        measures(attacks, shares, **{"likeliest defence": best}),
        "can defend",
        shares,
        score=attacks["undefended"] + attacks["attack_probability"],
    )


@drawn_from(_attacks)
def defences(game: object, *, ax: Axes | None = None, rows: int | None = None) -> Axes:
    """For each attack, the chance that a hand can make it and the chance that one can answer it.

    Attacks with no practical defence come first, and among them the easiest to hold.
    """
    model = inputs.card_game(game)
    attacks, frame = model.undefended(), Frame(ax)
    title = "Defences: the chance that a hand can answer each attack"
    if attacks.empty:
        return frame.say(Heading(title), "This game has no attack that a hand could make.")
    threshold, open_ = attacks.attrs["threshold"], list(attacks.index[attacks["undefended"]])
    heading = Heading(
        title,
        f"{len(open_):,} of {counted(len(attacks), 'attack')} have no practical defence.",
        f"{model.name}: for {model.odds().headline}; exact, or between certain bounds.",
        [Key("holds a defence", frame.theme.main)],
    )
    ranking = Ranking(
        _attack_table(attacks),
        ["can defend", "can attack", "likeliest defence"],
        "share of opening hands",
        mark=("can attack", Key("holds the attack", ORANGE, marker="D")),
        reference=(threshold, f"{MISSED} under {percent(threshold)}: no practical defence"),
        alarms=open_,
    )
    return draw_ranking(frame, heading, ranking, rows)


def _found(data: object) -> pd.DataFrame:
    if not isinstance(data, pd.DataFrame):
        return inputs.card_game(data).combos()
    columns = ("name", "cards", "damage", "total_damage", "probability", "wins")
    return inputs.table_from(data, "game.combos()", columns)


def _sequences(data: object) -> Tidy:
    found = _found(data)
    titles = {"damage": "damage", "in all": "total_damage", "hands": "probability"}
    return Tidy(
        "Every sequence",
        measures(found, titles, cards=found["cards"].map(len), wins=found["wins"]),
        "damage",
        words={
            "hands": lambda at: one_in(found.at[at, "probability"]),
            "wins": lambda at: "wins" if found.at[at, "wins"] else "",
        },
    )


@drawn_from(_sequences)
def combos(data: object, *, ax: Axes | None = None, rows: int | None = None) -> Axes:
    """The most damaging sequences of one turn, from a game or its `combos()`."""
    found, frame = _found(data), Frame(ax)
    subtitle = "An orange bar wins, unless it is answered." * any(found["wins"])
    heading = Heading("What one hand can do in one turn", subtitle, found.attrs.get("method", ""))
    if found.empty:
        return frame.say(heading, "No hand can do any damage.")
    ranking = Ranking(
        _sequences(found),
        ["damage", "cards", "hands"],
        "damage at the next settlement",
        alarms=list(found.index[found["wins"]]),
        name_room=0.45,
    )
    return draw_ranking(frame, heading, ranking, rows)
