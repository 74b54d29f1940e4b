"""The cross-checks, called as a cycle calls them: a month at a time, or for one day."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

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


def run(data: Path) -> Iterator[tuple[str, str]]:
    names = ("JKSE", "GSPC", "GDAXI", "FTSE", "N225")
    markets = read_returns([data / "prices" / "indices" / f"{name}.csv" for name in names])
    banks = read_returns(sorted((data / "prices" / "banks").glob("*.csv"))).drop(columns="BNP.PA")
    for returns, start in ((markets, "2004"), (banks.dropna(how="all"), "2002")):
        days = returns.loc[start:].index
        yield f"{len(days):,} days of {returns.shape[1]} members", _cpu_seconds(returns, days)

    seconds = float(subprocess.check_output([sys.executable, "-c", FIRST_CALL]))
    yield "one day of 29 members in a new process, with imports", f"{seconds:.3f} s of CPU"

    random, days = np.random.default_rng(0), pd.bdate_range("2020-01-01", periods=700)
    wide = pd.DataFrame(random.normal(size=(700, 300)) + random.normal(size=(700, 1)), days)
    yield "one day of 300 simulated members", _cpu_seconds(wide, days[-1:])
