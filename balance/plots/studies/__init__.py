"""The plots of comparisons, sweeps, sensitivities and tunings."""

from balance.plots.studies.changes import comparison, newcomers, tuning
from balance.plots.studies.sweeps import sweep, tornado

__all__ = ["comparison", "newcomers", "sweep", "tornado", "tuning"]
