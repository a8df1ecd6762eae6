"""The names of metrics, parameters and facts in the game's own words, for readers."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from balance.formatting import split_id
from balance.model import Model


class Captions:
    """Words for one game, or for several versions of it."""

    def __init__(self, *models: Model[Any]) -> None:
        nodes = (node for model in models for node in model.graph().nodes(data=True))
        # A step that only stands for a thing, as "build H2O" does, shares the thing's id.
        things = {str(id): data["name"] for (_, id), data in reversed(list(nodes))}
        uses = Counter(things.values())
        self._things = {
            id: name if uses[name] == 1 or name == id else f"{name} ({id})"
            for id, name in things.items()
        }
        self._things |= {f"seat{n}": f"Seat {n}" for n in range(1, 5) if f"seat{n}" not in things}
        self._labels = {
            name: parameter.label
            for model in models
            for name, parameter in model.parameter_specs.items()
        }

    def metric(self, metric: str) -> str:
        """'Taverne: shortage rate' for `penurie_rate.B_TAVERNE`."""
        return ": ".join(filter(None, self.subject_and_measure(metric)))

    def subject_and_measure(self, metric: str) -> tuple[str, str]:
        column, _, subject = metric.partition(".")
        measure = column.replace("penurie", "shortage").replace("_", " ")
        thing, rest = self._split(subject)
        return ", ".join(filter(None, [thing, self._things.get(rest, rest)])), measure

    def setting(self, name: str) -> str:
        """A parameter, a fact of `model.facts()`, a target or a whole thing, as a change lists."""
        if name.startswith("targets."):
            return f"Target for {self.metric(name.removeprefix('targets.'))}"
        if label := self._labels.get(name):
            owner, colon, rest = label.partition(": ")
            return f"{self._things.get(owner, owner)}{colon}{rest}"
        thing, rest = self._split(name)
        return ": ".join(filter(None, [thing, rest.replace("_", " ")]))

    def told(self, sentence: str, metrics: Iterable[str] = ()) -> str:
        """A study's sentence, with these metrics and the parameters in words."""
        words = {name: self.setting(name) for name in self._labels if name in sentence}
        words |= {name: self.metric(name) for name in metrics if "." in name and name in sentence}
        names = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
        if not names:
            return sentence
        return re.sub(
            rf"(?<![\w.`])({names})(?![\w`])", lambda name: f"“{words[name[0]]}”", sentence
        )

    def _split(self, name: str) -> tuple[str, str]:
        """The thing whose id, dots and all, is the longest start of `name`; and the rest."""
        id, rest = split_id(name, self._things)
        return self._things.get(id, ""), rest
