"""`CardGame`: the front of everything in this package."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from warnings import warn

import networkx as nx
import pandas as pd

from balance.cards import editing, tables
from balance.cards.analysis import styles
from balance.cards.analysis.combos import EFFORT, combos
from balance.cards.analysis.counters import PRACTICAL, counters, undefended
from balance.cards.analysis.diagnosis.levers import levers, tier_of
from balance.cards.analysis.diagnosis.symptoms import TIMEOUTS
from balance.cards.analysis.experiments import Playing
from balance.cards.analysis.odds import Odds, odds
from balance.cards.analysis.reachability import Reachability, reachability
from balance.cards.analysis.reachability.blocked import blocked
from balance.cards.analysis.reachability.closure import closure
from balance.cards.analysis.reachability.knockouts import knockouts
from balance.cards.analysis.reachability.routes import cheapest_route
from balance.cards.analysis.structure import competitions, dead_ends, hubs, loops
from balance.cards.analysis.styles import BestResponse, Tournament
from balance.cards.audit import audit, recheck
from balance.cards.bots import Bot, Bots
from balance.cards.engine.measures import metric_names
from balance.cards.engine.reactor import Reacted, reactor_of
from balance.cards.engine.simulation import MatchSimulation, Matchup, why_unplayable
from balance.cards.formats.export import Refusals, export_card_set
from balance.cards.formats.saving import save_card_set
from balance.cards.formats.sources import CardSource, read_card_set
from balance.cards.formats.template import rules_template
from balance.cards.names import Thing, equation, find_conditions, find_matters, find_things
from balance.cards.parameters import Place, apply_changes, find_parameters
from balance.cards.result import MatchResult
from balance.cards.rules import Rules, read_rules
from balance.cards.rules.assumptions import assumptions
from balance.cards.rules.supply import NameList, supply_of
from balance.cards.spec import CardSet
from balance.errors import DataError, Source
from balance.files.reading import Settings
from balance.files.settings import find_settings, origin_of
from balance.findings import Finding
from balance.fixes.harm import with_checked_changes
from balance.formatting import counted, listing
from balance.model import Model, Parameter
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.progress import Progress
from balance.montecarlo.simulation import Simulation
from balance.targets import Bounds
from balance.tiers import Tier


def load_cards(
    source: CardSource,
    rules: Settings | None = None,
    *,
    mapping: Settings | None = None,
    progress: Progress = True,
) -> "CardGame":
    """Load cards, matters and reactions from a folder, a file, a URL, a dict or DataFrames.

    `rules` and `mapping` are TOML files or dicts; by default, the `rules.toml` and the
    `mapping.toml` beside the data.
    """
    card_set = read_card_set(source, progress=progress, mapping=mapping)
    rules, origin = find_settings(rules, CardGame.settings_name, source, card_set.source)
    return CardGame(card_set, read_rules(rules)[0], settings_origin=origin)


@dataclass(frozen=True, repr=False)
class CardGame(Model[MatchResult]):
    """A game's cards, matters and reactions, and the rules by which it is played."""

    kind = "cards"
    settings_name = "rules.toml"
    ranked_by = (("card", "win_lift"), ("matter", "damage"))

    card_set: CardSet
    rules: Rules

    def __post_init__(self) -> None:
        for name, find in (("start", find_matters), ("conditions", find_conditions)):
            try:
                if names := getattr(self.rules, name):
                    find(self.card_set, names)
            except DataError as error:
                where = {"file": str(self.settings_file or ""), "place": name}
                error.faults[:] = [fault._replace(**where) for fault in error.faults]
                raise

    @property
    def name(self) -> str:
        return self.card_set.name

    @property
    def contents(self) -> str:
        data = self.card_set
        kinds = counted(len(data.cards), "kind of card", "kinds of card")
        return listing(
            [kinds, counted(len(data.matters), "matter"), counted(len(data.reactions), "reaction")]
        )

    @property
    def source(self) -> str:
        return self.card_set.source

    @property
    def settings(self) -> dict[str, Any]:
        # What is written down has no trace of a reaction that is switched off.
        off = [("reaction", id) for id in self.card_set.switched_off]
        return (self.without(*off) if off else self).rules.as_written()

    @property
    def targets(self) -> Mapping[str, Bounds]:
        return dict(self.rules.targets)

    @property
    def assumptions(self) -> list[str]:
        return assumptions(self.card_set, self.rules)

    @property
    def unplayable(self) -> str | None:
        return why_unplayable(self.card_set, self.rules)

    @property
    def cards(self) -> pd.DataFrame:
        """By id: the fields of each card, unknown ones included."""
        return tables.cards_table(self.card_set)

    @property
    def matters(self) -> pd.DataFrame:
        """By id: the fields of each matter, with `damage_type` resolved."""
        return tables.matters_table(self.card_set, self.rules)

    @property
    def reactions(self) -> pd.DataFrame:
        """By id: `reactants, products, conditions, priority`."""
        return tables.reactions_table(self.card_set)

    def with_rules(self, rules: Settings | None = None, **changes: Any) -> Self:
        """The same cards under other rules: a TOML file or a dict, which stands alone.

        Keywords change settings and keep the rest: `with_rules(players=4)`.
        """
        settings, origin = self.rules, self.settings_origin
        if rules is not None:
            settings, origin = read_rules(rules)[0], origin_of(rules)
        if changes:
            settings = settings.changed(changes)
        return replace(self, rules=settings, settings_origin=origin)

    def extend(self, source: CardSource, *, mapping: Settings | None = None) -> Self:
        """A new model with an expansion's cards, matters and reactions."""
        return replace(self, card_set=read_card_set(source, base=self.card_set, mapping=mapping))

    def without(self, *ids: str | Thing) -> Self:
        """A new model without these cards, matters or reactions, by id, name or `(kind, id)`.

        A card takes its matters with it, a matter its reactions, and each the targets on it.
        """
        before = self.card_set
        after = editing.without(before, find_things(before, ids))
        lost = metric_names(before, self.rules) - metric_names(after, self.rules)
        rules = editing.rules_within(self.rules, before, after, lost)
        smaller = replace(self, card_set=after, rules=rules)
        edits = {name: to for name, to in self.edits.items() if name in smaller.parameter_specs}
        return replace(smaller, edits=edits)

    def graph(self) -> nx.DiGraph:
        """Cards, conditions and matters, joined by the steps that use and yield them."""
        return tables.card_graph(self.card_set, self.rules)

    def reachability(self, start: NameList = None, conditions: NameList = None) -> Reachability:
        """Which `.matters` and `.reactions` a match could produce, how deep, and if not why."""
        return reachability(self.card_set, self.rules, start, conditions)

    def odds(self, hand_size: int | None = None) -> Odds:
        """The exact chance that a dealt hand holds each of `.cards`, or builds `.matters`."""
        return odds(self.card_set, self.rules, hand_size)

    def react(
        self, matters: Sequence[str], conditions: Sequence[str] = (), defence: bool = False
    ) -> Reacted:
        """Put matters and condition cards into one zone: `.zone`, `.steps` and `.capped`."""
        return reactor_of(self.card_set, self.rules).react(matters, conditions, defence)

    def counters(self) -> pd.DataFrame:
        """Each defence against each attack, and the chance that a hand holds it."""
        return counters(self.card_set, self.rules)

    def undefended(self, threshold: float | None = None) -> pd.DataFrame:
        """By attack: the chance that a hand holds any defence against it."""
        return undefended(self.card_set, self.rules, PRACTICAL if threshold is None else threshold)

    def combos(self, effort: int = EFFORT) -> pd.DataFrame:
        """The most damaging sequences that one hand can play in one turn, and their odds."""
        found = combos(self.card_set, self.rules, effort)
        if found.attrs["cut_short"]:
            warn("The search for combinations was cut short. Raise effort.", stacklevel=2)
        return found

    def best_response(
        self,
        against: Bot = "greedy",
        runs: int | None = None,
        seed: int = 0,
        *,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: Progress = True,
    ) -> BestResponse:
        """Search greedy's tastes for the style that does best against a bot."""
        playing = Playing(seed, workers, executor, progress)
        return styles.best_response(_setup(self), against, runs, playing)

    def cheapest_route(
        self,
        matter: str,
        start: NameList = None,
        conditions: NameList = None,
        *,
        kept: bool = False,
    ) -> pd.DataFrame:
        """The steps that make a matter from the fewest cards. What is `kept` is never used up."""
        return cheapest_route(self.card_set, self.rules, matter, start, conditions, kept=kept)

    def blocked(self, start: NameList = None, conditions: NameList = None) -> pd.DataFrame:
        """All that no match can produce, its root cause, and the least change that frees it."""
        return blocked(self.card_set, self.rules, start, conditions)

    def knockouts(self, start: NameList = None, conditions: NameList = None) -> pd.DataFrame:
        """What is lost with each card, condition, matter or reaction taken out."""
        return knockouts(self.card_set, self.rules, start, conditions)

    def hubs(self) -> pd.DataFrame:
        """The matters that the most reactions use and yield."""
        return hubs(self.card_set, self.rules)

    def dead_ends(self, start: NameList = None, conditions: NameList = None) -> pd.DataFrame:
        """The matters that lead nowhere."""
        return dead_ends(self.card_set, self.rules, start, conditions)

    def loops(self) -> pd.DataFrame:
        """The reactions that feed each other until the cap of 32 rounds."""
        return loops(self.card_set, self.rules)

    def competitions(self) -> pd.DataFrame:
        """The reactions that want the same reactants, and which of them wins."""
        return competitions(self.card_set, self.rules)

    def _find_parameters(self) -> Iterable[tuple[str, Parameter, Place]]:
        return find_parameters(self.card_set, self.rules)

    def _with_values(self, places: Mapping[Place, float]) -> dict[str, Any]:
        card_set, rules = apply_changes(self.card_set, self.rules, places)
        return {"card_set": card_set, "rules": rules}

    def facts(self) -> Mapping[str, object]:
        return dict(tables.facts(self.card_set, self.rules))

    def levers(self, metrics: Iterable[str] = (), *, near: bool = False) -> list[str]:
        return levers(self.card_set, self.rules, self.parameter_specs, list(metrics), near=near)

    def _tier(self, place: Place, rises: bool) -> Tier:
        return tier_of(place)

    @property
    def guards(self) -> Mapping[str, Bounds]:
        return {"timeout_rate": Bounds(max=TIMEOUTS)}

    @property
    def outcomes(self) -> Mapping[str, str]:
        # Of two seats, the second only mirrors the first.
        seats = range(1, self.rules.players + (self.rules.players > 2))
        metrics = [*(f"win_rate.seat{seat}" for seat in seats), "rounds", "timeout_rate"]
        return dict.fromkeys(metrics, "match")

    def prepare(self, *, detail: bool = True, bots: Bots = "greedy", **options: Any) -> Simulation:
        """Matches played by `bots`: a name, `Greedy` tastes or a function, or one for each seat."""
        if options:
            raise DataError(f"a card game's simulation has no option {next(iter(options))!r}")
        return MatchSimulation(self.card_set, self.rules, bots=bots, detail=detail)

    def result(self, estimate: Estimate) -> MatchResult:
        return MatchResult(self, estimate, self.card_set, self.rules)

    def _reachable(self) -> Iterable[tuple[Hashable, str]]:
        data = self.card_set
        reached = closure(data, supply_of(data, self.rules))
        # To switch a reaction off is the change itself. Only what that blocks is a harm.
        reactions = (data.every_reaction[id] for id in (*reached.reactions, *data.switched_off))
        yield from ((("matter", id), data.matters[id].name) for id in reached.matters)
        yield from ((("reaction", each.id), equation(data, each)) for each in reactions)

    def _audit(self) -> Iterable[Finding]:
        return audit(self.card_set, self.rules)

    def _with_checked_changes(self, findings: Iterable[Finding]) -> Iterable[Finding]:
        return with_checked_changes(self, findings)

    def recheck(self, codes: Collection[str] = ()) -> list[Finding]:
        return recheck(self.card_set, self.rules, codes)

    def save(self, path: Source, *, overwrite: bool = False) -> Path:
        """Write the cards, matters and reactions as JSON or `.xlsx`, which loads back equal."""
        return save_card_set(self.card_set, path, overwrite=overwrite)

    def _unwritable(self, changes: Mapping[str, float]) -> Mapping[str, str]:
        changed = ((name, self.replace({name: value}).card_set) for name, value in changes.items())
        return {name: reason for name, cards in changed if (reason := self._refusals.of(cards))}

    @cached_property
    def _refusals(self) -> Refusals:
        return Refusals(self.card_set)

    def _export_data(self, folder: Path) -> None:
        export_card_set(self.card_set, folder)

    def _read_settings(self, file: Path) -> dict[str, Any]:
        return read_rules(file)[0].as_written()

    def template(self) -> str:
        return rules_template(self.rules)


def tournament(
    game: CardGame,
    bots: Mapping[str, Bot] | Sequence[Bot],
    runs: int = 1000,
    seed: int = 0,
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = True,
) -> Tournament:
    """Play each bot against each other on `runs` deals, with the seats rotated."""
    if not isinstance(game, CardGame):
        raise DataError(f"a tournament needs a card game, not {type(game).__name__}")
    playing = Playing(seed, workers, executor, progress)
    return styles.tournament(_setup(game), bots, runs, playing)


def _setup(game: CardGame) -> Matchup:
    return Matchup(game.card_set, game.rules, ("greedy",) * game.rules.players)
