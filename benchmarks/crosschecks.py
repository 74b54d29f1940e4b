"""The cross-checks, called as a cycle calls them: a month at a time, or for one day."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from monitor.config import Config
from monitor.cycle import run_cycle
from monitor.indices.crosschecks.daily import Extras, daily_crosschecks
from monitor.settings.crosschecks import CrosscheckSettings

HISTORY_ROWS = 700
FIRST_CALL = """
import time, numpy as np, pandas as pd
from monitor.settings.crosschecks import CrosscheckSettings
settings, days = CrosscheckSettings(), pd.bdate_range("2020-01-01", periods=700)
returns = pd.DataFrame(np.random.default_rng(0).normal(size=(700, 29)), days)
start = time.process_time()
from monitor.indices.crosschecks.daily import Extras, daily_crosschecks
daily_crosschecks(returns, days[-1:], settings, Extras())
print(time.process_time() - start)
"""


def read_returns(paths: list[Path]) -> pd.DataFrame:
    closes = {path.stem: pd.read_csv(path, index_col=0, parse_dates=True).close for path in paths}
    returns = {name: 100 * np.log(close.dropna()).diff() for name, close in closes.items()}
    return pd.DataFrame(returns).sort_index()


def _cpu_seconds(returns: pd.DataFrame, days: pd.DatetimeIndex) -> str:
    settings, start = CrosscheckSettings(), time.process_time()
    for month in days.groupby(days.to_period("M")).values():
        history = returns.loc[: month[-1]].iloc[-HISTORY_ROWS - len(month) :]
        daily_crosschecks(history, month, settings, Extras())
    return f"{time.process_time() - start:.2f} s of CPU"


def _cycle_seconds(system: dict[str, object], last: date, **crosschecks: object) -> list[float]:
    """CPU time of a backfill up to the day before `last`, and of the update that adds it."""
    seconds = []
    with tempfile.TemporaryDirectory() as state:
        systems = {"timed": system | {"crosschecks": crosschecks}}
        config = Config.model_validate({"state": state, "systems": systems})
        for through in (last - timedelta(days=1), last):
            start = time.process_time()
            if failures := run_cycle(config, datetime.now(UTC), through).failures:
                raise RuntimeError(failures)
            seconds.append(time.process_time() - start)
    return seconds


def _added_to_cycles(paths: list[Path], start: date) -> Iterator[tuple[str, str]]:
    system = {"files": [str(path) for path in paths], "start": start, "calendar": "XNYS"}
    last = date(2026, 6, 10)
    _cycle_seconds(system | {"start": last.replace(day=1)}, last)  # loads the compiled kernel
    without, with_all = _cycle_seconds(system, last, measures=[]), _cycle_seconds(system, last)
    for work, off, on in zip(("backfill", "daily update"), without, with_all, strict=True):
        label = f"{work} of {len(paths)} banks from {start.year}, without and with"
        yield label, f"{off:.2f} and {on:.2f} s of CPU"


def run(data: Path) -> Iterator[tuple[str, str]]:
    names = ("JKSE", "GSPC", "GDAXI", "FTSE", "N225")
    markets = read_returns([data / "prices" / "indices" / f"{name}.csv" for name in names])
    paths = sorted(path for path in data.glob("prices/banks/*.csv") if path.stem != "BNP.PA")
    banks = read_returns(paths)
    for returns, start in ((markets, "2004"), (banks, "2002")):
        days = returns.loc[start:].index
        yield f"{len(days):,} days of {returns.shape[1]} members", _cpu_seconds(returns, days)

    seconds = float(subprocess.check_output([sys.executable, "-c", FIRST_CALL]))
    yield "one day of 29 members in a new process, with imports", f"{seconds:.3f} s of CPU"

    random, days = np.random.default_rng(0), pd.bdate_range("2020-01-01", periods=700)
    wide = pd.DataFrame(random.normal(size=(700, 300)) + random.normal(size=(700, 1)), days)
    yield "one day of 300 simulated members", _cpu_seconds(wide, days[-1:])

    yield from _added_to_cycles(paths[:5], date(2004, 1, 1))
    yield from _added_to_cycles(paths, date(2022, 1, 1))
