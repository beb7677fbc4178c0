"""Scores and their explanations, in NumPy and Numba."""
