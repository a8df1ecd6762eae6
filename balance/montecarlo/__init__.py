"""Chunks, workers, random streams and intervals. Knows nothing of any game."""
