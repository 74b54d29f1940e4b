"""Ask Yahoo for a system's closes: the recent weeks, or everything when history was restated."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from monitor.errors import MonitorError, RateLimitError, SourceError
from monitor.indices.closes import Closes
from monitor.sources.history import restates
from monitor.sources.system_files import Fetched
from monitor.sources.yahoo import Yahoo
from monitor.stages.context import Context
from monitor.store.connection import stamp
from monitor.store.runs import get_mark, set_mark

HISTORY_START = date(1990, 1, 1)
OVERLAP_DAYS = 45
FIRST_BACK_OFF, LONGEST_BACK_OFF = timedelta(minutes=15), timedelta(hours=6)


@dataclass(frozen=True)
class Unreachable:
    subject: str
    error: MonitorError


def yahoo_origin(symbol: str) -> str:
    return f"yahoo:{symbol}"


class YahooPrices:
    """One cycle's price requests. A rate limit is remembered across cycles and restarts."""

    def __init__(self, context: Context) -> None:
        self._context = context
        config = context.config
        self._yahoo = Yahoo(config.sources, config.state / "cache", context.now)
        self._limit = get_mark(context.db, "rate_limit", "yahoo")

    def fetch(self, system: str, stored: Mapping[str, Closes]) -> Iterator[Fetched | Unreachable]:
        """`stored` holds the closes that came from the same symbol before."""
        listed = self._context.config.systems[system].series
        wanted = {name: one for name, one in listed.items() if one.yahoo}
        for done, (name, series) in enumerate(wanted.items(), 1):
            ended = series.delisted is not None and series.delisted < self._context.through
            if series.yahoo and not (ended and name in stored):
                try:
                    yield self._closes(name, series.yahoo, stored.get(name))
                except MonitorError as error:
                    yield Unreachable(name, error)
            self._context.progress(f"{system}: fetching prices", done, len(wanted))

    def _closes(self, name: str, symbol: str, stored: Closes | None) -> Fetched:
        db, now, through = self._context.db, self._context.now, self._context.through
        if self._limit and self._limit["until"] > stamp(now):
            raise RateLimitError(
                f"Yahoo has limited our requests; waiting until {self._limit['until']}"
            )
        try:
            prices = None
            if stored is not None and len(stored.days):
                last = min(stored.days[-1], np.datetime64(through)).item()
                prices = self._yahoo.closes(symbol, last - timedelta(OVERLAP_DAYS), through)
                if len(prices) and restates(stored, Closes.from_series(prices)):
                    prices = None
            if prices is None:
                prices = self._yahoo.closes(symbol, HISTORY_START, through)
        except RateLimitError:
            count = self._limit["count"] if self._limit else 0
            wait = min(FIRST_BACK_OFF * 2 ** min(count, 10), LONGEST_BACK_OFF)
            self._limit = {"count": count + 1, "until": stamp(now + wait)}
            set_mark(db, "rate_limit", "yahoo", value=self._limit)
            raise
        if prices.empty and stored is None and through >= now.date() - timedelta(OVERLAP_DAYS):
            raise SourceError(f"Yahoo has no daily closes for {symbol}")
        if self._limit:
            self._limit = None
            set_mark(db, "rate_limit", "yahoo", value=None)
        return Fetched(name, yahoo_origin(symbol), prices)
