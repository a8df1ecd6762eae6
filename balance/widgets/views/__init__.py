"""What a panel can show of each kind of game."""
