"""What the clients of all remote providers share: giving up early, and errors without secrets."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager

from monitor.errors import InputError, RateLimitError, SourceError
from monitor.settings.sources import Provider

# One request can fail by chance. Two in a row mean that the rest would only wait in vain.
_STRIKES = 2
_GATEWAY_FAILURES = (502, 503, 504)


class ProviderDownError(SourceError):
    """The failure is the provider's, or the network's, whichever series was asked for."""


class Breaker:
    """Spares a provider any further request once it is down or has asked us to slow down."""

    def __init__(self) -> None:
        self._strikes = 0
        self._refusal: tuple[type[SourceError], str] | None = None

    @contextmanager
    def attempt(self) -> Iterator[None]:
        if self._refusal is not None:
            kind, text = self._refusal
            raise kind(text)
        strikes, self._strikes = self._strikes + 1, 0
        try:
            yield
        except RateLimitError as error:
            self._refusal = RateLimitError, str(error)
            raise
        except ProviderDownError as error:
            self._strikes = strikes
            if strikes >= _STRIKES:
                self._refusal = ProviderDownError, str(error)
            raise


def route(section: str, settings: Provider) -> tuple[str | None, ssl.SSLContext | None]:
    """The proxy of `[sources.<section>]`, and what trusts its CA file alone."""
    try:
        proxy = settings.proxy_address()
        trust = ssl.create_default_context(cafile=settings.ca_file) if settings.ca_file else None
    except InputError as error:
        raise InputError(f"sources.{section}.{error}") from None
    except OSError:
        raise InputError(
            f"sources.{section}.ca_file: {settings.ca_file} is not a readable PEM certificate file"
        ) from None
    return proxy, trust


def no_answer(provider: str, settings: Provider, error: Exception) -> ProviderDownError:
    """Why a request failed, in our own words: a library's would quote keys and passwords."""
    clues = f"{type(error).__name__} {error}".casefold()
    section = f"[sources.{provider.lower()}]"
    if "certificate" in clues:
        why = f"has an untrusted certificate. Behind a firewall, set ca_file in {section}"
    elif "timeout" in type(error).__name__.casefold() or "timed out" in clues:
        why = f"did not answer within {settings.timeout:g} s"
    elif "proxy" in clues:
        why = f"cannot be reached through the proxy. Check proxy in {section}"
    else:
        why = f"cannot be reached. Behind a firewall, set proxy or url in {section}"
    return ProviderDownError(f"{provider} {why}")


def bad_status(provider: str, status: int, explanation: str = "") -> SourceError:
    if status == 429:
        return RateLimitError(f"{provider} is limiting our requests (HTTP 429)")
    kind = ProviderDownError if status in _GATEWAY_FAILURES else SourceError
    return kind(f"{provider} answered HTTP {status}{': ' if explanation else ''}{explanation}")


def quoted(text: object, secret: str | None = None) -> str:
    """A provider's own explanation, made fit for a log or an alert."""
    line = " ".join(str(text).split())
    return (line.replace(secret, "***") if secret else line)[:200]


@contextmanager
def reading_reply(provider: str) -> Iterator[None]:
    """Turns a reply of the wrong shape, such as a firewall's login page, into a SourceError."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError):
        raise SourceError(f"{provider} sent a reply that is not in its usual format") from None
