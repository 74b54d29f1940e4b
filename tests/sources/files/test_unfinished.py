"""A file caught while it is being written must never look like a crash."""

import pandas as pd
import pytest

from monitor.errors import InputError
from monitor.settings.files import FileFormat
from monitor.sources.files.reader import read_file, read_series
from tests.support.files import plain, write_text

DAYS = ["2024-01-15", "2024-01-16", "2024-01-17", "2024-01-18"]


def read(folder, text):
    return read_file(write_text(folder, text), FileFormat())


def table(heading, row, cells):
    rows = (row.format(day=day, cell=cell) for day, cell in zip(DAYS, cells, strict=True))
    return "\n".join([heading, *rows])


@pytest.mark.parametrize(
    ("heading", "row", "cells"),
    [
        ("date,close", "{day},{cell}", ["4783.45", "4765.98", "4739.21", "4780.94"]),
        ("date,close", "{day},{cell}", ["0.2951", "0.2987", "0.2979", "0.2992"]),
        ("date,close", "{day},{cell}", ["8700", "8725", "8650", "8675"]),
        ("date,close", "{day},{cell}", ["4.7834e+03", "4.7659e+03", "4.7392e+03", "4.7809e+03"]),
        ("date,close", '{day},"{cell}"', ["4,783.45", "4,765.98", "4,739.21", "4,780.94"]),
        ("date;close", "{day};{cell}", ["13.783,45", "13.765,98", "13.739,21", "13.780,94"]),
        ("date;close", "{day};{cell}", ["$ 19.45", "$ 19.98", "$ 19.21", "$ 19.94"]),
        ("date,close,volume", "{day},{cell},700", ["83.45", "85.98", "89.21", "88.94"]),
        ("close,date", "{cell},{day}", ["83.45", "85.98", "89.21", "88.94"]),
        ("date,close,ticker", "{day},{cell},JPM", ["83.45", "85.98", "89.21", "88.94"]),
        ("date,ticker,close", "{day},JPM,{cell}", ["83.45", "85.98", "89.21", "88.94"]),
    ],
)
def test_a_last_row_cut_anywhere_is_dropped_or_nearly_right(tmp_path, heading, row, cells):
    text = table(heading, row, cells)
    ((name, whole),) = plain(read(tmp_path, text + "\n")).items()
    assert plain(read(tmp_path, text)) == {name: whole}
    for length in range(text.rindex("\n"), len(text)):
        cut = read(tmp_path, text[:length])
        assert list(cut.series) == [name]
        got = plain(cut)[name]
        assert list(got) in (DAYS, DAYS[:-1])
        assert got == pytest.approx({day: whole[day] for day in got}, rel=0.01)
        if got[max(got)] != whole[max(got)]:
            assert cut.unfinished == pd.Timestamp(max(got))


@pytest.mark.parametrize(
    "cells",
    [
        ["16.20", "7.25", "3.65", "0.21"],
        ["1620", "1500", "1450", "580"],
        ["100.5", "101.25", "101.5", "102"],
        ["100.5", "101.25", "101.5", "97"],
    ],
)
def test_a_whole_last_row_is_kept_even_in_a_collapse(tmp_path, cells):
    result = read(tmp_path, table("date,close", "{day},{cell}", cells))
    assert result.series["prices"].iloc[-1] == float(cells[-1])
    assert result.unfinished == pd.Timestamp(DAYS[-1])


@pytest.mark.parametrize("end", ["2.5,7", "2.5,7\n", '"2.5","7"'])
def test_a_value_that_something_follows_is_finished(tmp_path, end):
    assert read(tmp_path, f"date,close,volume\n{DAYS[0]},2.5,7\n{DAYS[1]},{end}").unfinished is None


def test_a_cut_number_does_not_settle_the_decimal_mark(tmp_path):
    text = table("date;close", "{day};{cell}", ["8.700", "8.725", "8.650", "8.6"])
    with pytest.raises(InputError, match="`decimal`"):
        read(tmp_path, text)


def test_the_start_of_a_long_table_is_not_taken_for_a_later_series(tmp_path):
    path = write_text(tmp_path, table("date,ticker,close", "{day},JPM,{cell}", ["88.25"] * 4))
    with pytest.raises(InputError, match="no series or column called 'BAC'"):
        read_series(path, FileFormat(), "BAC")
