"""What the runs of a colony show to be wrong, why, and what to change.

- `experiments`: the same colony with one possible cause taken away.
- `evidence`: what the measures say of each building and key, and what an experiment changes.
- `causes`: the kinds of trouble, and the verdict on why one key is scarce.
- `wording`: the sentence for each measure and each cause.
- `why`: the chain from a building's trouble, upstream to its root.
- `symptoms`: what deserves a word.
- `directions`: where a cure may lie. The `adviser` hands them to `balance.fixes`, which plays them.
- `problems`: all of that, as findings.
- `levers`: the parameters that bear on a metric, from the table alone.
"""
