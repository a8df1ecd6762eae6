"""The tables of a result that are more than a block of metrics."""
