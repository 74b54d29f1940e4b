"""One HTTP request under a total deadline, and what its answer means for a delivery."""

import logging
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

import httpx

from monitor.alerts.channels.deadline import Watch, within
from monitor.alerts.channels.network import tls_context
from monitor.alerts.message import Outcome

# At INFO, httpx logs each address, and an address can be a credential.
logging.getLogger("httpx").setLevel(logging.WARNING)

_LONGEST_PAUSE = timedelta(hours=6)
_WORTH_RETRYING = {407, 408, 425, 429}
_REMEDIES = {
    401: "check the secret",
    403: "check the secret and the address",
    404: "check the address",
    407: "check the proxy's credentials",
    410: "the address was withdrawn, so set a new one",
}


def request(
    method: str,
    url: str,
    *,
    timeout: float,
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    ca_file: Path | None = None,
    proxy: str | None = None,
) -> httpx.Response:
    """The answer's status and headers. Its body is never read: it may be endless or echo a secret.

    Redirects are not followed, since that would turn a POST into a GET and lose the message.
    """

    def exchange(watch: Watch) -> httpx.Response:
        def trace(event: str, info: dict[str, Any]) -> None:
            if event.endswith("connect_tcp.complete"):
                watch(info["return_value"].get_extra_info("socket"))

        with (
            httpx.Client(verify=tls_context(ca_file), proxy=proxy, timeout=timeout) as client,
            client.stream(
                method, url, content=body, headers=headers, extensions={"trace": trace}
            ) as response,
        ):
            return response

    return within(timeout, exchange)


def outcome_of(response: httpx.Response, now: datetime) -> Outcome:
    if response.is_success:
        return Outcome("sent")
    code = response.status_code
    error = f"HTTP {code} {httpx.codes.get_reason_phrase(code)}".strip()
    if remedy := "set the final address" if response.is_redirect else _REMEDIES.get(code):
        error += f": {remedy}"
    if response.is_server_error or code in _WORTH_RETRYING:
        return Outcome("pending", error, _pause(response.headers.get("Retry-After", ""), now))
    return Outcome("failed", error)


def _pause(retry_after: str, now: datetime) -> timedelta | None:
    """Retry-After, in seconds or as a date. Capped, so that no header can shelve an alert."""
    try:
        if retry_after.isdecimal():
            seconds = float(retry_after)
        else:
            until = parsedate_to_datetime(retry_after)
            seconds = (until.replace(tzinfo=until.tzinfo or UTC) - now).total_seconds()
    except (ValueError, OverflowError):
        return None
    return timedelta(seconds=min(max(seconds, 0), _LONGEST_PAUSE.total_seconds()))
