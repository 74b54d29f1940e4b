import os
import socket
from ipaddress import ip_address
from pathlib import Path

import pytest
from hypothesis import settings

# curl_cffi would slip past the socket guard below.
os.environ["YF_DISABLE_CURL_CFFI"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data, which may not be redistributed."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("MONITOR_TEST_DATA", default)).absolute()
    if not folder.is_dir():
        reason = f"no real data at {folder}: set MONITOR_TEST_DATA"
        pytest.fail(reason) if os.environ.get("CI") == "true" else pytest.skip(reason)
    return folder


@pytest.fixture(autouse=True, scope="session")
def loopback_only():
    """No test may look up, and so reach, a host other than this one."""
    resolve = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        try:
            local = host in (None, "localhost") or ip_address(host).is_loopback
        except ValueError:
            local = False
        if not local:
            raise OSError(f"tests must stay on loopback, but tried {host}")
        return resolve(host, *args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", guarded)
        for name in ("MONITOR_STATE", "MONITOR_CONFIG"):
            patch.delenv(name, raising=False)
        yield
