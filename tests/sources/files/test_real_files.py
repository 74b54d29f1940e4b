import pandas as pd
import pytest

from monitor.settings.files import FileFormat
from monitor.sources.files.daily import require_daily_prices
from monitor.sources.files.reader import read_file


def test_every_user_file_is_read_as_expected_without_settings(shared_data):
    folder = shared_data / "user-files"
    expected = pd.read_csv(folder / "expected.csv", parse_dates=["first_date", "last_date"])
    for file, rows in expected.groupby("file"):
        series = read_file(folder / file, FileFormat()).series
        if len(rows) > 1:
            assert list(series) == list(rows["series"])
        for values, row in zip(series.values(), rows.itertuples(), strict=True):
            found = (len(values), values.index[0], values.index[-1])
            assert found == (row.rows, row.first_date, row.last_date), file
            ends = [row.first_value, row.last_value]
            assert list(values.iloc[[0, -1]]) == pytest.approx(ends, rel=1e-12), file


def test_clean_prices_match_pandas_and_pass_as_daily_prices(shared_data):
    paths = sorted((shared_data / "prices").glob("*/*.csv"))
    assert paths
    for path in paths:
        frame = pd.read_csv(path, index_col=0, parse_dates=True)
        series = read_file(path, FileFormat()).series
        for (name, values), column in zip(series.items(), frame, strict=True):
            assert values.equals(frame[column].dropna().astype(float)), path
            require_daily_prices(name, values, path)
