"""Finds changes that cure a game's problems, by playing them. It is blind to the kind of game.

- `harm`: what no change may do, and the check of the changes that an audit offers.
- `ladders`: the values that a parameter can take, and the least of them that is enough.
- `adviser`: where a game says that a cure may lie, and trials of it within an allowance.
- `search`: the least change that meets some aims.
- `for_problems`: a fix for each problem of a result, and one set of changes for them all.
"""
