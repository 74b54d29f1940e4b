"""Decide from the headings which columns hold the series, and what the series are called."""

from collections import Counter
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from monitor.errors import InputError
from monitor.sources.files.grid import listed, quoted
from monitor.sources.files.layout import Layout
from monitor.sources.files.numbers import is_no_value, looks_numeric
from monitor.sources.files.words import (
    CODE_WORDS,
    COUNTER_WORDS,
    NAME_WORDS,
    Field,
    date_rank,
    field_of,
    fold,
    key,
    owner_and_field,
    tidy,
)


class Candidate(NamedTuple):
    column: int
    owner: str
    """The series' name, or "" where the headings give none."""
    field: Field | None


class Columns:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.headings = list(layout.headings.values())
        self.labels = self._main_heading()

    def label(self, column: int) -> str:
        return self.labels[column] or str(column + 1)

    def _find(self, wanted: str, columns: list[int]) -> list[int]:
        """By heading, exactly and then loosely, or else by position."""
        return (
            [column for column in columns if self.labels[column] == wanted]
            or [column for column in columns if fold(self.labels[column]) == (fold(wanted) or None)]
            or [column for column in columns if str(column + 1) == wanted]
        )

    def _row_key(self, row: list[str]) -> str:
        """What the row calls itself above the dates, such as `Ticker`."""
        return row[min(self.layout.dates)]

    def _main_heading(self) -> list[str]:
        """The row that says what each column is; titles, groups and units stand around it."""
        numeric = self.layout.numeric
        blank_above = [row for row in self.layout.headings if row - 1 not in self.layout.headings]

        def merit(position: int) -> tuple[int, ...]:
            row = self.layout.headings[position]
            labels = [row[column] for column in numeric if row[column]]
            fields = [field_of(label) for label in labels]
            dated = any(date_rank(row[column]) is not None for column in self.layout.dates)
            row_key = key(self._row_key(row))
            return (
                2 * len(labels) >= len(numeric) and bool(labels),
                # Each of several series has the same field, under a row of names.
                len(labels) > 1 and len(set(labels)) < len(labels) and Field.CLOSE in fields,
                dated and position,
                any(field is not None and field <= Field.VALUE for field in fields),
                len(set(labels)),
                -NAME_WORDS.index(row_key) if row_key in NAME_WORDS else -len(NAME_WORDS),
                position >= blank_above[-1],
                -position,
            )

        best = max(self.layout.headings, key=merit, default=None)
        if best is None or not merit(best)[0]:
            named = [row for row in self.headings if date_rank(self._row_key(row)) in (0, 1)]
            return named[-1] if named else [""] * self.layout.grid.width
        return self.layout.headings[best]

    def name_column(self, wanted: str | None) -> int | None:
        """The column that names each row's series, in a long table."""
        filled = [column for column, cells in self.layout.samples.items() if cells]
        if wanted is not None:
            if found := self._find(wanted, filled):
                return found[0]
            raise InputError(
                f"`series_column` is {quoted(wanted)}, but the columns are "
                f"{listed([self.label(column) for column in filled])}."
            )
        known = [
            column
            for column in filled
            if key(self.labels[column]) in NAME_WORDS and not self._holds_amounts(column)
        ]
        if known:
            return min(known, key=lambda column: NAME_WORDS.index(key(self.labels[column])))
        return self._unheaded_name_column([c for c in filled if c not in self.layout.numeric])

    def _holds_amounts(self, column: int) -> bool:
        """KEY is a bank and BANK an index, while 7203 is a ticker."""
        cells = self.layout.samples[column]
        if column not in self.layout.numeric:
            return False
        if any(cell[0].isdigit() and not cell.isalnum() and looks_numeric(cell) for cell in cells):
            return True
        return (
            len(self.layout.numeric) == 1
            or key(self.labels[column])
            not in (
                *CODE_WORDS,
                "permno",
                *NAME_WORDS[-4:],
            )
            and all(cell.isdigit() for cell in cells)
        )

    def _unheaded_name_column(self, texts: list[int]) -> int | None:
        """Where most dates repeat, the one column of text that tells their rows apart."""
        layout = self.layout
        if not texts:
            return None
        dates = next(iter(layout.dates.values())).cells.take(layout.body).dictionary_encode()
        if len(layout.body) < 1.5 * len(dates.dictionary):
            return None
        telling = []
        for column in texts:
            names = layout.grid.column(column, layout.body).dictionary_encode()
            pairs = dates.indices.to_numpy().astype(np.int64) * len(names.dictionary)
            distinct = pc.count_distinct(pairs + names.indices.to_numpy()).as_py()
            label = self.labels[column]
            if distinct > 0.9 * len(layout.body) and field_of(label) is date_rank(label) is None:
                telling.append(column)
        if len(telling) > 1:
            raise InputError(
                "dates repeat, and several columns could name the series. Set `series_column` "
                f"to one of {listed([self.label(column) for column in telling])}."
            )
        return telling[0] if telling else None

    def values(self, wanted: str | None, name_column: int | None) -> tuple[dict[str, int], bool]:
        """Each series' column, and whether `wanted` was the heading that chose them."""
        layout = self.layout
        columns = [
            column
            for column, cells in layout.samples.items()
            if column != name_column
            and not self._is_counter(column)
            and (
                column in layout.numeric
                or (self.labels[column] and not cells)
                or field_of(self.labels[column]) in (Field.ADJUSTED, Field.CLOSE)
            )
        ]
        self._refuse_cells_without_heading()
        asked = self._find(wanted, columns) if wanted else []
        if len(asked) == 1:
            label = self.labels[asked[0]]
            return {tidy(label) if field_of(label) is None else self._lone_name(): asked[0]}, True
        fields = {column: field_of(self.labels[column]) for column in columns}
        if asked:
            fields = dict.fromkeys(asked, Field.CLOSE)
        if any(field is not None and field <= Field.VALUE for field in fields.values()):
            candidates = self._by_field(fields, long=name_column is not None)
        else:
            candidates = self._by_name(fields)
        return self._best_of_each(candidates), bool(asked)

    def _is_counter(self, column: int) -> bool:
        """Row numbers, as pandas, R and exchanges write them."""
        cells = self.layout.samples[column]
        if key(self.labels[column]).rstrip("0123456789") not in COUNTER_WORDS:
            return False
        if self.labels[column].isdigit() or not all(cell.isdecimal() for cell in cells):
            return False
        rows = self.layout.grid.column(column, self.layout.body[:3]).to_pylist()
        counts = rows in (["0", "1", "2"], ["1", "2", "3"])
        return len(self.layout.numeric) > 1 and (counts or column < min(self.layout.dates))

    def _refuse_cells_without_heading(self) -> None:
        """A separator inside a number, as in 1,234.5 without quotes, shifts the rest of its row."""
        if not any(self.labels):
            return
        grid, body = self.layout.grid, self.layout.body
        headed = max(column for column, label in enumerate(self.labels) if label)
        for column in range(max(headed, *self.layout.dates) + 1, grid.width):
            rows = body[grid.widths[body] > column]
            cells = grid.column(column, rows)
            at = pc.index(pc.match_substring_regex(cells, r"^-?\d"), True).as_py()
            if at >= 0 and grid.line_word == "line":
                raise grid.error(
                    rows[at],
                    f"{quoted(cells[at].as_py())} stands past the last heading. Put quotes around "
                    "numbers that contain the separator, add the heading, or set `separator`.",
                )

    def _lone_name(self) -> str:
        column = self.layout.numeric[0] if self.layout.numeric else 0
        coded = [row for row in self.headings if key(self._row_key(row)) in CODE_WORDS]
        return tidy(coded[-1][column]) if coded and coded[-1] is not self.labels else ""

    def _by_field(self, fields: dict[int, Field | None], *, long: bool) -> list[Candidate]:
        """Headings such as Open and Close, with any series' names in another row."""
        prices = {c: field for c, field in fields.items() if field is not None and field <= 2}
        if not long and set(fields.values()) == {Field.VALUE, None} and len(fields) > 2:
            raise self.which_column(list(fields))
        repeated, count = Counter(prices.values()).most_common(1)[0]
        twins = [column for column, field in prices.items() if field == repeated]
        keyed_first = sorted(
            reversed(self.headings), key=lambda row: key(self._row_key(row)) not in NAME_WORDS
        )
        for row in keyed_first if count > 1 else []:
            # A name above a group of columns stands in the first of them only.
            owners = list(accumulate(map(tidy, row), lambda left, cell: cell or left))
            distinct = len({owners[column] for column in twins} - {""}) == count
            if distinct and row is not self.labels:
                return [Candidate(c, owners[c], field) for c, field in prices.items()]
        return [Candidate(column, self._lone_name(), field) for column, field in prices.items()]

    def _by_name(self, fields: dict[int, Field | None]) -> list[Candidate]:
        """Headings that name the series, alone or joined to a field as in `JPM.Close`."""
        labels = {column: tidy(self.labels[column]) for column in fields}
        ranges = {fold(labels[column]) for column, field in fields.items() if field == Field.RANGE}
        # LOW and OPEN are also tickers.
        named = [
            column
            for column, field in fields.items()
            if (field is None or (labels[column].isupper() and len(labels[column]) <= 4))
            and not is_no_value(labels[column] if labels[column].startswith("#") else "0")
        ]
        parted = [Candidate(column, *owner_and_field(labels[column])) for column in named]
        closes = [one for one in parted if one.field in (Field.ADJUSTED, Field.CLOSE)]
        if not named or (len(ranges) > 1 and len(fields) < 12 and not closes):
            raise self.which_column(list(fields))
        owners = {one.owner for one in closes} or set(labels.values())
        whole = [
            Candidate(one.column, labels[one.column], None)
            for one in parted
            if one not in closes and not (one.field is not None and one.owner in owners)
        ]
        if len(closes) + len(whole) > 1:
            whole = [one for one in whole if one.owner or self._refuse_unnamed(one.column)]
        return closes + whole

    def _refuse_unnamed(self, column: int) -> bool:
        raise InputError(
            f"column {column + 1} has numbers and no heading. Give each column a heading, or set "
            "`column` to the heading or number of the one to read."
        )

    def _best_of_each(self, candidates: list[Candidate]) -> dict[str, int]:
        def rank(one: Candidate) -> tuple[bool, int]:
            return not self.layout.samples[one.column], one.field or 0

        by_owner: dict[str, list[Candidate]] = {}
        for one in candidates:
            by_owner.setdefault(one.owner, []).append(one)
        chosen = {}
        for owner, own in by_owner.items():
            best = [one.column for one in own if rank(one) == min(map(rank, own))]
            cells = [self.layout.grid.column(column, self.layout.body) for column in best[1:]]
            if cells and cells != [self.layout.grid.column(best[0], self.layout.body)] * len(cells):
                raise self.which_column(best)
            chosen[owner] = best[0]
        return chosen

    def which_column(self, columns: list[int]) -> InputError:
        labels = [self.label(column) for column in columns]
        if not labels:
            return InputError("no column holds numbers. Export the closes with their dates.")
        if len(set(labels)) < len(labels):
            numbers = [str(column + 1) for column in columns]
            return InputError(
                f"columns share a heading among {listed(labels)}. Rename them, or set `column` "
                f"to the number of one: {listed(numbers)}."
            )
        return InputError(
            f"it is not clear which column holds the close. Set `column` to one of {listed(labels)}."
        )
