"""The reaction engine and the match, as Numba kernels over tables of numbers."""
