"""The one way into a game's files and back, whatever the kind of game.

1. `opening` makes each file a `Tree` of nodes with places (`documents`, `yaml_tree`, `tables`,
   `unity`).
2. A `mapping` picks nodes, and `cell_lists` takes a text apart into more of them.
3. Each game's `formats` makes records of the nodes, and `unused` names the numbers that are left.
4. `write_back` puts new values where the nodes stand, and `writing` saves the result atomically.
"""
