"""Answers that play more matches, under other rules or between other bots."""
