"""What the runs of a colony show to be wrong, why, and what to change.

- `what_if`: reruns of the colony, with one possible cause taken away.
- `what_happened`: what the measures say of each building and resource.
- `causes`: the kinds of trouble, and the verdict on why one resource is scarce.
- `sentences`: the words for each measure and each cause.
- `why`: the chain from a building's trouble, upstream to its root.
- `symptoms`: what deserves a word.
- `directions`: where a cure may lie. The `adviser` hands them to `balance.fixes`, which plays them.
- `problems`: all of that, as findings.
- `storage`: the smallest capacity that serves a pool.
- `levers`: the parameters that bear on a metric.
"""
