"""Ticks and matches on one core, beside the peers and the references; then on two cores."""

from functools import partial

import balance
from benchmarks import colony_factory, colony_peers
from benchmarks.colony_models import economy, layout
from benchmarks.timing import row, seconds, seconds_per_run
from tests.reference.colony import Colony
from tests.reference.match_bots import Players

COLONY_RUNS = 10_000
MATCHES = 30_000


def peer_seconds(name: str, model, peer) -> float:
    """The time of one run of a peer, once it has been seen to play the same game."""
    if differing := colony_peers.disagreements(model, peer):
        raise SystemExit(f"{name} gives other statistics: {differing}")
    return seconds(lambda: [peer(seed) for seed in range(10)], 3) / 10


def ticks() -> None:
    colony = layout()
    model = economy(colony)
    buildings = model.simulate(200, progress=False).buildings
    missed = buildings["penurie_turns"].sum()
    row("turns in penurie", f"{missed / (missed + buildings['ok_turns'].sum()):.0%}")

    def rate(each: float) -> str:
        return f"{colony.building_ticks / each / 1e6:.2f} M building-ticks/s"

    ours = seconds_per_run(model, COLONY_RUNS)
    row(f"balance, {COLONY_RUNS:,} runs", rate(ours))
    peers = {"SimPy": (colony_peers.simpy_run, 250), "Mesa": (colony_peers.mesa_run, 140)}
    short = seconds_per_run(model, 1000)
    for name, (peer, goal) in peers.items():
        theirs = peer_seconds(name, model, partial(peer, colony))
        row(f"{name}, same statistics", f"{rate(theirs)}: {theirs / ours:.0f}x", f"{goal}x")
        row("  against only 1,000 runs of balance", f"{theirs / short:.0f}x")
    plain = seconds(lambda: Colony(model.setup), 3)
    row("plain-Python reference", f"{rate(plain)}: {plain / ours:.0f}x", "100x")
    two = seconds_per_run(model, COLONY_RUNS, workers=2)
    row("two cores", f"{ours / two:.2f}x", "1.8x")


def cycles() -> None:
    plant = colony_factory.factory()
    model = colony_factory.economy(plant)
    shares = model.simulate(200, progress=False).buildings[["uptime", "starved_rate", "idle_rate"]]
    row("time worked, starved and blocked", ", ".join(f"{each:.0%}" for each in shares.mean()))

    def rate(each: float) -> str:
        return f"{plant.building_ticks / each / 1e6:.2f} M building-ticks/s"

    ours = seconds_per_run(model, COLONY_RUNS)
    row(f"balance, {COLONY_RUNS:,} runs", rate(ours))
    theirs = peer_seconds("SimPy", model, partial(colony_factory.simpy_run, plant))
    row("SimPy, same statistics", f"{rate(theirs)}: {theirs / ours:.0f}x", "200x")
    row("  against only 1,000 runs of balance", f"{theirs / seconds_per_run(model, 1000):.0f}x")


def one_run() -> None:
    def certain(model):
        chances = r"chance\.(breakdown|output_spread)|probability.scrap"
        return model.replace(model.parameters.filter(regex=chances) * 0)

    few = layout(buildings=20, ticks=5000)
    builds = [{"id": design.name, "count": 100} for design in few.designs]
    models = {
        "100 copies of 20 buildings, 5,000 ticks": economy(few).with_scenario(build=builds),
        "2,000 different buildings, 500 ticks": economy(layout(buildings=2000)),
        "2,000 different machines, 500 ticks": colony_factory.economy(colony_factory.factory(2000)),
    }
    for name, model in models.items():
        rate = 2000 * model.setup.ticks / seconds_per_run(certain(model), 1) / 1e6
        row(name, f"{rate:.1f} M building-ticks/s")


def matches() -> None:
    game = balance.load_cards(balance.example("chemistry"))
    ours = seconds_per_run(game, MATCHES)
    row(f"balance, {MATCHES:,} greedy matches", f"{1 / ours:,.0f} matches/s")
    players = Players(game.card_set, game.rules)
    plain = seconds(lambda: [players.play(["greedy"] * 2, 0, run) for run in range(100)], 3) / 100
    row("plain-Python reference", f"{1 / plain:,.0f} matches/s: {plain / ours:.0f}x", "100x")
    two = seconds_per_run(game, MATCHES, workers=2)
    row("two cores", f"{ours / two:.2f}x", "1.8x")


def main() -> None:
    print("Ticks: 50 buildings, 20 pools, 500 ticks")
    ticks()
    print("Cycles and back-pressure: 50 machines in 5 tiers, 500 ticks")
    cycles()
    print("One run without chance, with its preparation")
    one_run()
    print("Matches: the bundled game, full rules")
    matches()
