"""Read the series out of one grid."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from monitor.errors import InputError
from monitor.settings.files import FileFormat
from monitor.sources.files import limits
from monitor.sources.files import rows as row_checks
from monitor.sources.files.columns import Columns
from monitor.sources.files.dates import ORDER_NAMES, Dates, Days, trading_days
from monitor.sources.files.grid import Grid, Rows, listed, quoted
from monitor.sources.files.layout import Layout, choose_date_column
from monitor.sources.files.numbers import MARK_NAMES, NumberReader, Values
from monitor.sources.files.words import fold, tidy


@dataclass(frozen=True)
class FileTable:
    series: dict[str, pd.Series]
    """Floats without gaps, by ascending local trading date."""
    unfinished: pd.Timestamp | None = None
    """The date of a last value that may be cut short, because the text stops right after it."""
    notes: tuple[str, ...] = ()
    """How the file was read, for people."""


@dataclass(frozen=True)
class Source:
    """Where one series stands in the grid."""

    column: int
    rows: Rows


class TableReader:
    def __init__(self, layout: Layout, settings: FileFormat, stem: str) -> None:
        self.layout, self.grid, self.settings, self.stem = layout, layout.grid, settings, stem
        self.columns = Columns(layout)
        self.name_column = self.columns.name_column(settings.series_column)
        self.value_columns, self.column_is_heading = self.columns.values(
            settings.column, self.name_column
        )
        self.date_columns = self._pair_with_dates()
        self.numbers = NumberReader(self.grid, layout.body, layout.numeric, settings.decimal)
        self.notes: list[str] = []

    def read(self, only: str | None) -> FileTable:
        """Every series, or the one that a setting called `only` means."""
        body = self.layout.body
        if self._ends_open(body) and self._last_row_is_cut():
            body = self._without_last(body)
        sources = self._select(self._sources(body), only)
        dates: dict[int, Dates] = {}
        for column in dict.fromkeys(source.column for source in sources.values()):
            at = self.date_columns[column]
            row_checks.refuse_undated_values(self.layout, at, column, self.columns.label(column))
            if at not in dates:
                found = self.layout.dates[at]
                dates[at] = found.read(body[found.found[body]], self.settings)
        series, unfinished = {}, None
        for name, rows, values, column in self._values(sources):
            days = trading_days(self.grid, dates[self.date_columns[column]], rows, name)
            series[name] = _as_series(self.grid, name, rows, days, values)
            if self._ends_open(rows) and column == self.grid.widths[-1] - 1:
                unfinished = pd.Timestamp(days[-1])
        if not series:
            raise InputError(f"there are no values for {listed(list(sources))}.")
        if empty := [name for name in sources if name not in series]:
            self.notes.append(f"Left out for having no values: {listed(empty)}")
        _refuse_bars(series)
        return FileTable(series, unfinished, (*self._describe(sources, dates), *self.notes))

    def _pair_with_dates(self) -> dict[int, int]:
        """Terminals export series side by side, each to the right of its own dates."""
        nearest = {
            column: max((at for at in self.layout.dates if at < column), default=-1)
            for column in (*self.value_columns.values(), *self.layout.numeric)
        }
        headings = {fold(self.columns.labels[at]) for at in self.layout.dates}
        blocks = set(nearest.values()) == set(self.layout.dates) and len(headings) == 1
        owners = {nearest[column] for column in self.value_columns.values()}
        own_dates = self.column_is_heading and set(nearest.values()) == set(self.layout.dates)
        if blocks or own_dates or (len(owners) > 1 and -1 not in owners):
            return nearest
        return dict.fromkeys(nearest, choose_date_column(self.layout))

    def _ends_open(self, rows: Rows) -> bool:
        return self.grid.open_ended and len(rows) > 0 and rows[-1] == len(self.grid) - 1

    def _without_last(self, rows: Rows) -> Rows:
        self.notes.append(f"Line {self.grid.lines[-1]} is cut short and was left out")
        return rows[:-1]

    def _last_row_is_cut(self) -> bool:
        grid, body, last = self.grid, self.layout.body, int(self.grid.widths[-1]) - 1
        return (
            row_checks.is_short_row(grid, body)
            or (last in self.layout.dates and row_checks.is_cut_date(grid, last, body))
            or (last == self.name_column and row_checks.is_cut_name(grid, last, body))
        )

    def _sources(self, body: Rows) -> dict[str, Source]:
        groups = {} if self.name_column is None else self._rows_by_name(self.name_column, body)
        if len(groups) > 1 and len(self.value_columns) > 1:
            raise self.columns.which_column(list(self.value_columns.values()))
        if groups and len(self.value_columns) == 1:
            (column,) = self.value_columns.values()
            return {name: Source(column, rows) for name, rows in groups.items()}
        limits.require_within(len(self.value_columns), limits.SERIES, "series")
        dated = {at: body[dates.found[body]] for at, dates in self.layout.dates.items()}
        return {
            name or self.stem: Source(column, dated[self.date_columns[column]])
            for name, column in self.value_columns.items()
        }

    def _rows_by_name(self, column: int, body: Rows) -> dict[str, Rows]:
        written = self.grid.column(column, body).dictionary_encode()
        limits.require_within(len(written.dictionary), limits.SERIES, "series")
        spellings = np.array([tidy(name) for name in written.dictionary.to_pylist()], dtype=object)
        codes, names = pd.factorize(spellings)
        codes = codes[written.indices.to_numpy()].astype(np.int16)
        ends = np.bincount(codes, minlength=1).cumsum()[:-1]
        parts = np.split(body[codes.argsort(kind="stable")], ends)
        groups = dict(zip(names, parts, strict=False))
        if (unnamed := groups.pop("", None)) is not None:
            for value_column in self.value_columns.values():
                if (valued := ~np.isnan(self.numbers.read(value_column, unnamed))).any():
                    raise self.grid.error(
                        unnamed[valued.argmax()],
                        f"the series' name in column {quoted(self.columns.label(column))} is "
                        "missing. Fill it in, or set `series_column`.",
                    )
        self._refuse_respellings(groups)
        return groups

    def _refuse_respellings(self, groups: dict[str, Rows]) -> None:
        """`jpm` on the dates that `JPM` lacks is a slip, which would split the series in two."""
        dates = next(iter(self.layout.dates.values())).cells
        seen: dict[str, str] = {}
        for name in sorted(groups, key=lambda name: -len(groups[name])):
            usual = seen.setdefault(fold(name) or name, name)
            if usual != name and set(dates.take(groups[name]).to_pylist()).isdisjoint(
                dates.take(groups[usual]).to_pylist()
            ):
                raise self.grid.error(
                    groups[name][0],
                    f"{quoted(name)} looks like another spelling of {quoted(usual)}. "
                    "Spell each series' name one way.",
                )

    def _select(self, sources: dict[str, Source], only: str | None) -> dict[str, Source]:
        asked = None if self.column_is_heading else self.settings.column
        if (wanted := asked or only) is None:
            return sources
        near = [name for name in sources if fold(name) == fold(wanted)]
        if wanted in sources:
            near = [wanted]
        elif not asked and len(sources) == 1:
            near = list(sources)
        if len(near) != 1:
            labels = [self.columns.label(column) for column in self.layout.numeric]
            choices = list(dict.fromkeys([*sources, *labels] if asked else sources))
            raise InputError(
                f"it has no one series or column called {quoted(wanted)}. "
                f"Set `column` to one of {listed(choices)}."
            )
        return {only or near[0]: sources[near[0]]}

    def _values(self, sources: dict[str, Source]) -> Iterator[tuple[str, Rows, Values, int]]:
        for name, source in sources.items():
            column, rows = source.column, source.rows
            at_end = self._ends_open(rows) and column == self.grid.widths[-1] - 1
            if at_end and row_checks.is_cut_number(self.numbers, column, rows):
                rows = self._without_last(rows)
            values = self.numbers.read(column, rows)
            if (present := ~np.isnan(values)).any():
                yield name, rows[present], values[present], column

    def _describe(self, sources: dict[str, Source], dates: dict[int, Dates]) -> Iterator[str]:
        def labels(columns: list[int]) -> str:
            return listed(list(dict.fromkeys(map(self.columns.label, columns))))

        orders = sorted({ORDER_NAMES[found.order] for found in dates.values() if found.order})
        yield ", ".join([f"Dates: column {labels(list(dates))}", *orders])
        if self.name_column is not None:
            yield f"Series' names: column {labels([self.name_column])}"
        marks = " and ".join(sorted({MARK_NAMES[mark] for mark in self.numbers.marks.values()}))
        columns = labels([source.column for source in sources.values()])
        yield f"Values: column {columns}, decimal {marks}"


def _as_series(grid: Grid, name: str, rows: Rows, days: Days, values: Values) -> pd.Series:
    order = days.argsort(kind="stable")
    rows, days, values = rows[order], days[order], values[order]
    repeat = np.concatenate([[False], days[1:] == days[:-1]])
    for at in np.flatnonzero(repeat & (values != np.roll(values, 1)))[:1]:
        raise grid.error(
            rows[at],
            f"{quoted(name)} has duplicate dates that disagree: {days[at]} is {values[at]} here "
            f"and {values[at - 1]} in {grid.line_word} {grid.lines[rows[at - 1]]}. Keep one close "
            "a day, or set `series_column` if the rows are different series.",
        )
    index = pd.DatetimeIndex(days[~repeat].astype("datetime64[us]"), name="date")
    return pd.Series(values[~repeat], index=index, name=name)


def _refuse_bars(series: dict[str, pd.Series]) -> None:
    """Open, high, low and close under headings in an unknown language are not four members."""
    if not 4 <= len(series) <= 8:
        return
    frame = pd.concat(series, axis=1, join="inner").tail(100)
    for four in combinations(frame.to_numpy().T, 4) if len(frame) >= 10 else ():
        low, one, other, high = sorted(four, key=np.sum)
        inside = (low <= np.minimum(one, other)).all() and (np.maximum(one, other) <= high).all()
        # The high and the low are often the open or the close, which no two banks' prices are.
        touch = ((high == one) | (high == other) | (low == one) | (low == other)).any()
        cross = (one > other).mean() > 0.2 and (one < other).mean() > 0.2
        if inside and cross and (touch or np.median(high - low) < 0.05 * np.median(low)):
            raise InputError(
                "its columns look like one series' open, high, low and close. "
                f"Set `column` to the close, one of {listed(list(series))}."
            )
