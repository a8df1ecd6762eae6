"""Finds changes that cure a game's problems, by playing them. It is blind to the kind of game.

- `proposals`: what a game hands over: symptoms, and directions in which a cure may lie.
- `harm`: what no change may do.
- `ladders`: the values that a parameter can take, and the least of them that is enough.
- `trials`: changed games, played within an allowance.
- `search`: the least change that cures some symptoms.
- `advice`: a fix for each problem, and one set of changes for them all, in words.
- `audited`: the check of the changes that an audit offers.
"""
