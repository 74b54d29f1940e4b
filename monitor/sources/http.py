"""One HTTP request to a provider of macro data, bounded in time and size."""

import ssl
import time
from collections.abc import Iterable
from datetime import date
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from monitor.errors import InputError, SourceError
from monitor.settings.sources import KeyedProvider, Provider
from monitor.sources.remote import no_answer, route

MAX_REPLY_BYTES = 50_000_000


def request(
    provider: str, settings: Provider, method: str, url: str, **content: Any
) -> tuple[int, bytes]:
    """The reply's status and body. Redirects are not followed: they would carry the key away."""
    import httpx  # Slow, and a cycle that reads only files has no use for it.

    proxy, trust = route(provider.lower(), settings)
    trust = trust or _public_authorities()
    deadline = time.monotonic() + settings.timeout
    body = bytearray()
    try:
        with (
            httpx.Client(proxy=proxy, verify=trust, timeout=settings.timeout) as client,
            client.stream(method, url, **content) as reply,
        ):
            for chunk in reply.iter_bytes():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise SourceError(f"{provider} sent over {MAX_REPLY_BYTES:,} bytes")
                # The client's own timeout restarts with every byte that arrives.
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("too slow")
    except httpx.HTTPError as error:
        raise no_answer(provider, settings, error) from None
    return reply.status_code, bytes(body)


@cache
def _public_authorities() -> ssl.SSLContext:
    import httpx

    return httpx.create_ssl_context()


def read_key(provider: str, settings: KeyedProvider) -> str | None:
    try:
        return settings.key()
    except InputError as error:
        raise InputError(f"sources.{provider.lower()}.{error}") from None


def dated_values(rows: Iterable[tuple[str, str]], start: date, through: date) -> pd.Series:
    """ISO dates and numbers as text, as a sorted series without the marks for a missing value."""
    values = {day: float(text) for day, text in rows if text.strip() not in ("", ".", "-")}
    days = pd.DatetimeIndex(np.array(list(values), dtype="datetime64[D]"))
    series = pd.Series(list(values.values()), index=days, dtype="float64").sort_index()
    return series[np.isfinite(series)].loc[pd.Timestamp(start) : pd.Timestamp(through)]
