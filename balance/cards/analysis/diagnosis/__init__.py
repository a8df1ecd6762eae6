"""What matches show to be wrong, in numbers and in words, and the parameters that move it."""
