"""Plots of an economy."""
