"""Leaf limits that still allow a split on a handful of rows. From 2,000 rows up they change nothing."""


def rows_per_leaf(wanted: int, n_rows: int) -> int:
    return max(1, min(wanted, n_rows // 5))


def weight_per_leaf(wanted: float, n_rows: int) -> float:
    """The limit on a leaf's sum of Hessians. In a classification, a row adds at most 0.25 to that sum."""
    return min(wanted, n_rows / 20)
