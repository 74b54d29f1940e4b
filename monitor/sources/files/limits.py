"""What one file may hold. Each limit is far above real use and is checked before the work."""

from monitor.errors import InputError

MEGABYTE = 1_000_000
FILE_MEGABYTES = 200
UNPACKED_MEGABYTES = 400
ROWS = 5_000_000
COLUMNS = 16_384
CELLS = 20_000_000
CELL_BYTES = 131_072
SERIES = 5_000
TIME_STAMPS = 200_000
WORKBOOK_MEMORY_MEGABYTES = 1_000
WORKBOOK_SECONDS = 120


def require_within(count: float, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"{count:,.0f} {what} is past the limit of {limit:,}. "
            "Split the file, or export only the daily closes that you need."
        )


def require_shape(rows: int, columns: int, cells: int) -> None:
    require_within(rows, ROWS, "rows")
    require_within(columns, COLUMNS, "columns")
    require_within(cells, CELLS, "cells")
