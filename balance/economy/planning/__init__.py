"""What the table of rules says of steady production.

- `budget`, `upgrades` and `storage` judge the colony that the scenario lists.
- `ratios`, `costs` and `sizing` work out a colony for a purpose. They ask the `planner`, which
  turns `requests` into `plans` by a `choice` among the `ways` to run each building.
  `raw` finds the raw materials that the data seems to make.
- `program` solves linear programs of any scale, and knows nothing of games.
"""
