"""Questions asked of any model: what changed, what if, what matters, and what would fix it."""

from balance.studies.comparison import Comparison, compare
from balance.studies.sensitivities import Sensitivity, sensitivity
from balance.studies.sweeps import Sweep, sweep
from balance.studies.tuning import Tuning, tune

__all__ = [
    "Comparison",
    "Sensitivity",
    "Sweep",
    "Tuning",
    "compare",
    "sensitivity",
    "sweep",
    "tune",
]
