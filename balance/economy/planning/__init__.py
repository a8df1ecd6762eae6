"""What the table of rules says of steady production.

- `budget` and `upgrades` judge the colony that the scenario lists, and `book` the recipes alone.
- `ratios`, `costs` and `sizing` work out a colony for a purpose. They ask the `planner`, which
  makes `plans` by choosing among the `ways` to run each building.
- `program` solves linear programs of any scale, and knows nothing of games.
"""
