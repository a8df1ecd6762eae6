"""Questions about a card game, each in a file of its own."""
