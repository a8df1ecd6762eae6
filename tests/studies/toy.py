"""A model whose metrics are formulas, so that every right answer is known."""

from dataclasses import dataclass, replace

import networkx as nx
import numpy as np

from balance.model import Model, Parameter
from balance.montecarlo import simulation
from balance.montecarlo.metrics import Block, Kind, Metrics
from balance.montecarlo.streams import label_key
from balance.targets import read_targets


def whole(value, low=0, high=10):
    return Parameter(value, low, high, (low, high), whole=True, counted=True)


def real(value, low=0.0, high=10.0):
    return Parameter(value, low, high, (low, high))


class Luck:
    """Uniform draws for a span of runs, keyed by seed, purpose and run."""

    def __init__(self, seed, first, count):
        self.seed, self.first, self.count = seed, first, count

    def __call__(self, purpose):
        generator = np.random.PCG64(int(label_key(self.seed, purpose))).advance(self.first)
        return np.random.Generator(generator).random(self.count)


class Formulas:
    """`formula(values, luck)` gives each metric's value per run, or a numerator and denominator.

    A metric whose name holds `rate` is a share.
    """

    def __init__(self, formula, values, deterministic=False, chunk_runs=500):
        self.formula, self.values = formula, values
        self.deterministic, self.chunk_runs = deterministic, chunk_runs
        self.metrics = Metrics(
            Block(name, None, Kind.SHARE if "rate" in name else Kind.AMOUNT)
            for name in formula(values, Luck(0, 0, 1))
        )

    @property
    def luck(self):
        """Nothing in a formula is rare."""
        return simulation.Luck({}, None, lambda: [self])

    def new_tallies(self):
        return {"runs": np.zeros(1, dtype=np.int64)}

    def play(self, seed, first, count, tallies):
        tallies["runs"] += count
        samples = np.ones((2, count, len(self.metrics)))
        for column, value in enumerate(
            self.formula(self.values, Luck(seed, first, count)).values()
        ):
            for series, part in enumerate(value if isinstance(value, tuple) else [value]):
                samples[series, :, column] = part
        return samples


@dataclass(frozen=True, repr=False, eq=False)
class Toy(Model):
    kind = "toy"
    name = "Toy <b>"
    contents = "formulas"
    assumptions = ("Nothing is real.",)

    source = ""
    settings = None

    formula: object
    specs: dict
    wanted: dict | None = None
    exact: bool = False

    @property
    def targets(self):
        return read_targets(self.wanted or {})

    def facts(self):
        return {"formula": self.formula.__name__}

    def levers(self, metrics=(), near=False):
        return list(self.specs)

    def graph(self):
        return nx.DiGraph()

    def prepare(self, *, detail=True, **options):
        values = {name: spec.value for name, spec in self.specs.items()}
        return Formulas(self.formula, values | options, self.exact)

    def result(self, estimate):
        return estimate

    def template(self):
        raise NotImplementedError

    def _read_settings(self, file):
        raise NotImplementedError

    def _export_data(self, folder):
        raise NotImplementedError

    def _audit(self):
        return []

    def _with_checked_changes(self, findings):
        return findings

    def _find_parameters(self):
        return ((name, spec, name) for name, spec in self.specs.items())

    def _with_values(self, changes):
        specs = {name: replace(self.specs[name], value=value) for name, value in changes.items()}
        return {"specs": self.specs | specs}


def shop(values, luck):
    """Mean `output` is mines × ore, `failure_rate` is risk, and `weather` is 1/2."""
    return {
        "output": values["mines"] * values["ore"] * (0.5 + luck("output")),
        "failure_rate": luck("failure") < values["risk"],
        "weather": luck("weather"),
        "per_mine": (values["ore"] * values["mines"], values["mines"]),
    }


def shop_model(targets=None):
    specs = {"mines": whole(3), "ore": real(4.0), "risk": real(0.3, 0, 1), "paint": whole(1)}
    return Toy(shop, specs, targets)
