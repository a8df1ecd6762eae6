"""The smallest change that meets the targets."""

from balance.studies.tuning.front import tune
from balance.studies.tuning.result import Tuning

__all__ = ["Tuning", "tune"]
