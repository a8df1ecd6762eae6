"""Plots of a card game."""
