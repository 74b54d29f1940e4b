"""Find the table in a grid: its date columns, its headings and the rows that hold data."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from monitor.errors import InputError
from monitor.sources.files.dates import DateColumn
from monitor.sources.files.grid import Grid, Rows, listed, quoted, spread
from monitor.sources.files.numbers import NO_VALUE, is_no_value, looks_numeric
from monitor.sources.files.stamps import PLAIN_NUMBER, read_stamp
from monitor.sources.files.words import date_rank, fold

HEAD_ROWS = 100


@dataclass(frozen=True)
class Layout:
    grid: Grid
    dates: dict[int, DateColumn]
    headings: dict[int, list[str]]
    """The rows above the data that are not blank, by position."""
    body: Rows

    @cached_property
    def samples(self) -> dict[int, list[str]]:
        """Some cells with a value from each column but the dates."""
        rows = [self.grid.row(row) for row in self.body[spread(len(self.body))]]
        samples = {}
        for column in range(self.grid.width):
            if column not in self.dates:
                cells = [row[column] for row in rows if not is_no_value(row[column])]
                samples[column] = cells or self._rare_cells(column)
        return samples

    def _rare_cells(self, column: int) -> list[str]:
        cells = self.grid.column(column, self.body[self.grid.widths[self.body] > column])
        cells = cells.filter(pc.invert(pc.match_substring_regex(cells, NO_VALUE)))
        return list(cells.take(spread(len(cells))).to_pylist())

    @cached_property
    def numeric(self) -> list[int]:
        return [
            column
            for column, cells in self.samples.items()
            if cells and 3 * sum(map(looks_numeric, cells)) >= len(cells)
        ]


def find_date_columns(grid: Grid, wanted: str | None) -> tuple[list[int], int]:
    """The columns of dates, and the number of sampled rows that have a date and a number."""
    spelled: Counter[int] = Counter()
    numbered: dict[int, list[str]] = {}
    filled: Counter[int] = Counter()
    for row in grid.sample.values():
        numbers = {column for column, cell in enumerate(row) if looks_numeric(cell)}
        for column, cell in enumerate(row):
            if len(numbers) > (column in numbers) and not is_no_value(cell):
                filled[column] += 1
                if read_stamp(cell):
                    if PLAIN_NUMBER.fullmatch(cell):
                        numbered.setdefault(column, []).append(cell)
                    else:
                        spelled[column] += 1
    hits = spelled + Counter({column: len(cells) for column, cells in numbered.items()})
    # Rows of metadata may outnumber a short table, but they hold no date in any column.
    most = max(hits.values(), default=0)
    likely = sorted(column for column in hits if 2 * hits[column] >= min(filled[column], most))
    if wanted is not None:
        found = _named(grid, wanted, likely)
    else:
        found = [
            column
            for column in likely
            if 2 * spelled[column] > hits[column] or _headed_as_date(grid, column)
        ] or [column for column in likely[:1] if _all_yyyymmdd(numbered.get(column, []))]
    return found, max((hits[column] for column in found), default=0)


def _top(grid: Grid, column: int) -> list[str]:
    return list(grid.column(column, np.arange(min(len(grid), HEAD_ROWS))).to_pylist())


def _headed_as_date(grid: Grid, column: int) -> bool:
    """A plain number is a date only under a heading that says so: 45000 is also a price."""
    return any(date_rank(cell) is not None for cell in _top(grid, column) if not cell[:1].isdigit())


def _all_yyyymmdd(cells: list[str]) -> bool:
    return bool(cells) and all(len(cell) == 8 and cell[:2] in ("19", "20") for cell in cells)


def _named(grid: Grid, wanted: str, likely: list[int]) -> list[int]:
    by_heading = [
        column for column in likely if fold(wanted) in map(fold, filter(None, _top(grid, column)))
    ]
    return by_heading or [column for column in likely if str(column + 1) == wanted]


def find_layout(grid: Grid, date_columns: list[int]) -> Layout:
    dates = {column: DateColumn(grid, column) for column in date_columns}
    dated = np.logical_or.reduce([column.found for column in dates.values()])
    if not dated.any():
        raise no_table(None)
    start = _first_data_row(grid, date_columns, np.flatnonzero(dated))
    above = {
        row: grid.row(row) for row in range(max(start - HEAD_ROWS, 0), start) if not dated[row]
    }
    headings = {row: cells for row, cells in above.items() if any(cells)}
    return Layout(grid, dates, headings, start + np.flatnonzero(dated[start:]))


def _first_data_row(grid: Grid, date_columns: list[int], dated: Rows) -> int:
    """Pass over dates in the title and metadata: those followed by the table's heading."""
    for place in range(min(len(dated) - 1, 5), 0, -1):
        earlier = (
            [grid.row(row) for row in dated[:place]] if np.ptp(dated[: place + 1]) > place else []
        )
        if earlier and not any(_has_number(cells, date_columns) for cells in earlier):
            between = range(dated[place - 1] + 1, min(dated[place], dated[place - 1] + HEAD_ROWS))
            if any(sum(map(bool, grid.row(row))) > 1 for row in between):
                return int(dated[place])
    return int(dated[0])


def _has_number(cells: list[str], date_columns: list[int]) -> bool:
    return any(looks_numeric(cell) for at, cell in enumerate(cells) if at not in date_columns)


def no_table(date_column: str | None) -> InputError:
    if date_column is not None:
        return InputError(
            f"`date_column` is {quoted(date_column)}, but no column of dates has that heading or "
            "number. Correct it, or leave it out."
        )
    return InputError(
        "no row has both a date and a number. If the file does hold data, set `date_column`, "
        "`separator` or `encoding`."
    )


def choose_date_column(layout: Layout) -> int:
    """For a table with several: the one whose heading most plainly means the date."""
    ranks = {
        column: min(
            (
                rank
                for row in layout.headings.values()
                if (rank := date_rank(row[column])) is not None
            ),
            default=3,
        )
        for column in layout.dates
    }
    first, *rivals = [column for column, rank in ranks.items() if rank == min(ranks.values())]
    cells = {column: layout.grid.column(column, layout.body) for column in rivals and ranks}
    if any(not cells[first].equals(cells[rival]) for rival in rivals):
        last = next(reversed(layout.headings.values()), [""] * layout.grid.width)
        names = [last[column] or str(column + 1) for column in ranks]
        raise InputError(
            f"several columns hold dates. Set `date_column` to one of {listed(names)}."
        )
    return first
