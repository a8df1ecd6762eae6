"""How a game plays for someone who pursues its goals.

- `plans`: what a plan may buy, and how plans are played, in batches, on the same luck.
- `search`: the best plan, by improving the bots' plans, with a `proof` where one can be had.
- `timeline`: a plan and the waits in a game, as tables.
- `answers`: `Strategy`, which runs the searches and keeps their results.
- `findings`: what those show to be wrong.
"""
