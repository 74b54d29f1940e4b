from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from monitor.errors import InputError
from monitor.sources.files.daily import require_daily_prices

PATH = Path("bank.csv")
PRICES = pd.Series(
    np.exp(np.random.default_rng(0).normal(0, 0.01, 1500).cumsum()),
    pd.bdate_range("2015-01-01", periods=1500),
)


@pytest.mark.parametrize(
    ("rule", "word"), [("W", "weekly"), ("ME", "monthly"), ("QE", "quarterly"), ("YE", "yearly")]
)
def test_slower_data_is_refused_by_name(rule, word):
    with pytest.raises(InputError, match=f"bank.csv: JPM is {word} data"):
        require_daily_prices("JPM", PRICES.resample(rule).last(), PATH)


@pytest.mark.parametrize(
    "values",
    [PRICES.pct_change(), 100 * np.log(PRICES).diff(), PRICES / PRICES.shift(), PRICES.diff()[:12]],
)
def test_returns_are_refused_by_name(values):
    with pytest.raises(InputError, match="JPM holds returns"):
        require_daily_prices("JPM", values.dropna(), PATH)


@pytest.mark.parametrize(
    "values",
    [
        PRICES,
        PRICES[:2],
        PRICES * 0 + 1,
        PRICES.mask(np.arange(1500) % 10 == 0, 0),
        PRICES.mask(np.arange(1500) % 10 == 0, -1),
        PRICES[:10].mask(np.arange(10) % 7 == 2, -1),
        PRICES.drop(PRICES.index[1300:1480]),
        PRICES.sample(frac=0.4, random_state=0).sort_index(),
    ],
)
def test_flawed_prices_are_left_to_the_quality_checks(values):
    assert require_daily_prices("JPM", values, PATH) is None
