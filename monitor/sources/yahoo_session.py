"""yfinance's process-wide state and its way to the network: all that relies on its internals."""

import logging
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

from monitor.settings.sources import Provider
from monitor.sources.remote import no_answer, route


class YahooSession:
    """A fresh start for yfinance, with every request routed as `[sources.yahoo]` says."""

    def __init__(self, settings: Provider, cache: Path) -> None:
        from yfinance._http import new_session

        self._settings = settings
        proxy, _ = route("yahoo", settings)
        self._options: dict[str, Any] = {}
        if proxy is not None:
            self._options["proxies"] = {"http": proxy, "https": proxy}
        if settings.ca_file is not None:
            self._options["verify"] = str(settings.ca_file)
        self._silent_hosts: set[str] = set()
        self.status = 200
        """The HTTP status of the latest request for prices, which yfinance does not pass on."""

        _reset_yfinance(cache)
        # The library's choice of backend: Yahoo refuses clients that do not look like a browser.
        self.http = new_session()
        self._send, self.http.request = self.http.request, self._request

    def _request(self, method: str, url: str, **options: Any) -> Any:
        host = f"https://{urlsplit(url).netloc}"
        for_prices = "/finance/chart/" in url
        # Prices come without a cookie too, so a blocked cookie host is waited for only once.
        nothing = SimpleNamespace(status_code=503, text="", content=b"", url=url)
        if host in self._silent_hosts and not for_prices:
            return nothing
        address = self._settings.address(host) + url.removeprefix(host)
        try:
            reply = self._send(method, address, **(options | self._options))
        except OSError as error:
            if for_prices:
                raise no_answer("Yahoo", self._settings, error) from None
            self._silent_hosts.add(host)
            return nothing
        if for_prices:
            self.status = reply.status_code
        return reply


def forget_replies() -> None:
    """yfinance keeps replies in memory, failures among them, for as long as the process lives."""
    from yfinance.data import YfData

    YfData.cache_get.cache_clear()


def _reset_yfinance(cache: Path) -> None:
    import yfinance
    from yfinance.data import SingletonMeta, YfData

    yfinance.config.debug.hide_exceptions = False
    # Its warnings are about cookies that it then does without; real failures are raised.
    logging.getLogger("yfinance").setLevel(logging.ERROR)
    # The crumb belongs to the previous session's cookie.
    if previous := SingletonMeta._instances.pop(YfData, None):
        previous._session.close()
    # Setting the location has no effect on caches that are already open.
    yfinance.set_tz_cache_location(str(cache))
    yfinance.cache._TzCacheManager._tz_cache = None
    yfinance.cache._CookieCacheManager._Cookie_cache = None


def discard_cache(cache: Path) -> None:
    """Remove yfinance's files of time zones and cookies. It fetches both again."""
    for name in ("tkr-tz.db", "cookies.db"):
        for file in cache.glob(f"{name}*"):
            file.unlink()
