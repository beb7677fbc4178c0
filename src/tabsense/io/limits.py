"""Sizes beyond which a file is refused."""

from tabsense.errors import TableError

MAX_COLUMNS = 10_000
MAX_CELL_BYTES = 1_000_000  # in a text file
MAX_ROW_BYTES = 4_000_000  # also the size of the blocks in which a text file is read
MAX_UNPACKED_BYTES, MAX_PACKING = 250_000_000, 200  # a file must pass both to be refused
MAX_JSON_BYTES = 500_000_000  # JSON is read whole, and takes about ten times its size in memory
MAX_SHEET_CELLS = 20_000_000  # of a sheet that is nearly all empty, once its long gaps are closed


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise TableError(
            f"The table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}. Keep those that matter."
        )


def check_unpacked(n_bytes: int, file_size: int) -> None:
    """For a compressed file. Real tables shrink far less than this."""
    if n_bytes > max(MAX_UNPACKED_BYTES, MAX_PACKING * file_size):
        raise TableError(
            f"It unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB, and over {MAX_PACKING} times its size. "
            "If that is right, save it as plain CSV."
        )
