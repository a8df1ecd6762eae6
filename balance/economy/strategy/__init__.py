"""How a game plays for someone who pursues its goals.

- `shop`: what a plan may buy. `judge` plays plans, in batches, on the same luck.
- `search`: the best plan, by `improving` the bots' plans, and a `proof` that `earliest` bounds.
- `plans`, `pace`: a plan and the waits in a game, as tables.
- `answers`: `Strategy`, which runs the searches and keeps their results.
- `faults`: the findings that rest on them.
"""
