"""Refuse a series that is offered as daily prices and is something else."""

from pathlib import Path

import numpy as np
import pandas as pd

from monitor.errors import InputError

FEWEST_TO_JUDGE = 6
RECENT_ROWS = 60
SPACINGS = ((300, "yearly"), (80, "quarterly"), (25, "monthly"), (5, "weekly"))


def require_daily_prices(name: str, values: pd.Series, path: Path) -> None:
    """Raise `InputError` for weekly or slower data, and for returns or changes."""
    if len(values) < FEWEST_TO_JUDGE:
        return
    days = np.diff(values.index.to_numpy()) / np.timedelta64(1, "D")
    for least, spacing in SPACINGS:
        if np.median(days) >= least:
            raise InputError(f"{path}: {name} is {spacing} data. Export daily closes.")
    if (values < 0).mean() > 0.2:
        raise InputError(f"{path}: {name} holds returns, not prices. Export daily closes.")
