"""Colonies: buildings that check, take, add and keep amounts, tick after tick."""
