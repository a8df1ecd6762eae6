"""The compiled code. An edit to any file here compiles it all again.

- `tables`: what the kernels work on. `lanes` and `arithmetic` are their tools.
- `tick`: the kernels that Python calls. Its steps are `events`, `lifecycle`, `player` and `turns`.
- `lines`, `goods` and `efficiency`: the parts of a turn. `books` and `bands` sum the runs up.
- `market`: conditions, goals and purchases.
- `outlook`, `forecast` and `agenda`: how a bot thinks.
"""
