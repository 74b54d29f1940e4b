"""Check the rows around and between the data: notes and totals are passed over, slips are not."""

import re

import numpy as np
import pyarrow.compute as pc

from monitor.sources.files.grid import Grid, Rows, as_mask, quoted
from monitor.sources.files.layout import Layout
from monitor.sources.files.numbers import NO_VALUE, NumberReader, looks_numeric, parse_numbers
from monitor.sources.files.words import fold

RECENT_ROWS = 20
# The fall that lost decimals may explain before a last row counts as cut: less is allowed where
# no recent number is as short.
FALL_IF_UNUSUAL, FALL_IF_USUAL = 0.005, 0.03


def refuse_undated_values(layout: Layout, date_column: int, column: int, label: str) -> None:
    """No value is lost for want of a readable date, and no second table is read as the first."""
    grid, dates = layout.grid, layout.dates[date_column]
    rows = np.flatnonzero(~dates.found[: len(grid) - grid.open_ended])
    rows = rows[rows >= layout.body[0] - 1]
    cells = grid.column(column, rows)
    last = np.flatnonzero(dates.found)[-1]
    for row in rows[~as_mask(pc.match_substring_regex(cells, NO_VALUE))]:
        date, cell = dates.cells[row].as_py(), grid.row(row)[column]
        inside = layout.body[0] < row < last
        if looks_numeric(cell) and (inside or date[:1].isdigit()):
            problem = f"{quoted(date)} is not a date" if date else f"{quoted(cell)} has no date"
            raise grid.error(row, f"{problem}. Correct the row, or delete it.")
        if inside and not any(fold(cell) == fold(h[column]) for h in layout.headings.values()):
            raise grid.error(
                row,
                f"{quoted(cell)} stands in column {quoted(label)} as if another table began. "
                "Keep one table in a file.",
            )


def is_short_row(grid: Grid, body: Rows) -> bool:
    return len(body) > 1 and grid.widths[-1] < grid.widths[body[-RECENT_ROWS:-1]].min()


def is_cut_date(grid: Grid, column: int, body: Rows) -> bool:
    """2024-01-1 is a date too, but not below 2024-01-12."""
    *recent, last = grid.column(column, body[-RECENT_ROWS:]).to_pylist()
    ends = [len(re.split(r"\D", cell)[-1]) for cell in (*recent, last)]
    return bool(recent) and ends[-1] < min(ends[:-1])


def is_cut_name(grid: Grid, column: int, body: Rows) -> bool:
    last = grid.row(body[-1])[column]
    names = grid.column(column, body[:-1]).unique().to_pylist()
    return last not in names and any(name.startswith(last) for name in names)


def is_cut_number(numbers: NumberReader, column: int, rows: Rows) -> bool:
    """Whether the last number in `rows` is better explained by missing digits than by a fall."""
    cells = numbers.grid.column(column, rows)
    cells = cells.filter(pc.invert(pc.match_substring_regex(cells, NO_VALUE)))[-RECENT_ROWS:]
    last = numbers.grid.row(rows[-1])[column]
    if len(cells) < 2 or cells[-1].as_py() != last:
        return False
    mark, texts = numbers.mark(column), cells.to_pylist()
    before, value = np.abs(parse_numbers(cells[-2:], mark))
    if np.isinf(value):
        shape = re.sub(r"\d", "0", last)
        return shape[-1] in ".,eE+-" or any(
            re.sub(r"\d", "0", t).startswith(shape) for t in texts[:-1]
        )
    if last.endswith(mark) or ("e" in texts[-2].lower() and "e" not in last.lower()):
        return True
    *recent, decimals = (len(re.findall(r"\d", text.partition(mark)[2])) for text in texts)
    if not decimals and value < before / 5:
        return True
    explained = min(before - value, 10.0**-decimals)
    allowed = FALL_IF_UNUSUAL if decimals < min(recent) else FALL_IF_USUAL
    return bool(decimals < max(recent) and explained > allowed * before)
