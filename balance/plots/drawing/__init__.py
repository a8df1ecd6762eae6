"""What every plot is drawn with. Nothing here knows a game."""
