"""How the remote providers are reached: `[sources.yahoo]`, `.bls`, `.ecb` and `.fred`."""

from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from monitor.settings.base import ConfigPath, Settings, read_secret


def _plain_address(address: str) -> str:
    parts = urlsplit(address)
    if "@" in address:
        raise ValueError("a password does not belong here: use proxy_env or proxy_file")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an address such as https://gateway.example.org:8443")
    if parts.query or parts.fragment:
        raise ValueError("must not hold '?' or '#'")
    return address.rstrip("/")


Address = Annotated[str, AfterValidator(_plain_address)]


class Provider(Settings):
    """The way to one provider. `url` stands in for the provider's own scheme and host."""

    url: Address | None = None
    proxy: Address | None = None
    proxy_env: str | None = None
    proxy_file: ConfigPath | None = None
    ca_file: ConfigPath | None = None
    timeout: float = Field(30, gt=0, le=600)

    @model_validator(mode="after")
    def _one_proxy(self) -> Self:
        if sum(given is not None for given in (self.proxy, self.proxy_env, self.proxy_file)) > 1:
            raise ValueError("give only one of proxy, proxy_env and proxy_file")
        return self

    def proxy_address(self) -> str | None:
        """The proxy, which may hold a password."""
        return self.proxy or read_secret("proxy", self.proxy_env, self.proxy_file)


class KeyedProvider(Provider):
    key_env: str | None = None
    key_file: ConfigPath | None = None

    @model_validator(mode="after")
    def _one_key(self) -> Self:
        if self.key_env is not None and self.key_file is not None:
            raise ValueError("give only one of key_env and key_file")
        return self

    @property
    def has_key(self) -> bool:
        return self.key_env is not None or self.key_file is not None

    def key(self) -> str | None:
        return read_secret("key", self.key_env, self.key_file)


class Sources(Settings):
    yahoo: Provider = Field(default_factory=Provider)
    bls: KeyedProvider = Field(default_factory=KeyedProvider)
    ecb: Provider = Field(default_factory=Provider)
    fred: KeyedProvider = Field(default_factory=KeyedProvider)
