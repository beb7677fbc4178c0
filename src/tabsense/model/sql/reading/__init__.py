"""A table's cells, in SQL, as the values that Python reads from them."""
