"""What matters and reactions do in play."""

from matplotlib.axes import Axes

from balance.formatting import counted, percent
from balance.plots import inputs
from balance.plots.drawing.frame import Frame, Heading, Key
from balance.plots.drawing.ranking import Ranking, draw_ranking, estimates
from balance.plots.drawing.rows import MISSED
from balance.plots.drawing.theme import ORANGE


def matter_damage(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """Each matter's damage in a match, how often it is built, and how often defended."""
    played, before = inputs.match_results(result, baseline)
    frame, matters = Frame(ax), played.matters
    heading = Heading("Damage by matter", "", inputs.footnote(played))
    table = inputs.measure(matters, "damage")
    if not (table["mean"] > 0).any():
        return frame.say(heading, "No matter did any damage in these matches.")
    types = matters["damage_type"].fillna("harmless").str.lower().to_dict()
    ranking = Ranking(
        table,
        "damage",
        share=False,
        baseline=before and inputs.measure(before.matters, "damage"),
        targets=inputs.targets_on(played, "damage", table.index),
        columns={
            "built": estimates(matters, "built", share=False),
            "defended": estimates(matters, "defended_rate"),
            "type": types.__getitem__,
        },
        axis="damage in a match",
    )
    return draw_ranking(frame, heading, ranking, rows)


def reactions_fired(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """The share of matches in which each reaction fires, the most frequent first."""
    played, before = inputs.match_results(result, baseline)
    frame, table = Frame(ax), inputs.measure(played.reactions, "fire_rate")
    fired = int((table["mean"] > 0).sum())
    subtitle = f"{fired:,} of {counted(len(table), 'reaction')} fired at least once."
    heading = Heading("Reactions that fire in play", subtitle, inputs.footnote(played))
    if not fired:
        return frame.say(heading, "No reaction fired in these matches.")
    ranking = Ranking(
        table,
        "matches",
        baseline=before and inputs.measure(before.reactions, "fire_rate"),
        targets=inputs.targets_on(played, "fire_rate", table.index),
        columns={"times a match": estimates(played.reactions, "fired", share=False)},
        axis="share of matches in which it fires",
        name_room=0.4,
    )
    return draw_ranking(frame, heading, ranking, rows)


def defences(game: object, *, ax: Axes | None = None, rows: int | None = None) -> Axes:
    """For each attack, the chance that a hand can make it and the chance that one can answer it.

    Attacks with no practical defence come first, and among them the easiest to hold.
    """
    model = inputs.card_game(game)
    attacks, frame = model.undefended(), Frame(ax)
    title = "Defences: the chance that a hand can answer each attack"
    if attacks.empty:
        return frame.say(Heading(title), "This game has no attack that a hand could make.")
    threshold, open_ = attacks.attrs["threshold"], attacks["undefended"]
    heading = Heading(
        title,
        f"{open_.sum():,} of {counted(len(attacks), 'attack')} have no practical defence.",
        f"{model.name}: for {model.odds().headline}; exact, or between certain bounds.",
        [Key("holds a defence", frame.theme.main)],
    )
    table = attacks.assign(
        mean=attacks["defence_probability"],
        mark=attacks["attack_probability"],
        score=open_ + attacks["attack_probability"],
        alarm=open_,
    )

    def best(attack: str) -> str:
        defence = attacks.at[attack, "best_defence"] or "none"
        return f"{MISSED} {defence}" if open_[attack] else defence

    ranking = Ranking(
        table,
        "can defend",
        columns={
            "can attack": lambda attack: percent(attacks.at[attack, "attack_probability"]),
            "likeliest defence": best,
        },
        axis="share of opening hands",
        mark=Key("holds the attack", ORANGE, marker="D"),
        reference=(threshold, f"{MISSED} under {percent(threshold)}: no practical defence"),
    )
    return draw_ranking(frame, heading, ranking, rows)
