"""Reading and writing files, for any kind of game."""
