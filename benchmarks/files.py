"""Reading users' files: a daily cycle's worth, real exports, and a million rows."""

import csv
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter

from monitor.settings.files import FileFormat
from monitor.sources.files.reader import read_file


def seconds(path: Path) -> float:
    start = time.perf_counter()
    read_file(path, FileFormat())
    return time.perf_counter() - start


def large_files(folder: Path) -> Iterator[tuple[str, Path]]:
    days = pd.bdate_range("2005-01-03", periods=5000, name="date")
    walks = np.random.default_rng(0).normal(0, 0.01, (len(days), 1000)).cumsum(axis=0)
    wide = pd.DataFrame((500 * np.exp(walks)).round(4), days).add_prefix("BANK")
    long = wide.iloc[:, :200].rename_axis(columns="ticker").stack().rename("close").reset_index()
    path = folder / "prices"

    long.to_csv(path, index=False)
    yield "1,000,000 rows, long CSV", path
    bars = long.assign(open=long["close"], high=long["close"], low=long["close"], volume=1_250_000)
    bars["date"] = days.strftime("%d.%m.%Y").repeat(200)
    bars.to_csv(path, index=False, sep=";", decimal=",", quoting=csv.QUOTE_ALL)
    yield "1,000,000 rows of 7 quoted columns, day first, decimal comma", path
    long.to_parquet(path)
    yield "1,000,000 rows, Parquet", path
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([long.columns, *long.itertuples(index=False)]):
            sheet.write_row(number, 0, row)
    yield "1,000,000 rows, xlsx", path
    wide.to_csv(path)
    yield "5,000 days of 1,000 series, wide CSV", path


def run(data: Path) -> Iterator[tuple[str, str]]:
    clean = sorted([*data.glob("prices/banks/*.csv"), *data.glob("prices/indices/*.csv")])
    usual = np.median([seconds(path) for path in clean])
    yield f"date,close file, median of {len(clean)}", f"{1000 * usual:.1f} ms"
    names = pd.read_csv(data / "user-files" / "expected.csv")["file"].unique()
    times = 1000 * np.array([seconds(data / "user-files" / name) for name in names])
    yield (
        f"real export, median and slowest of {len(names)}",
        f"{np.median(times):.0f} ms, {times.max():.0f} ms",
    )
    with tempfile.TemporaryDirectory() as folder:
        for what, path in large_files(Path(folder)):
            yield what, f"{seconds(path):.2f} s"
