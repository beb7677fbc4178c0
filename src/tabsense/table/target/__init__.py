"""The one reader of labels, for Python, the commands and the benchmarks."""
