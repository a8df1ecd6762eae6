"""Plots of comparisons, sweeps, sensitivities and tunings."""
