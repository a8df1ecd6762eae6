"""Buildings, recipes and amounts as the sentences of a finding name them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from balance.economy.rules import Recipe, Rules, Unit
from balance.findings import Finding
from balance.formatting import listing, number, rounded, split_id

_TITLES_SHOWN = 4


class Names:
    """The words for one colony's buildings."""

    def __init__(self, rules: Rules) -> None:
        self._blueprints = rules.blueprints

    def title(self, building: str) -> str:
        """'Taverne (B_TAVERNE)'."""
        blueprint = self._blueprints[building]
        if blueprint.data.name not in ("", building):
            return f"{blueprint.data.name} ({building})"
        # A recipe often has the name of its product.
        return f"{building} maker" if building in blueprint.keys("outputs") else building

    def titles(self, buildings: Iterable[str | Unit]) -> str:
        """Each building once."""
        named = dict.fromkeys(each if isinstance(each, str) else each.id for each in buildings)
        return listing(map(self.title, named), _TITLES_SHOWN)

    def split(self, subject: str) -> tuple[str, str]:
        """The building whose id, dots and all, is the longest start of `subject`; and the rest."""
        return split_id(subject, self._blueprints)

    def recipe(self, recipe: Recipe) -> str:
        """'the rye recipe of Bakery', or the building alone if it has no other."""
        title = self.title(recipe.building)
        if len(self._blueprints[recipe.building].recipes) == 1:
            return title
        article = "" if _is_numbered(recipe.name) else "the "
        return f"{article}{recipes_called([recipe.name])} of {title}"

    def ids_once(self, *texts: str) -> list[str]:
        """The texts with each title's id at its first mention only, unless the name is shared.

        An id that is only the name in small letters is left out.
        """
        seen: set[str] = set()

        def shorten(bracket: re.Match[str]) -> str:
            blueprint = self._blueprints.get(bracket[1])
            if not blueprint or not bracket.string.endswith(
                blueprint.data.name, 0, bracket.start()
            ):
                return bracket[0]
            name = blueprint.data.name
            is_plain = name.casefold().replace(" ", "_") == blueprint.id
            is_known = (is_plain or blueprint.id in seen) and self._namesakes[name] == 1
            seen.add(blueprint.id)
            return "" if is_known else bracket[0]

        return [re.sub(r" \(([^()]+)\)", shorten, text) for text in texts]

    def tidied(self, finding: Finding) -> Finding:
        """The finding with each id told once."""
        problem, reason, fix = self.ids_once(finding.problem, finding.reason, finding.fix)
        return replace(finding, problem=problem, reason=reason, fix=fix)

    @cached_property
    def _namesakes(self) -> Counter[str]:
        return Counter(blueprint.data.name for blueprint in self._blueprints.values())


def recipes_called(names: Sequence[str]) -> str:
    """'rye recipe', 'rye and oat recipes' or, as a number would read as a count, 'recipe 17'."""
    noun, listed = "recipe" + "s" * (len(names) > 1), listing(name or "unnamed" for name in names)
    return f"{noun} {listed}" if _is_numbered(names[0]) else f"{listed} {noun}"


def _is_numbered(name: str) -> bool:
    return name[:1].isdigit()


def ids(units: Iterable[Unit]) -> list[str]:
    """The building of each unit, once."""
    return list(dict.fromkeys(unit.id for unit in units))


def in_words(amounts: Mapping[str, float], *, signed: bool = False) -> str:
    """'40 Metal, 5 Parts', or with `signed` '+4 Water, -5 Power'."""
    return ", ".join(
        f"{'+' if signed and amount > 0 else ''}{number(amount)} {key}"
        for key, amount in amounts.items()
        if amount
    )


def rough(amount: float) -> str:
    """To three figures, for a flow that carries no interval."""
    return number(rounded(amount, 3))
