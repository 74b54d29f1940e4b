"""SNRI against published stress indices, with plain volatility beside it, and against itself."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cycle import MARKETS
from monitor.indices.frames import Indices, compute_indices

FIRST, LAST = "2004-01-01", "2025-08-31"
RANDOM_STATES = range(4)
YARDSTICKS = {
    "OFR Financial Stress Index": "yardsticks/OFR_FSI.csv",
    "ECB CISS": "yardsticks/ECB_CISS.csv",
    "VIX": "prices/other/VIX.csv",
}


def run(data: Path) -> Iterator[tuple[str, str]]:
    closes = {name: _read(data / "prices" / "indices" / f"{name}.csv")["close"] for name in MARKETS}
    prices = pd.DataFrame(closes)[:LAST]
    runs = [
        _measures(compute_indices(prices, MARKETS, FIRST, random_state=state))
        for state in RANDOM_STATES
    ]
    for title, file in YARDSTICKS.items():
        yardstick = _read(data / file).iloc[:, 0]
        yield f"Five markets against {title}, by rank", _against(runs[0], yardstick, "spearman")
    lowest = min(one["SNRI"].corr(other["SNRI"]) for one, other in combinations(runs, 2))
    yield f"Lowest correlation of SNRI between {len(runs)} values of random_state", f"{lowest:.5f}"

    folder = data / "reference" / "nnqr"
    banks = _measures(compute_indices(np.exp(_read(folder / "returns.csv").cumsum())))
    first, second = (_read(folder / name)["value"] for name in ("snri.csv", "snri_alt.csv"))
    yield "Eight banks against Keilbar and Wang's SNRI", _against(banks, first, "pearson")
    yield "  and against their second run", _against(banks, second, "pearson")
    yield "  their two runs against each other", f"{first.corr(second):.2f}"


def _read(file: Path) -> pd.DataFrame:
    return pd.read_csv(file, index_col="date", parse_dates=True)


def _measures(result: Indices) -> pd.DataFrame:
    daily = result.indices.set_index("date")
    volatility = result.series.groupby("date")["volatility"].mean()
    return pd.DataFrame(
        {"SNRI": daily["level"], "links alone": daily["link_strength"], "volatility": volatility}
    )


def _against(measures: pd.DataFrame, yardstick: pd.Series, method: str) -> str:
    found = measures.corrwith(yardstick, method=method)
    return ", ".join(f"{name} {value:.2f}" for name, value in found.items())
